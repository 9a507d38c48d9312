#!/usr/bin/env python3
"""`auto` beside models that trust and ignore the links, on made-up graphs, as a Markdown table.

    bench/trust.py [--seeds 3]

Each graph has 2,000 nodes of 4 classes, with 6 links a node. Its features are either a bag of words
(--features) or a table of numbers. Figures are test accuracies. There are no val rows.
"""

import csv
import tempfile
from pathlib import Path

import numpy as np
from common import accuracy_in, new_parser, print_heading, print_row, run_kith
from numpy.typing import NDArray

NODES, CLASSES, WORDS, WORDS_PER_NODE, COLUMNS = 2000, 4, 400, 15, 24
MODELS = ("auto", "lr", "mlp", "gcn")
# The chance that a link leads 0, 1, 2 and 3 classes on.
MIXES = {
    "alike": (0.79, 0.07, 0.07, 0.07),
    "random": (0.25, 0.25, 0.25, 0.25),
    "different": (0.04, 0.32, 0.32, 0.32),
    "opposite": (0.05, 0.05, 0.85, 0.05),
}


def write_words(path: Path, classes: NDArray[np.int64], random: np.random.Generator) -> None:
    words = random.integers(WORDS, size=(NODES, WORDS_PER_NODE))
    own = random.integers(WORDS // CLASSES, size=words.shape) * CLASSES + classes[:, None]
    words = np.where(random.random(words.shape) < 0.3, own, words)
    entries = [f"{node + 1} {word + 1} 1" for node in range(NODES) for word in set(words[node])]
    head = ["%%MatrixMarket matrix coordinate real general", f"{NODES} {WORDS} {len(entries)}"]
    path.write_text("\n".join(head + entries) + "\n")


def write_graph(folder: Path, mix: str, sparse: bool, labels: int, seed: int) -> list[str]:
    """Returns the inputs and options of `kith fit`."""
    random = np.random.default_rng(seed)
    classes = np.arange(NODES) % CLASSES
    sources = random.integers(NODES, size=3 * NODES)
    reached = (sources + random.choice(CLASSES, size=len(sources), p=MIXES[mix])) % CLASSES
    targets = random.integers(NODES // CLASSES, size=len(sources)) * CLASSES + reached
    np.savetxt(folder / "edges.tsv", np.c_[sources, targets], fmt="%d", delimiter="\t")

    columns = 0 if sparse else COLUMNS
    centres = 0.3 * random.normal(size=(CLASSES, columns))
    values = centres[classes] + random.normal(size=(NODES, columns))
    with (folder / "nodes.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["id", "label", "split", *(f"x{c}" for c in range(columns))])
        for node in range(NODES):
            split = "train" if node < labels else "test"
            table.writerow([node, f"c{classes[node]}", split, *values[node].round(3)])
    words = f"{folder}/nodes.csv --id id --label label --split split --edges {folder}/edges.tsv"
    if sparse:
        write_words(folder / "features.mtx", classes, random)
        words += f" --features {folder}/features.mtx"
    return words.split()


def accuracy(program: Path, inputs: list[str], model: str, output: Path) -> float:
    options = ["--model", model, "--folds", "1", "--threads", "1", "--no-report"]
    run_kith(program, "fit", *inputs, *options, output=output)
    return accuracy_in(output)


def measure(program: Path, mix: str, sparse: bool, labels: int, seed: int) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        inputs = write_graph(Path(folder), mix, sparse, labels, seed)
        return [accuracy(program, inputs, model, Path(folder) / "out") for model in MODELS]


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    args = parser.parse_args()
    print_heading("features", "linked nodes", "labels", *(f"`{name}`" for name in MODELS), texts=2)
    for sparse in (True, False):
        for mix in MIXES:
            for labels in (80, 1000):
                runs = [measure(args.program, mix, sparse, labels, s) for s in range(args.seeds)]
                cells = [f"{mean:.1f}" for mean in np.mean(runs, axis=0)]
                print_row("words" if sparse else "table", mix, f"{labels:,}", *cells)


if __name__ == "__main__":
    main()
