#!/usr/bin/env python3
"""Whole-process times: `kith fit` beside scikit-learn's imputation alone, the cost of the reasons
and both pages, and one prediction.

    bench/latency.py nhanes_liver.csv --label fatty_liver --id id --models auto,difformer-attn

The table needs a 0/1 label in every row; examples/nhanes builds the NHANES one. The fit gets 100
labels of each class. Exits with 1 if the default model misses a limit.
"""

import statistics
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path

import numpy as np
import pandas as pd
from common import new_parser, print_heading
from sklearn.impute import KNNImputer

LEAST_RATIO = 4
MOST_MILLISECONDS = 50


def median_seconds(command: list[str | Path], runs: int) -> float:
    times = timeit.repeat(lambda: subprocess.run(command, check=True), number=1, repeat=runs)
    return statistics.median(times)


def imputer_seconds(features: pd.DataFrame) -> float:
    kept = pd.get_dummies(features.loc[:, features.isna().mean() <= 0.5], dtype=float)
    scaled = ((kept - kept.mean()) / kept.std()).to_numpy(np.float32)
    imputer = KNNImputer(n_neighbors=10)
    return min(timeit.repeat(lambda: imputer.fit_transform(scaled), number=1, repeat=2))


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--label", default="fatty_liver")
    parser.add_argument("--id", default="id")
    parser.add_argument("--models", default="auto")
    args = parser.parse_args()

    table = pd.read_csv(args.table)
    shown = table.iloc[1:].groupby(args.label).sample(100, random_state=0).index
    table[args.label] = table[args.label].astype("Int64").where(table.index.isin(shown))
    peer = imputer_seconds(table.drop(columns=[args.id, args.label]))
    print(f"KNNImputer alone takes {peer:.2f} s on {len(table)} rows.\n")
    fits = ("fit, s", "KNNImputer over fit", "fit with reasons and pages, s")
    print_heading("model", *fits, "predict, ms", "with reasons and pages", "model.kith, MB")

    missed = False
    with tempfile.TemporaryDirectory() as name:
        cohort, patient, model = (Path(name, file) for file in ("a.csv", "b.csv", "fit/model.kith"))
        table.iloc[1:].to_csv(cohort, index=False)
        table.iloc[:1].to_csv(patient, index=False)
        common = ["--id", args.id, "--quiet", "-o"]
        for kind in args.models.split(","):
            fit = [args.program, "fit", cohort, "--label", args.label, "--model", kind]
            fit += [*common, model.parent]
            fitting = median_seconds([*fit, "--no-report"], 3 if kind == "auto" else 1)
            reporting = median_seconds(fit, 3 if kind == "auto" else 1)
            predict = [args.program, "predict", model, patient, *common, Path(name, "new")]
            bare, whole = (1e3 * median_seconds(predict + end, 21) for end in (["--no-report"], []))
            print(
                f"| {kind} | {fitting:.2f} | {peer / fitting:.1f}x | {reporting:.2f} "
                f"| {bare:.0f} | {whole:.0f} | {model.stat().st_size / 1e6:.0f} |",
                flush=True,
            )
            if kind == "auto":
                missed = peer / fitting < LEAST_RATIO or whole > MOST_MILLISECONDS
                missed |= reporting > 2 * fitting + 1
    sys.exit(int(missed))


if __name__ == "__main__":
    main()
