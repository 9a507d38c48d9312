"""The manual's examples run, its links lead somewhere, and it has every option.

Each page runs from top to bottom in a folder of its own:

- A fenced `sh`, `python` or `c` block runs. C must be a whole program.
- A fenced `text` block has lines that the block before it printed, apart from their numbers.
- An indented line that starts with kith runs, unless it is a synopsis with `-o DIR` or `TABLE...`.

A comment `<!-- not run: why -->` before a block exempts it. A walk starts in an empty folder, and
any other page among the files of doc_samples.py. `links` is cut to one repeat, and `study`
to one repeat of one epoch.
"""

import contextlib
import io
import os
import re
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from doc_samples import write_samples
from option_table import list_options
from places import BUILD, PROGRAM, SOURCE

PAGES = [*SOURCE.glob("*.md"), *SOURCE.glob("docs/*.md"), *SOURCE.glob("examples/*/*.md")]
WALKS = {"tutorial.md", "repurposing.md"}
BLOCK = re.compile(
    r"(?P<exempt><!-- not run: .*? -->\n+)?"
    r"(?:^```(?P<language>\w*)\n(?P<fenced>(?s:.*?))^```$|(?<=\n\n)(?P<indented>(?: {4}.*\n)+))",
    re.MULTILINE,
)
TOOLS = {
    "kith": f"""
        case $1 in
        study) set -- "$@" --repeats 1 --epochs 1 ;;
        links) set -- "$@" --repeats 1 ;;
        esac
        exec "{PROGRAM}" "$@"
    """,
    # A loop in place of Slurm's scheduler.
    "sbatch": r"""
        for script; do :; done
        setting() { sed -n "s/^#SBATCH --$1//p" "$script"; }
        count=$(setting array=1-)
        export SLURM_ARRAY_TASK_COUNT=$count SLURM_CPUS_PER_TASK=$(setting cpus-per-task=)
        for task in $(seq "$count"); do SLURM_ARRAY_TASK_ID=$task sh "$script"; done
    """,
}


def examples(text):
    for block in BLOCK.finditer(text):
        if block["exempt"]:
            continue
        if block["language"] in ("sh", "python", "c", "text"):
            yield block["language"], block["fenced"]
        lines = re.sub(r" *\\\n *", " ", block["indented"] or block["fenced"])
        for line in re.findall(r"^(?: {4}|\$ )(?:build/)?(kith .*)", lines, re.MULTILINE):
            if block["language"] in (None, "") and not re.search(r"-o DIR|TABLE\.\.\.", line):
                yield "sh", line.partition("  ")[0]  # a remark may follow


def shell(script):
    return subprocess.check_output(["bash", "-euo", "pipefail", "-c", script], text=True)


def without_numbers(text):
    return [" ".join(re.sub(r"-?\d[\d.e+-]*", "#", line).split()) for line in text.splitlines()]


def run_examples(text):
    names, printed = {"__name__": "__main__"}, ""
    for language, code in examples(text):
        if language == "sh":
            printed = shell(code)
        elif language == "python":
            with contextlib.redirect_stdout(io.StringIO()) as output:
                exec(code, names)
            printed = output.getvalue()
        elif language == "c":
            Path("example.c").write_text(code)
            flags = f'-I"{SOURCE}/include" -L"{BUILD}" -Wl,-rpath,"{BUILD}" -lkith -lm'
            printed = shell(f"cc -Wall -Werror example.c {flags} -o example && ./example")
        else:
            assert set(without_numbers(code)) <= {"", *without_numbers(printed)}, printed


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    write_samples(folder)
    shell(f'cd "{folder}" && "{PROGRAM}" fit cohort.csv --label fatty_liver --id id -o out')
    return folder


@pytest.fixture
def folder(tmp_path, monkeypatch):
    for name in ("tools", "work"):
        (tmp_path / name).mkdir()
    for name, script in TOOLS.items():
        (tmp_path / "tools" / name).write_text(f"#!/bin/sh -e\n{script}\n")
        (tmp_path / "tools" / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "tools"), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path / "work")
    return tmp_path / "work"


def named(page):
    return str(page.relative_to(SOURCE))


@pytest.mark.parametrize("page", [p for p in PAGES if any(examples(p.read_text()))], ids=named)
def test_the_examples_run(page, folder, samples):
    if page.name not in WALKS:
        unused = [] if "out/model.kith" in page.read_text() else ["out"]
        shutil.copytree(samples, folder, ignore=lambda *_: unused, dirs_exist_ok=True)
    run_examples(page.read_text())


def test_slurms_shards_merge_into_the_whole_study(folder, samples):
    shutil.copy(samples / "cohort.csv", folder)
    run_examples((SOURCE / "docs/study.md").read_text().partition("### Slurm")[2])
    summary = pd.read_json("study/summary.json", typ="series")
    assert summary["cells_reused"] == summary["cells"] > 20
    shell("kith study cohort.csv --label fatty_liver --id id -o whole")
    assert Path("study/comparison.csv").read_text() == Path("whole/comparison.csv").read_text()


@pytest.mark.parametrize(
    "text",
    [
        "Say\n\n    kith synth cohort \\\n        --rosw 20 -o out\n",
        "```sh\nkith fit absent.csv --label y -o out | cat\n```\n",
        "```sh\nkith --version\n```\n\n```text\nkithe 0.1.0\n```\n",
        "```python\nassert False\n```\n",
        "```c\nint main(void) { return 1; }\n```\n",
    ],
)
def test_a_stale_example_fails(text, folder):
    with pytest.raises((AssertionError, subprocess.CalledProcessError)):
        run_examples(text)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    dead, count = [], 0
    for page in PAGES:
        prose = re.sub(r"`[^`]*`", "", BLOCK.sub("", page.read_text()))
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            count += 1
            if not target.exists() or (anchor and anchor not in anchors(target)):
                dead.append(f"{named(page)}: {path}#{anchor}")
    assert count > 50 and dead == []


def test_the_reference_has_every_command_and_option_and_no_other():
    text = (SOURCE / "docs/command-line.md").read_text()
    options = list_options()
    assert set(re.findall(r"^    kith ([a-z]+) ", text, re.MULTILINE)) == options.keys()
    assert set(re.findall(r"--[a-z][a-z-]*", text)) == {"--version"}.union(*options.values())
