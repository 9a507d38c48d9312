#!/usr/bin/env python3
"""A biobank's size: the stages of a default fit, or the neighbour graph beside its peers.

    bench/scale.py fit nhanes_liver.csv      50,000 and 500,000 rows; it needs 3 GB of disk
    bench/scale.py graph nhanes_liver.csv    beside FAISS and PyNNDescent, at 100,000 rows
    bench/scale.py exact nhanes_liver.csv    the AUC beside the exact search's, at 50,000 rows

The cohorts come from biobank.py. It needs pandas and scikit-learn, and `graph` needs faiss-cpu and
pynndescent. OMP_NUM_THREADS and NUMBA_NUM_THREADS limit the threads.
"""

import argparse
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from biobank import write_biobank
from common import new_parser, print_heading, print_row, summary_in
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import NearestNeighbors

K = 20
RECALL = 0.95
SAMPLED = 2000


class Run(NamedTuple):
    seconds: float
    cpu: float
    gigabytes: float
    summary: dict[str, Any]


class Search(NamedTuple):
    name: str
    seconds: float
    cpu: float
    recall: float


def cohort(args: argparse.Namespace, rows: int) -> Path:
    path = args.folder / f"biobank{rows}.csv"
    if not path.exists():
        write_biobank(args.source, rows, path)
    return path


def measure(args: argparse.Namespace, output: str, *words: object) -> Run:
    folder = args.folder / output
    command = [args.program, *map(str, words), "--id", "id", "--quiet", "-o", folder]
    start = time.perf_counter()
    # Through GNU time, as a child of this process would be charged with the cohorts that it made.
    timed = subprocess.run(["time", "-f", "%U %S %M", *command], stderr=subprocess.PIPE, text=True)
    seconds = time.perf_counter() - start
    if timed.returncode:
        raise SystemExit(timed.stderr)
    user, system, kilobytes = map(float, timed.stderr.split()[-3:])
    return Run(seconds, user + system, kilobytes * 1024 / 1e9, summary_in(folder))


def fit(args: argparse.Namespace, rows: int, *options: object) -> Run:
    table = cohort(args, rows)
    return measure(
        args, f"fit{rows}", "fit", table, "--label", "disease", "--drop", "truth", *options
    )


def print_table(heading: list[str], lines: list[list[str]]) -> None:
    print_heading(*heading)
    for line in lines:
        print_row(*line)


def compare_sizes(args: argparse.Namespace) -> None:
    sizes = args.rows or [50_000, 500_000]
    columns = []
    for rows in sizes:
        run, folder = fit(args, rows), args.folder / f"fit{rows}"
        with cohort(args, 100).open() as file:
            (args.folder / "one.csv").write_text(file.readline() + file.readline())
        one = measure(args, "one", "predict", folder / "model.kith", args.folder / "one.csv")
        figures = {f"{stage}, s": seconds for stage, seconds in run.summary["seconds"].items()}
        figures |= {"all, s": run.seconds, "all, CPU s": run.cpu, "peak memory, GB": run.gigabytes}
        for name in "report.html", "patients.html", "model.kith":
            figures[f"{name}, MB"] = (folder / name).stat().st_size / 1e6
        figures |= {
            k.replace("_", " "): v for k, v in run.summary["search"].items() if k != "method"
        }
        columns.append(figures | {"`predict` for one patient, s": one.seconds})
    print_table(
        ["", *(f"{rows:,} rows" for rows in sizes), "ratio"],
        [
            [
                name,
                *(f"{c.get(name, np.nan):.2f}" for c in columns),
                f"{last / max(columns[0].get(name, np.nan), 1e-4):.1f}",
            ]
            for name, last in columns[-1].items()
        ],
    )


def compare_with_exact(args: argparse.Namespace) -> None:
    rows = args.rows[0] if args.rows else 50_000
    known = pd.read_csv(cohort(args, rows), usecols=["truth", "disease"])
    unlabelled = known.disease.isna()
    lines = []
    for search in "exact", "approximate":
        run = fit(
            args, rows, "--search", search, "--model", args.model, "--no-report", "--folds", 1
        )
        risks = pd.read_csv(args.folder / f"fit{rows}/predictions.csv").risk
        auc = roc_auc_score(known.truth[unlabelled], risks[unlabelled])
        lines.append([search, f"{100 * auc:.2f}", f"{run.cpu:.1f}"])
    print_table(["search", "AUC of the unlabelled rows", "CPU s"], lines)


def read_points(path: Path) -> np.ndarray:
    """Standardised columns, with the mean for a missing value."""
    table = pd.get_dummies(pd.read_csv(path).drop(columns=["id", "truth", "disease"]), dtype=float)
    return np.ascontiguousarray(((table - table.mean()) / table.std()).fillna(0), np.float32)


class Judge:
    """Knows the true nearest of a sample of the rows."""

    def __init__(self, points: np.ndarray) -> None:
        self.rows = np.random.default_rng(0).choice(len(points), SAMPLED, replace=False)
        search = NearestNeighbors(n_neighbors=K + 1).fit(points)
        self.truth = search.kneighbors(points[self.rows], return_distance=False)[:, 1:]

    def recall(self, sampled: np.ndarray) -> float:
        return float((self.truth[:, :, None] == sampled[:, None, :]).any(axis=2).mean())


def timed(work: Callable[..., Any], *given: Any, **named: Any) -> tuple[Any, np.ndarray]:
    start = np.array([time.perf_counter(), time.process_time()])
    return work(*given, **named), np.array([time.perf_counter(), time.process_time()]) - start


def search_with_kith(
    args: argparse.Namespace, points: np.ndarray, judge: Judge
) -> Iterator[Search]:
    given, found = args.folder / "points", args.folder / "neighbors"
    points.tofile(given)
    command = [args.program.parent / "bench/nearest", *map(str, (*points.shape, K)), given, found]
    seconds, cpu = map(float, subprocess.check_output(command).split())
    neighbors = np.fromfile(found, np.int32).reshape(-1, K)
    yield Search("kith", seconds, cpu, judge.recall(neighbors[judge.rows]))


def search_with_faiss(
    args: argparse.Namespace, points: np.ndarray, judge: Judge
) -> Iterator[Search]:
    """The search is timed on the sample, and scaled up to all the rows."""
    import faiss

    for links, effort in (map(int, setting.split(",")) for setting in args.hnsw):
        index = faiss.IndexHNSWFlat(points.shape[1], links)
        index.hnsw.efConstruction = effort
        _, building = timed(index.add, points)
        for step in range(40):
            index.hnsw.efSearch = width = round(32 * 1.12**step)
            (_, found), searching = timed(index.search, points[judge.rows], K + 1)
            if judge.recall(found) >= RECALL:
                break
        seconds, cpu = building + searching * len(points) / SAMPLED
        name = f"FAISS HNSW, M {links}, efConstruction {effort}, efSearch {width}"
        yield Search(name, seconds, cpu, judge.recall(found))


def search_with_descent(
    args: argparse.Namespace, points: np.ndarray, judge: Judge
) -> Iterator[Search]:
    """It keeps more neighbours until the first K of them are good enough."""
    from pynndescent import NNDescent

    NNDescent(points[:1000], n_neighbors=K)  # compiles it
    threads = int(os.environ.get("OMP_NUM_THREADS", "-1"))
    for kept in args.kept:
        index, (seconds, cpu) = timed(NNDescent, points, n_neighbors=kept, n_jobs=threads)
        recall = judge.recall(index.neighbor_graph[0][judge.rows, : K + 1])
        yield Search(f"PyNNDescent, n_neighbors {kept}", seconds, cpu, recall)
        if recall >= RECALL:
            break


SEARCHES = {"kith": search_with_kith, "faiss": search_with_faiss, "descent": search_with_descent}


def compare_graphs(args: argparse.Namespace) -> None:
    points = read_points(cohort(args, args.rows[0] if args.rows else 100_000))
    judge = Judge(points)
    found = [search for name in args.only for search in SEARCHES[name](args, points, judge)]
    print_table(
        ["the 20 nearest of every row", "recall", "s", "CPU s", "time over the first"],
        [
            [
                s.name,
                f"{s.recall:.3f}",
                f"{s.seconds:.1f}",
                f"{s.cpu:.1f}",
                f"{s.seconds / found[0].seconds:.1f}x",
            ]
            for s in found
        ],
    )


def main() -> None:
    modes = {"fit": compare_sizes, "graph": compare_graphs, "exact": compare_with_exact}
    parser = new_parser(__doc__)
    parser.add_argument("mode", choices=modes)
    parser.add_argument("source", type=Path, help="the NHANES table that examples/nhanes builds")
    parser.add_argument("--rows", type=int, nargs="+")
    parser.add_argument("--folder", type=Path, help="keeps the cohorts for the next run")
    parser.add_argument("--model", default="auto", help="for `exact`")
    parser.add_argument("--only", nargs="+", choices=SEARCHES, default=list(SEARCHES))
    parser.add_argument("--hnsw", nargs="+", default=["32,40"], metavar="M,EF")
    parser.add_argument("--kept", type=int, nargs="+", default=[32, 36, 42, 50, 64], metavar="K")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        args.folder = args.folder or Path(folder)
        args.folder.mkdir(exist_ok=True)
        modes[args.mode](args)


if __name__ == "__main__":
    main()
