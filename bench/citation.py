#!/usr/bin/env python3
"""Test accuracy on Cora, Citeseer and Pubmed beside the published figures, as a Markdown table.

    bench/citation.py --data GRAPHS [--models gcn,gat,sgc] [--seeds 10] [--uncalibrated]

GRAPHS holds the folders cora, citeseer and pubmed; docs/networks.md says how to make them. Each
figure is the mean and standard deviation over the seeds, on the public split. Exits with 1 if one
lies below the published mean by more than 1.0 and more than the published deviation.
"""

import argparse
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any

from common import accuracy_in, new_parser, print_heading, print_row, read_rows, run_kith

GRAPHS = ("cora", "citeseer", "pubmed")
TRAIN_ROWS_PER_CLASS = 20

# Mean and deviation for each graph, from Cui's KDD 2020 tutorial.
PUBLISHED: dict[str, tuple[tuple[float, float | None], ...]] = {
    "gcn": ((81.4, 0.4), (70.9, 0.5), (79.0, 0.4)),
    "gat": ((83.3, 0.7), (72.6, 0.6), (78.5, 0.3)),
    "sgc": ((81.0, 0.0), (71.9, 0.1), (78.9, 0.0)),
    "fastgcn": ((79.8, 0.3), (68.8, 0.6), (77.4, 0.3)),
    "gin": ((77.6, 1.1), (66.1, 0.9), (77.0, 1.2)),
    "lnet": ((80.2, 3.0), (67.3, 0.5), (78.3, 0.6)),
    "adalnet": ((81.9, 1.9), (70.6, 0.8), (77.8, 0.7)),
    "dgi": ((82.5, 0.7), (71.6, 0.7), (78.4, 0.7)),
    "robustgcn": ((83.1, None), (71.3, None), (79.2, None)),
    "disengcn": ((83.7, None), (73.4, None), (80.5, None)),  # from Ma et al. 2019
}

# Published figures that left out poor runs. kith's are also given without their worst fifth.
TRIMMED = {"lnet": ("cora", "pubmed"), "adalnet": GRAPHS}


def features_file(folder: Path) -> Path:
    plain = folder / "features.mtx"
    return plain if plain.exists() else folder / "features.mtx.gz"


def run_on_graph(program: Path, command: str, folder: Path, *options: object, output: str) -> Any:
    inputs = ["--edges", folder / "edges.tsv", "--features", features_file(folder)]
    columns = ["--id", "id", "--label", "label", "--split", "split"]
    return run_kith(
        program, command, folder / "nodes.csv", *columns, *inputs, *options, output=output
    )


def fit_accuracies(args: argparse.Namespace, folder: Path, model: str) -> list[float]:
    """Of the column `predicted`, which is the likeliest class after calibration."""
    accuracies = []
    for seed in range(args.seeds):
        with tempfile.TemporaryDirectory() as output:
            options = ("--model", model, "--seed", seed, "--threads", args.threads, "--no-report")
            run_on_graph(args.program, "fit", folder, *options, output=output)
            accuracies.append(accuracy_in(Path(output)))
    return accuracies


def study_accuracies(args: argparse.Namespace, folder: Path, model: str) -> list[float]:
    """Of the network's own largest logit, as the papers score it."""
    with tempfile.TemporaryDirectory() as output:
        options = ["--models", model, "--repeats", args.seeds, "--threads", args.threads]
        options += ["--labels-per-class", TRAIN_ROWS_PER_CLASS]
        run_on_graph(args.program, "study", folder, *options, output=output)
        rows = read_rows(Path(output) / "results.csv")
    return [100 * float(row["value"]) for row in rows if row["metric"] == "accuracy"]


def spell(mean: float, deviation: float | None) -> str:
    return f"{mean:.1f}" if deviation is None else f"{mean:.1f} ± {deviation:.1f}"


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--models", default=",".join(PUBLISHED))
    parser.add_argument("--graphs", default=",".join(GRAPHS))
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument(
        "--uncalibrated", action="store_true", help="score through kith study, not kith fit"
    )
    args = parser.parse_args()
    graphs = args.graphs.split(",")
    measure = study_accuracies if args.uncalibrated else fit_accuracies

    print_heading(
        "model", *(name for graph in graphs for name in (graph.capitalize(), "published"))
    )
    missed = False
    for model in args.models.split(","):
        cells = [f"`{model}`"]
        for graph in graphs:
            accuracies = measure(args, args.data / graph, model)
            mean = statistics.fmean(accuracies)
            cells += [spell(mean, statistics.pstdev(accuracies)), ""]
            if model in PUBLISHED:
                target, deviation = PUBLISHED[model][GRAPHS.index(graph)]
                cells[-1] = spell(target, deviation)
                if graph in TRIMMED.get(model, ()):
                    kept = sorted(accuracies)[len(accuracies) // 5 :]
                    cells[-2] += f" ({statistics.fmean(kept):.1f}†)"
                    cells[-1] += "†"
                if mean < target - max(1.0, deviation or 0) - 1e-9:
                    cells[-2] += " (missed)"
                    missed = True
        print_row(*cells)
    sys.exit(missed)


if __name__ == "__main__":
    main()
