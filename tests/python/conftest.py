import os
import subprocess

import pytest

import kith


@pytest.fixture(scope="session")
def cohort():
    """300 patients, of whom 120 have a diagnosis. Tests do not change it."""
    return kith.synth(rows=300).copy()


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Runs the program, in a folder that is also the test's."""
    monkeypatch.chdir(tmp_path)
    program = os.environ["KITH_PROGRAM"]
    return lambda line: subprocess.run([program, *line.split(), "--quiet"], check=True)
