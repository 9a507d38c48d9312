#!/usr/bin/env python3
"""Makes up a cohort of any size that is as hard to search as a real one.

    bench/biobank.py nhanes_liver.csv 500000 biobank.csv

Each made-up patient is a random mixture of three real ones, plus noise. They are mixed as normal
scores and mapped back through each column's ranks, so the columns keep their skew, their ties and
most of their correlations, and the rows form no clusters. The column `disease` has the labels that
a fit may see, and `truth` has everyone's. examples/nhanes builds the NHANES table.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

PARENTS = 3
NOISE = 0.3
BLOCK = 20_000
LABEL = "fatty_liver"


def normal_scores(column: pd.Series, random: np.random.Generator) -> np.ndarray:
    """Ties are broken at random, and a missing value gets a random score."""
    ranks = column.sample(frac=1, random_state=random).rank(method="first").sort_index()
    scores = ndtri((ranks.to_numpy() - 0.5) / column.count())
    return np.where(np.isnan(scores), random.standard_normal(len(column)), scores)


def make_lines(
    real: pd.DataFrame, rows: int, labels: int, missing: float, random: np.random.Generator
) -> Iterator[str]:
    codes = real.apply(lambda c: c if c.dtype.kind in "if" else c.rank(method="dense"))
    scores = np.column_stack([normal_scores(codes[name], random) for name in real])
    texts = [
        np.array([v if isinstance(v, str) else f"{v:g}" for v in sorted(real[name].dropna())], "O")
        for name in real
    ]
    labelled = np.zeros(rows, bool)
    labelled[random.choice(rows, min(labels, rows), replace=False)] = True
    for first in range(0, rows, BLOCK):
        count = min(BLOCK, rows - first)
        weights = random.random((count, PARENTS))
        weights *= np.sqrt(1 - NOISE**2) / np.linalg.norm(weights, axis=1, keepdims=True)
        parents = scores[random.integers(len(real), size=(count, PARENTS))]
        mixed = np.einsum("rp,rpc->cr", weights, parents)
        levels = ndtr(mixed + NOISE * random.standard_normal(mixed.shape))
        cells = [
            text[(level * (len(text) - 1e-6)).astype(int)]
            for text, level in zip(texts, levels, strict=True)
        ]
        for column in cells[:-1]:
            column[random.random(count) < missing] = ""
        known = np.where(labelled[first : first + count], cells[-1], "")
        ids = map(str, range(first + 1, first + count + 1))
        yield from (",".join(line) + "\n" for line in zip(ids, *cells, known, strict=True))


def write_biobank(
    source: Path, rows: int, path: Path, labels: int = 1000, missing: float = 0.1, seed: int = 0
) -> None:
    """It has 120 columns: those of the source that the fewest patients lack."""
    table = pd.read_csv(source).drop(columns="id")
    counts = table.drop(columns=LABEL).count()
    fullest = set(counts.sort_values(ascending=False, kind="stable").index[:120])
    names = [name for name in table if name in fullest]
    lines = make_lines(table[[*names, LABEL]], rows, labels, missing, np.random.default_rng(seed))
    with path.open("w") as file:
        file.write(",".join(["id", *names, "truth", "disease"]) + "\n")
        file.writelines(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("rows", type=int)
    parser.add_argument("output", type=Path)
    parser.add_argument("--labels", type=int, default=1000)
    parser.add_argument("--missing", type=float, default=0.1, help="the share of empty cells")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    write_biobank(args.source, args.rows, args.output, args.labels, args.missing, args.seed)


if __name__ == "__main__":
    main()
