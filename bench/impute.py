#!/usr/bin/env python3
"""Imputation and the neighbour graph beside scikit-learn: time, and agreement of the values.

    bench/impute.py nhanes_liver.csv --drop id,fatty_liver

Any CSV table will do; examples/nhanes builds the NHANES one. Each time is the best of a few runs.
"""

import json
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from common import new_parser, print_heading, print_row
from sklearn.impute import KNNImputer
from sklearn.metrics.pairwise import nan_euclidean_distances
from sklearn.neighbors import kneighbors_graph

DONORS = 10
TOLERANCE = 1e-4
PEER_RUNS = 2


def read_features(path: Path, drop: list[str]) -> np.ndarray:
    table = pd.read_csv(path).drop(columns=drop)
    table = table.loc[:, (table.isna().mean() <= 0.5) & (table.nunique() > 1)]
    return np.ascontiguousarray(pd.get_dummies(table, dtype=float), dtype=np.float32)


def standardise(x: np.ndarray) -> np.ndarray:
    return (x - np.nanmean(x, 0)) / np.nanstd(x, 0, ddof=1)


def prepare(program: Path, raw: np.ndarray) -> tuple[dict[str, Any], np.ndarray]:
    with tempfile.TemporaryDirectory() as folder:
        given, prepared = Path(folder, "raw"), Path(folder, "prepared")
        raw.tofile(given)
        output = subprocess.check_output([program, *map(str, raw.shape), given, prepared])
        return json.loads(output), np.fromfile(prepared, np.float32).reshape(raw.shape)


def in_units_of(table: np.ndarray, prepared: np.ndarray) -> np.ndarray:
    """Undoes kith's last scaling, so that a tie in one cell does not shift its whole column."""
    observed = np.where(np.isnan(table), np.nan, prepared.astype(float))
    return (prepared - np.nanmean(observed, 0)) / np.nanstd(observed, 0, ddof=1)


def last_donor_ties(table: np.ndarray, row: int, column: int) -> bool:
    """Whether the last donor and the next are equally far, to the precision of a float."""
    donors = table[~np.isnan(table[:, column])]
    distances = np.sort(nan_euclidean_distances(table[[row]], donors)[0])
    return bool(np.isclose(distances[DONORS - 1], distances[DONORS], rtol=1e-6, atol=1e-6))


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--drop", default="id,fatty_liver", help="the id and label columns")
    args = parser.parse_args()

    raw = read_features(args.table, args.drop.split(","))
    kith, prepared = prepare(args.program.parent / "bench/impute", raw)
    table = standardise(raw.astype(float))
    imputer = KNNImputer(n_neighbors=DONORS)
    expected = imputer.fit_transform(table)
    # The peer is timed in single precision, which is kith's and its own faster one.
    single = table.astype(np.float32)
    peer_jobs = {
        "impute": lambda: imputer.fit_transform(single),
        "graph": lambda: kneighbors_graph(prepared, 20),
    }

    missing = np.isnan(raw).sum()
    print(f"{raw.shape[0]} rows, {raw.shape[1]} features, {missing} missing cells, {kith['cpu']}")
    print()
    print_heading("stage", "kith, ms", "scikit-learn, ms", "ratio")
    for stage, title in {"impute": "imputation", "graph": "graph of the 20 nearest"}.items():
        peer = min(timeit.repeat(peer_jobs[stage], number=1, repeat=PEER_RUNS))
        print_row(
            title, f"{kith[stage] * 1e3:.1f}", f"{peer * 1e3:.0f}", f"{peer / kith[stage]:.1f}x"
        )
    print_row("imputing one new row", f"{kith['impute_one'] * 1e3:.2f}", "", "")
    print_row("linking one new row", f"{kith['link_one'] * 1e3:.2f}", "", "")

    differing = np.argwhere(~(abs(in_units_of(table, prepared) - expected) <= TOLERANCE))
    wrong = sum(not last_donor_ties(table, row, column) for row, column in differing)
    print(f"\nCells over {TOLERANCE} apart: {len(differing) - wrong} at ties, {wrong} elsewhere")
    sys.exit(int(wrong > 0))


if __name__ == "__main__":
    main()
