#!/usr/bin/env python3
"""Test accuracy of kith fit --text on five corpora, beside the figures of Wu et al. 2019.

The corpora and their splits are those of github.com/yao8839836/text_gcn. Each is FOLDER/NAME/
docs.tsv.gz, with the columns id, split, label and text. Every other option keeps its default, so
the time includes the folds that calibrate the probabilities.
"""

import argparse
import csv
import resource
import statistics
import subprocess
import tempfile
from pathlib import Path

PUBLISHED = {
    "mr": {"sgc": 75.9, "gcn": 76.3},
    "r8": {"sgc": 97.2, "gcn": 97.0},
    "r52": {"sgc": 94.0, "gcn": 93.8},
    "ohsumed": {"sgc": 68.5, "gcn": 68.2},
    "20ng": {"sgc": 88.5, "gcn": 87.9},
}


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def accuracy(program: Path, documents: Path, model: str, seed: int) -> float:
    with tempfile.TemporaryDirectory() as out:
        options = f"--id id --label label --split split --text text --model {model} --seed {seed}"
        command = [str(program), "fit", str(documents), *options.split(), "--no-report", "-q"]
        subprocess.run([*command, "-o", out], check=True)
        with Path(out, "predictions.csv").open() as file:
            rows = [row for row in csv.DictReader(file) if row["role"] == "test"]
    return 100 * sum(row["predicted"] == row["label"] for row in rows) / len(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--corpora", nargs="+", default=list(PUBLISHED), choices=list(PUBLISHED))
    parser.add_argument("--models", nargs="+", default=["sgc"])
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--program", type=Path, default=Path(__file__).parents[1] / "build/kith")
    args = parser.parse_args()

    print("| corpus | model | accuracy | published | CPU seconds |\n|---|---|---|---|---|")
    for corpus in args.corpora:
        for model in args.models:
            start, documents = cpu_seconds(), args.folder / corpus / "docs.tsv.gz"
            runs = [accuracy(args.program, documents, model, seed) for seed in range(args.seeds)]
            spread = f" ± {statistics.stdev(runs):.1f}" if args.seeds > 1 else ""
            seconds = (cpu_seconds() - start) / args.seeds
            print(
                f"| {corpus} | {model} | {statistics.mean(runs):.1f}{spread} "
                f"| {PUBLISHED[corpus].get(model, '')} | {seconds:.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
