import subprocess

import pytest
from places import PROGRAM

import kith


@pytest.fixture(scope="session")
def cohort():
    """300 patients, of whom 120 have a diagnosis. Tests do not change it."""
    return kith.synth(rows=300).copy()


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Runs the program, in a folder that is also the test's."""
    monkeypatch.chdir(tmp_path)
    return lambda line: subprocess.run([PROGRAM, *line.split(), "--quiet"], check=True)
