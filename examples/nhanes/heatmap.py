#!/usr/bin/env python3
"""The heatmap of Kim, Wang and Choe 2024: GNNExplainer on DIFFormer-attn, on NHANES.

    run.py xpt --download --study none -o nhanes
    heatmap.py nhanes/cohort.csv -o heatmap

It writes the fit to heatmap/fit, and the masks and their figure to heatmap/masks.
"""

import argparse
import signal
from pathlib import Path

import pandas as pd
import run

LABELS_PER_CLASS, VALIDATION_ROWS = 100, 500


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("table", type=Path, help="as run.py wrote it")
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--patients", type=int, default=1500, help="how many test rows to explain")
    parser.add_argument("--kith", default=run.default_program(), help="the program")
    args = parser.parse_args()

    cohort = pd.read_csv(args.table).copy().assign(split="test")
    kept = cohort[cohort.cancer_history != 1] if "cancer_history" in cohort else cohort
    drawn = kept.sample(frac=1, random_state=0)
    train = drawn.groupby("fatty_liver").head(LABELS_PER_CLASS).index
    rest = drawn.index.drop(train)
    cohort.loc[train, "split"] = "train"
    cohort.loc[rest[:VALIDATION_ROWS], "split"] = "val"
    whole, explained = args.output / "cohort.csv", args.output / "explained.csv"
    run.write_cohort(cohort, whole)
    run.write_cohort(cohort.loc[rest[VALIDATION_ROWS:][: args.patients]], explained)

    fit = [args.kith, "fit", str(whole), *run.setting(list(cohort.columns))]
    fit += ["--model", "difformer-attn", "--split", "split", "--no-report"]
    run.call([*fit, "-o", str(args.output / "fit")])
    explain = [args.kith, "explain", str(args.output / "fit" / "model.kith"), str(explained)]
    explain += ["--id", "id", "--label", "fatty_liver", "--method", "gnnexplainer"]
    explain += ["--correct-only", "--patient-groups", "3", "--column-groups", "2"]
    run.call([*explain, "-o", str(args.output / "masks")])


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C needs no traceback
    main()
