#!/usr/bin/env python3
"""kith.Classifier beside the command, and the time of one patient's predict_proba.

    PYTHONPATH=build/python bench/python.py nhanes_liver.csv --label fatty_liver --id id

The table needs a 0/1 label in every row; examples/nhanes builds the NHANES one. The fit gets 100
labels of each class, and a tenth of the rows are new patients. The command reads and writes files,
and Python starts from a DataFrame. Exits with 1 if a figure misses its limit.
"""

import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import pandas as pd
from common import cpu_seconds, new_parser, print_heading, print_row

import kith

MOST_RATIO = 1.1
MOST_MILLISECONDS = 5


def median_seconds(clock: Callable[[], float], calls: Iterable[Callable[[], object]]) -> float:
    times = []
    for call in calls:
        start = clock()
        call()
        times.append(clock() - start)
    return statistics.median(times)


def same_digits(risks: Iterable[float], folder: Path) -> bool:
    written = pd.read_csv(folder / "predictions.csv", dtype=str)["risk"].tolist()
    return [f"{risk:.{17 if risk > 0.999 else 9}g}" for risk in risks] == written


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--label", default="fatty_liver")
    parser.add_argument("--id", default="id")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--cpu", action="store_true", help="CPU time, for a busy machine")
    args = parser.parse_args()
    warnings.simplefilter("ignore", kith.KithWarning)
    timed = partial(median_seconds, cpu_seconds if args.cpu else time.perf_counter)

    table = pd.read_csv(args.table, index_col=args.id)
    new = table.iloc[::10].drop(columns=args.label)
    X = table.drop(index=new.index)
    y = X.pop(args.label)
    y = y.where(y.index.isin(y.groupby(y).sample(100, random_state=0).index))
    model = kith.Classifier()

    print_heading("job", "the command, s", "Python, s", "Python over the command", "the same risks")
    missed = False
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        X.join(y).to_csv(folder / "cohort.csv")
        new.to_csv(folder / "new.csv")
        jobs: list[tuple[str, list[str], Callable[[], Iterable[float]]]] = [
            (
                f"fit, {len(X):,} rows",
                ["fit", "cohort.csv", "--label", args.label],
                lambda: model.fit(X, y).predictions_["risk"],
            ),
            (
                f"predict, {len(new):,} rows",
                ["predict", "fit/model.kith", "new.csv"],
                lambda: model.predict_proba(new)[:, 1],
            ),
        ]
        for title, words, call in jobs:
            line = [args.program, *words, "--id", args.id, "--no-report", "-qo", words[0]]
            command = timed([partial(subprocess.run, line, check=True, cwd=folder)] * args.runs)
            same = same_digits(call(), folder / words[0])
            python = timed([call] * args.runs)
            times = [f"{command:.3f}", f"{python:.3f}", f"{python / command:.2f}x"]
            print_row(title, *times, "yes" if same else "no")
            missed |= python > MOST_RATIO * command or not same

    print()
    print_heading("one patient, as", "predict_proba, median ms")
    for title, rows in (("a DataFrame", new), ("one of nullable dtypes", new.convert_dtypes())):
        patients = [rows.iloc[[i]] for i in range(min(200, len(rows)))]
        milliseconds = 1e3 * timed(partial(model.predict_proba, row) for row in patients)
        print_row(title, f"{milliseconds:.2f}")
        missed |= milliseconds > MOST_MILLISECONDS
    sys.exit(int(missed))


if __name__ == "__main__":
    main()
