#!/usr/bin/env python3
"""Features against topology: the three made-up experiments of Cui's KDD 2020 tutorial.

    examples/topology/experiments.py -o topology [--seeds 3]

Prints a Markdown table of test accuracies, beside the published ones. Each seed is a new graph.
"""

import argparse
import csv
import json
import statistics
import subprocess
from pathlib import Path

KITH = Path(__file__).resolve().parents[2] / "build" / "kith"
METHODS = ("mlp", "gcn", "deepwalk", "auto")
PUBLISHED = {
    "sbm": {"gcn": 18.3, "deepwalk": 99.0},
    "features": {"mlp": 100.0, "gcn": 75.2},
    "topology": {"gcn": 87.0, "deepwalk": 100.0},
}


class Experiment:
    def __init__(self, kith: Path, folder: Path, graph: str, seed: int) -> None:
        self.kith, self.folder, self.seed = kith, folder, seed
        self.nodes, self.edges = folder / "nodes.csv", folder / "edges.tsv"
        self.run("synth", graph, "-o", folder)

    def run(self, *words: object) -> None:
        subprocess.run([self.kith, *map(str, words), "--seed", str(self.seed), "-q"], check=True)

    def embedded_nodes(self) -> Path:
        """A table with DeepWalk's vectors in place of the features; 0 for a node without links."""
        output = self.folder / "embedding"
        walks = ("--method", "deepwalk", "--walks", 10)
        self.run("embed", self.edges, *walks, "--no-report", "-o", output)
        heading, *lines = (output / "embedding.txt").read_text().splitlines()
        vectors = {node: values for node, *values in map(str.split, lines)}
        width = int(heading.split()[1])
        path = self.folder / "embedded.csv"
        with self.nodes.open(newline="") as source, path.open("w", newline="") as target:
            table = csv.writer(target)
            table.writerow(["id", "label", "split", *(f"d{d}" for d in range(width))])
            for row in csv.DictReader(source):
                vector = vectors.get(row["id"], ["0"] * width)
                table.writerow([row["id"], row["label"], row["split"], *vector])
        return path

    def accuracy(self, method: str) -> float:
        inputs: tuple[object, ...]
        if method == "deepwalk":
            # One direction may part the blocks by itself, and is no leak.
            inputs = (self.embedded_nodes(), "--model", "lr", "--keep", "d*")
        elif method == "mlp":
            inputs = (self.nodes, "--model", method)
        else:
            inputs = (self.nodes, "--model", method, "--edges", self.edges)
        output = self.folder / method
        columns = ("--id", "id", "--label", "label", "--split", "split")
        self.run("fit", *inputs, *columns, "--no-report", "-o", output)
        summary = json.loads((output / "summary.json").read_text())
        return 100 * float(summary["metrics"]["accuracy"])


def cell(accuracies: list[float], published: float | None) -> str:
    text = f"{statistics.fmean(accuracies):.1f}"
    if len(accuracies) > 1:
        text += f" ± {statistics.stdev(accuracies):.1f}"
    return text if published is None else f"{text} ({published:g})"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--kith", type=Path, default=KITH, help="the program")
    arguments = parser.parse_args()
    print("| graph |" + "".join(f" `{method}` |" for method in METHODS))
    print("|---|" + "---:|" * len(METHODS))
    for graph, published in PUBLISHED.items():
        experiments = [
            Experiment(arguments.kith, arguments.output / f"{graph}-{seed}", graph, seed)
            for seed in range(arguments.seeds)
        ]
        cells = [
            cell([experiment.accuracy(method) for experiment in experiments], published.get(method))
            for method in METHODS
        ]
        print(f"| `{graph}` | {' | '.join(cells)} |", flush=True)
    print("\nThe published figures are in brackets.")


if __name__ == "__main__":
    main()
