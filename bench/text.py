#!/usr/bin/env python3
"""Test accuracy of kith fit --text on five corpora, beside the figures of Wu et al. 2019.

The corpora and their splits are those of github.com/yao8839836/text_gcn. Each is FOLDER/NAME/
docs.tsv.gz, with the columns id, split, label and text. Every other option keeps its default, so
the time includes the folds that calibrate the probabilities.
"""

import statistics
import tempfile
from pathlib import Path

from common import accuracy_in, cpu_seconds, new_parser, print_heading, print_row, run_kith

PUBLISHED = {
    "mr": {"sgc": 75.9, "gcn": 76.3},
    "r8": {"sgc": 97.2, "gcn": 97.0},
    "r52": {"sgc": 94.0, "gcn": 93.8},
    "ohsumed": {"sgc": 68.5, "gcn": 68.2},
    "20ng": {"sgc": 88.5, "gcn": 87.9},
}


def accuracy(program: Path, documents: Path, model: str, seed: int) -> float:
    with tempfile.TemporaryDirectory() as out:
        options = f"--id id --label label --split split --text text --model {model} --seed {seed}"
        run_kith(program, "fit", documents, *options.split(), "--no-report", output=out)
        return accuracy_in(Path(out))


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--corpora", nargs="+", default=list(PUBLISHED), choices=list(PUBLISHED))
    parser.add_argument("--models", nargs="+", default=["sgc"])
    parser.add_argument("--seeds", type=int, default=1)
    args = parser.parse_args()

    print_heading("corpus", "model", "accuracy", "published", "CPU seconds", texts=2)
    for corpus in args.corpora:
        for model in args.models:
            start, documents = cpu_seconds(), args.folder / corpus / "docs.tsv.gz"
            runs = [accuracy(args.program, documents, model, seed) for seed in range(args.seeds)]
            spread = f" ± {statistics.stdev(runs):.1f}" if args.seeds > 1 else ""
            seconds = (cpu_seconds() - start) / args.seeds
            mean = f"{statistics.mean(runs):.1f}{spread}"
            print_row(corpus, model, mean, PUBLISHED[corpus].get(model, ""), f"{seconds:.1f}")


if __name__ == "__main__":
    main()
