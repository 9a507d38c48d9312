"""What `make install` installs is enough for a C program, a reader and a shell."""

import os
import re
import select
import shutil
import subprocess

import pytest
from option_table import list_options
from places import BUILD, SOURCE

EXAMPLE = SOURCE / "examples/c"


def run(*command, **settings):
    return subprocess.check_output(command, text=True, **settings)


def make(target, root):
    """`-o all` leaves alone the build that the other tests are using."""
    settings = [f"BUILD={BUILD}", f"DESTDIR={root}", "PREFIX=/opt/kith"]
    run("make", "-C", SOURCE, "-o", "all", target, *settings)
    return root / "opt/kith"


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    return make("install", tmp_path_factory.mktemp("root"))


@pytest.fixture(scope="module")
def libraries(prefix):
    return next(prefix.glob("lib*/libkith.so")).parent


@pytest.fixture(scope="module")
def expected(prefix, tmp_path_factory):
    """A folder with a cohort, and the installed program's predictions for it."""
    folder = tmp_path_factory.mktemp("expected")
    for line in [
        "synth cohort --rows 200 --labels 40 -o data",
        "fit data/cohort.csv --label fatty_liver --id id -o fitted",
        "predict fitted/model.kith data/cohort.csv --id id -o scored",
    ]:
        run(prefix / "bin/kith", *line.split(), cwd=folder)
    return folder


def check_example(program, shared, libraries, expected):
    needed = run("readelf", "--dynamic", program)
    assert ("[libkith.so.0]" in needed) == ("libkith" in needed) == shared
    cohort = expected / "data/cohort.csv"
    environment = {**os.environ, "LD_LIBRARY_PATH": str(libraries) if shared else ""}
    run(program, cohort, "fatty_liver", cohort, cwd=program.parent, env=environment)
    result = "scored/predictions.csv"
    assert (program.parent / result).read_text() == (expected / result).read_text()
    shutil.rmtree(program.parent / "scored")


@pytest.mark.parametrize("module", ["kith", "kith-static"])
def test_the_example_builds_through_pkg_config(module, libraries, expected, tmp_path):
    environment = {**os.environ, "PKG_CONFIG_PATH": str(libraries / "pkgconfig")}
    flags = run("pkg-config", "--cflags", "--libs", module, env=environment).split()
    strict = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror"]
    run("cc", *strict, EXAMPLE / "risks.c", *flags, "-o", tmp_path / "risks")
    check_example(tmp_path / "risks", module == "kith", libraries, expected)


def test_the_example_builds_through_cmake(prefix, libraries, expected, tmp_path):
    run("cmake", "-S", EXAMPLE, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path)
    check_example(tmp_path / "risks", True, libraries, expected)
    check_example(tmp_path / "risks_static", False, libraries, expected)


def test_uninstall_removes_the_files_of_kith_and_no_other(tmp_path):
    prefix = make("install", tmp_path)
    (prefix / "bin/other").touch()
    make("uninstall", tmp_path)
    left = [path for path in tmp_path.rglob("*") if not path.is_dir() or path.name == "kith"]
    assert sorted(left) == [prefix, prefix / "bin/other"]


def need(program):
    if not shutil.which(program) and "KITH_REQUIRE_TOOLS" not in os.environ:
        pytest.skip(f"{program} is not installed")


def test_the_man_page_has_every_option_under_its_command(prefix):
    need("groff")
    page = prefix / "share/man/man1/kith.1"
    assert run("groff", "-man", "-ww", "-z", page, stderr=subprocess.STDOUT) == ""
    text = run("groff", "-man", "-Tascii", "-P-cbou", page)
    parts = re.split(r"^   (\w+)$", text, flags=re.MULTILINE)
    sections = dict(zip(parts[1::2], parts[2::2], strict=True))
    options = list_options()
    assert sections.keys() == options.keys()
    for command, names in options.items():
        assert names <= set(re.findall(r"--[a-z-]+", sections[command]))


SHELLS = {
    "bash": ("bash --norc -i", "source {}/share/bash-completion/completions/kith"),
    "zsh": ("zsh -fi", "fpath+={}/share/zsh/site-functions; autoload compinit; compinit -uD"),
}
COMPLETIONS = {
    "stu": "study",
    "fit coh": "fit cohort.csv",
    "fit --preva": "fit --prevalence",
    "fit --model diffu": "fit --model diffusion",
    "fit --graph=ke": "fit --graph=kernel",
    "fit --edges coh": "fit --edges cohort.csv",
    "fit --label coh": "fit --label coh",
    "fit --repea": "fit --repea",
    "study --models lr,robu": "study --models lr,robustgcn",
    "synth co": "synth cohort",
}


@pytest.mark.parametrize("shell", SHELLS)
def test_the_tab_key_completes(shell, prefix, tmp_path):
    need(shell)
    (tmp_path / "cohort.csv").touch()
    command, loading = SHELLS[shell]
    terminal, device = os.openpty()
    environment = {"PATH": os.environ["PATH"], "TERM": "dumb", "HOME": str(tmp_path)}
    streams = {"stdin": device, "stdout": device, "stderr": device}
    with subprocess.Popen(
        command.split(), cwd=tmp_path, env=environment, start_new_session=True, **streams
    ) as process:
        lines = [loading.format(prefix), 'kith() { echo "$@" >>typed; }']
        lines += [f"kith {start}\t" for start in COMPLETIONS] + ["exit\n"]
        os.write(terminal, "\n".join(lines).encode())
        while process.poll() is None:
            if select.select([terminal], [], [], 0.05)[0]:
                os.read(terminal, 4096)
    assert (tmp_path / "typed").read_text().splitlines() == list(COMPLETIONS.values())


def test_fish_completes(prefix, tmp_path):
    need("fish")
    (tmp_path / "cohort.csv").touch()
    script = f"function kith; end; source {prefix}/share/fish/vendor_completions.d/kith.fish"
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path / "home")}
    for start, whole in COMPLETIONS.items():
        asking = f"{script}; complete -C 'kith {start}'"
        offers = run("fish", "--no-config", "-c", asking, cwd=tmp_path, env=environment)
        first = offers.split()[:1]
        assert first == ([] if start == whole else whole.split()[-1:])
