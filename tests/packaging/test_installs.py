"""Each way to install kith gives a working command and package, in a clean environment.

It reads what `make wheel` wrote; `make test-installs` does both. Each test named *_from_source_*
compiles kith again. KITH_TORCH_PYTHON names a Python that has PyTorch, to try the wheel beside.
"""

import os
import re
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[2]
UNSET = ("PYTHONPATH", "LD_LIBRARY_PATH", "PYTHONDONTWRITEBYTECODE")
CLEAN = {name: value for name, value in os.environ.items() if name not in UNSET}
GLIBC = re.compile(r"ld-linux.*|linux-vdso.*|lib(c|m|mvec|dl|rt|pthread)\.so\.\d")
MAIN_JOB = """
import kith, numpy, pandas

table = pandas.read_csv("data/cohort.csv", index_col="id")
labels = table.pop("fatty_liver")
model = kith.Classifier(threads=2).fit(table, labels)
written = pandas.read_csv("new/predictions.csv")["risk"]
assert numpy.allclose(model.predict_proba(table)[:, 1], written, rtol=1e-6, atol=0)
"""


def newest(pattern):
    return max(SOURCE.glob(f"dist/{pattern}"), key=os.path.getmtime)


def run(*command, **settings):
    return subprocess.check_output(command, text=True, **{"env": CLEAN, **settings})


def install(folder, requirement):
    run(sys.executable, "-m", "venv", folder / "venv")
    run(folder / "venv/bin/pip", "install", "--no-compile", requirement, cwd=folder)
    return folder / "venv"


def do_main_job(venv):
    folder = venv.parent / "empty"
    folder.mkdir()
    for line in [
        "synth cohort --rows 500 -o data",
        "fit data/cohort.csv --label fatty_liver --id id -o out",
        "predict out/model.kith data/cohort.csv --id id -o new",
    ]:
        run(venv / "bin/kith", *line.split(), cwd=folder)
    assert "</html>" in (folder / "out/report.html").read_text()
    run(venv / "bin/python", "-c", MAIN_JOB, cwd=folder)
    versions = (
        "import kith, importlib.metadata as m; print(kith.__version__, m.version('kith-graph'))"
    )
    version = run(venv / "bin/kith", "--version").split()[1]
    assert run(venv / "bin/python", "-c", versions, cwd=folder).split() == [version, version]
    assert (venv / "share/man/man1/kith.1").exists()
    return folder


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    return install(tmp_path_factory.mktemp("wheel"), newest("*.whl"))


@pytest.fixture(scope="module")
def used(venv):
    return do_main_job(venv)


def test_the_wheel_does_the_main_job(used):
    assert (used / "new/predictions.csv").exists()


def test_the_wheel_loads_nothing_from_outside_but_glibc(venv):
    (packages,) = venv.glob("lib/python*/site-packages")
    for binary in ["kith/libkith.so", "kith_graph.scripts/kith"]:
        loaded = [line.split() for line in run("ldd", packages / binary).splitlines()]
        outside = [w for w in loaded if not GLIBC.fullmatch(Path(w[0]).name)]
        assert any(words[0].startswith("libcsv-") for words in outside)  # as its licence asks
        for words in outside:
            assert Path(words[2]).resolve().parent == packages / "kith_graph.libs", words


def test_the_wheel_has_a_licence_for_each_library():
    wheel = zipfile.Path(newest("*.whl"))
    (metadata,) = (path for path in wheel.iterdir() if path.name.endswith(".dist-info"))
    licences = metadata / "licenses/libraries"
    named = dict(re.findall(r"^(\S+): (\S+),", (licences / "README.txt").read_text(), re.MULTILINE))
    assert named.keys() == {path.name for path in (wheel / "kith_graph.libs").iterdir()}
    for name in named.values():
        assert b"copyright" in (licences / name).read_bytes().lower()
    assert (licences / "LGPL-2.1").exists() and (wheel / "kith/py.typed").exists()


@pytest.mark.parametrize("first", ["peer", "kith"])
@pytest.mark.parametrize("peer", ["numpy", "torch"])
def test_the_wheel_works_beside(peer, first, venv, used):
    python, environment = venv / "bin/python", CLEAN
    if peer == "torch":
        python = os.environ.get("KITH_TORCH_PYTHON") or pytest.skip("KITH_TORCH_PYTHON is not set")
        alone = used / f"{first}-first"
        run(venv / "bin/pip", "install", "--no-deps", "--target", alone, newest("*.whl"))
        environment = {**CLEAN, "PYTHONPATH": str(alone)}
    work = f"import {peer}\nones = {peer}.ones((500, 500))\nassert (ones @ ones).mean() == 500\n"
    script = work + MAIN_JOB + work if first == "peer" else MAIN_JOB + work + MAIN_JOB
    run(python, "-c", script, cwd=used, env=environment)


def test_the_sdist_holds_only_the_projects_own_files():
    with tarfile.open(newest("*.tar.gz")) as sdist:
        held = {member.name.partition("/")[2] for member in sdist if member.isfile()}
    tracked = set(run("git", "ls-files", cwd=SOURCE).splitlines())
    assert held == {"PKG-INFO"} | {name for name in tracked if not name.startswith(".")}


def test_a_machine_without_the_libraries_is_told_what_to_install(venv, tmp_path):
    bare = {**CLEAN, "PKG_CONFIG_LIBDIR": str(tmp_path), "PKG_CONFIG_PATH": ""}
    command = [venv / "bin/pip", "wheel", "--no-deps", "--no-cache-dir", newest("*.tar.gz")]
    with pytest.raises(subprocess.CalledProcessError) as failure:
        run(*command, cwd=tmp_path, env=bare, stderr=subprocess.STDOUT)
    assert re.search(r"sudo apt-get install .*libcsv-dev .*libsleef-dev", failure.value.output)


def test_an_install_from_source_in_the_sdist(tmp_path):
    do_main_job(install(tmp_path, newest("*.tar.gz")))


def test_an_install_from_source_in_git(tmp_path):
    do_main_job(install(tmp_path, f"git+{SOURCE.as_uri()}"))
