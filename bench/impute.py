#!/usr/bin/env python3
"""Imputation and the neighbour graph beside scikit-learn: time, and agreement of the values.

    bench/impute.py nhanes_liver.csv --drop id,fatty_liver

Any CSV table will do; examples/nhanes builds the NHANES one. Each time is the best of a few runs.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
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


def run_kith(program: Path, raw: np.ndarray) -> tuple[dict[str, Any], np.ndarray]:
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
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--drop", default="id,fatty_liver", help="the id and label columns")
    parser.add_argument(
        "--program", type=Path, default=Path(__file__).parents[1] / "build/bench/impute"
    )
    args = parser.parse_args()

    raw = read_features(args.table, args.drop.split(","))
    kith, prepared = run_kith(args.program, raw)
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
    print(f"{'':28}{'kith':>10}{'scikit-learn':>14}{'ratio':>8}")
    for stage, title in {"impute": "imputation", "graph": "graph of the 20 nearest"}.items():
        peer = min(timeit.repeat(peer_jobs[stage], number=1, repeat=PEER_RUNS))
        print(
            f"{title:28}{kith[stage] * 1e3:7.1f} ms{peer * 1e3:11.0f} ms{peer / kith[stage]:7.1f}x"
        )
    print(f"{'imputing one new row':28}{kith['impute_one'] * 1e3:7.2f} ms")
    print(f"{'linking one new row':28}{kith['link_one'] * 1e3:7.2f} ms")

    differing = np.argwhere(~(abs(in_units_of(table, prepared) - expected) <= TOLERANCE))
    wrong = sum(not last_donor_ties(table, row, column) for row, column in differing)
    print(f"cells over {TOLERANCE} apart: {len(differing) - wrong} at ties, {wrong} elsewhere")
    sys.exit(int(wrong > 0))


if __name__ == "__main__":
    main()
