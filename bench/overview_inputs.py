"""The made-up inputs of overview.py. No setting of kith was chosen on them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Input:
    """Its files lie in a folder named as it is."""

    name: str
    folder: Path

    @property
    def table(self) -> Path:
        return self.folder / "table.csv"

    @property
    def edges(self) -> Path:
        return self.folder / "edges.csv"


def labelled_table(values: np.ndarray, classes: np.ndarray, labels: int) -> pd.DataFrame:
    table = pd.DataFrame(values.round(3)).add_prefix("x").rename_axis("id")
    return table.assign(y=pd.Series(classes[:labels], dtype="Int64"))


def write_cohort(to: Input, rows: int, columns: int, missing: float, classes: int) -> None:
    """Skewed columns that share 12 factors, of which the classes follow a few."""
    random = np.random.default_rng(rows + columns)
    truth = np.arange(rows) % classes
    factors = random.normal(size=(rows, 12))
    factors[:, :6] += 0.6 * random.normal(size=(classes, 6))[truth]
    values = factors @ random.normal(size=(12, columns)) / 4 + random.normal(size=(rows, columns))
    values[:, ::3] = np.exp(values[:, ::3] / 2)
    values[random.random(values.shape) < missing] = np.nan
    labelled_table(values, truth, min(rows // 3, max(200, 20 * classes))).to_csv(to.table)


def popular(random: np.random.Generator, limit: int, count: int) -> np.ndarray:
    """Draws in which the low numbers are hubs."""
    return (limit * random.random(count) ** 2.5).astype(int)


def write_graph(to: Input, nodes: int) -> None:
    """Five classes, 64 columns, and five links from each node, mostly to its own class."""
    random = np.random.default_rng(nodes)
    truth, sources = np.arange(nodes) % 5, np.repeat(np.arange(nodes), 5)
    kinds = np.where(random.random(len(sources)) < 0.7, sources, random.permutation(sources)) % 5
    pairs = np.column_stack([sources, 5 * popular(random, nodes // 5, len(sources)) + kinds])
    pairs = np.unique(np.sort(pairs[pairs[:, 0] != pairs[:, 1]]), axis=0)
    pd.DataFrame(pairs, columns=["source", "target"]).to_csv(to.edges, index=False)
    values = random.normal(size=(nodes, 64)) + 0.2 * random.normal(size=(5, 64))[truth]
    labelled_table(values, truth, min(nodes // 3, 200)).to_csv(to.table)


def write_tuples(to: Input, count: int) -> None:
    random = np.random.default_rng(count)
    topics = random.integers(5, size=count)
    tuples = {
        name: 5 * popular(random, count // share, count) + topics
        for name, share in (("patient", 30), ("drug", 100), ("reaction", 60))
    }
    pd.DataFrame(tuples).drop_duplicates().to_csv(to.edges, index=False)


def write_notes(to: Input, rows: int) -> None:
    """Notes of 40 words, a tenth of which depend on the class."""
    random = np.random.default_rng(rows)
    words = popular(random, rows, 40 * rows).reshape(rows, 40)
    words[:, ::10] = words[:, ::10] // 2 * 2 + np.arange(rows)[:, None] % 2
    notes = [" ".join(f"w{word}" for word in note) for note in words]
    table = labelled_table(np.zeros((rows, 0)), np.arange(rows) % 2, rows // 3)
    table.assign(note=notes).to_csv(to.table)


COHORTS = {
    "300 rows": (300, 20, 0.1, 2),
    "20,000 rows": (20_000, 100, 0.1, 2),
    "2,000 columns": (1_000, 2_000, 0.05, 2),
    "60% missing": (5_000, 60, 0.6, 2),
    "50 classes": (5_000, 60, 0.1, 50),
}
GRAPHS = {"300 nodes": 300, "10,000 nodes with hubs": 10_000}
TUPLES = {"600 tuples": 600, "30,000 tuples": 30_000}
NOTES = {"300 notes": 300, "6,000 notes": 6_000}


def make(made: Input) -> None:
    made.folder.mkdir()
    if made.name in COHORTS:
        write_cohort(made, *COHORTS[made.name])
    for sizes, write in ((GRAPHS, write_graph), (TUPLES, write_tuples), (NOTES, write_notes)):
        if made.name in sizes:
            write(made, sizes[made.name])
