"""What the benchmarks share: their options, running kith, and Markdown tables."""

import argparse
import csv
import json
import resource
import statistics
import subprocess
import time
from pathlib import Path
from typing import Any

SOURCE = Path(__file__).resolve().parents[1]
PROGRAM = SOURCE / "build/kith"


def new_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--program",
        type=lambda path: Path(path).resolve(),
        default=PROGRAM,
        help="kith, in a build folder that also has the benchmarks' programs",
    )
    return parser


def run_kith(program: Path, *words: object, output: Path | str, cwd: Path | None = None) -> Any:
    """Returns the summary."""
    subprocess.run([program, *map(str, words), "--quiet", "-o", output], check=True, cwd=cwd)
    return summary_in(Path(cwd or "", output))


def summary_in(folder: Path) -> Any:
    return json.loads((folder / "summary.json").read_text())


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def accuracy_in(folder: Path) -> float:
    """Of the test rows, in percent."""
    rows = [row for row in read_rows(folder / "predictions.csv") if row["role"] == "test"]
    return 100 * statistics.fmean(row["predicted"] == row["label"] for row in rows)


def cpu_seconds() -> float:
    """Of this process, and of its children that have ended."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_heading(*names: object, texts: int = 1) -> None:
    """The first `texts` columns are aligned left, and the figures after them right."""
    print_row(*names)
    print("|" + "---|" * texts + "---:|" * (len(names) - texts))
