#!/usr/bin/env python3
"""Link prediction on four biomedical networks: the methods' table, and time beside Python.

`table` prints what `kith links` measures for each method. `speed` hides a fifth of the links here,
gives the rest to kith and to a pipeline of SciPy and scikit-learn, and judges both by scikit-learn.
Each then does the whole job: test on links of its own hiding, refit, and list the best 1000.

The networks are those of Yue et al. 2020, from github.com/xiangyue9607/BioNEV. DATA holds each as
NAME/edges.tsv.gz, with two ids on a line.
"""

import argparse
import gzip
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from common import cpu_seconds, new_parser, print_heading, print_row, run_kith, summary_in
from scipy import sparse
from scipy.sparse.linalg import svds
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score

NETWORKS = ["ctd_dda", "ndfrt_dda", "drugbank_ddi", "string_ppi"]
FIGURES = ["auc", "matched_auc", "average_precision", "precision_at_100", "precision_at_1000"]
TOP, SHORTLIST, BLOCK = 1000, 50_000, 1024


def table(args: argparse.Namespace, folder: Path) -> None:
    figures = ("AUC", "matched AUC", "average precision", "top 100", "top 1000")
    print_heading("network", "score", *figures, texts=2)
    for name in args.networks:
        rows = {}
        for method in args.methods:
            out = (args.keep or folder) / f"{name}.{method}"
            if not (out / "summary.json").exists():
                edges = args.data / name / "edges.tsv.gz"
                run_kith(args.program, "links", edges, "--method", method, "--top", 0, output=out)
            summary = summary_in(out)
            rows[method] = summary["metrics"]
        for score, row in (rows | summary["baselines"]).items():
            cells = [f"{row[key]:.1%}" if "_at_" in key else f"{row[key]:.4f}" for key in FIGURES]
            print_row(name, score, *cells)


class Graph:
    """Links as rows of (row, column) in a matrix that is square, or else has a side each way."""

    def __init__(self, links: np.ndarray, shape: tuple[int, int], two_sided: bool) -> None:
        self.links, self.shape, self.two_sided = links, shape, two_sided
        half = sparse.csr_array((np.ones(len(links), np.float32), tuple(links.T)), shape)
        self.matrix = half if two_sided else half + half.T

    def hide(self, share: float, random: np.random.Generator) -> tuple["Graph", np.ndarray]:
        """Passes over a link that is a node's last."""
        ends = self.links + [0, self.shape[0] * self.two_sided]
        left = np.bincount(ends.ravel()).tolist()
        order = random.permutation(len(ends))
        hidden: list[int] = []
        for index, (a, b) in zip(order.tolist(), ends[order].tolist(), strict=True):
            if len(hidden) < share * len(ends) and left[a] > 1 and left[b] > 1:
                left[a] -= 1
                left[b] -= 1
                hidden.append(index)
        return Graph(np.delete(self.links, hidden, 0), self.shape, self.two_sided), self.links[
            hidden
        ]

    def unlinked(self, count: int, random: np.random.Generator) -> np.ndarray:
        pairs = random.integers(self.shape, size=(2 * count, 2))
        if not self.two_sided:
            pairs = np.sort(pairs[pairs[:, 0] != pairs[:, 1]])
        return pairs[self.matrix[pairs[:, 0], pairs[:, 1]] == 0][:count]


class Evidence:
    """The degrees, a count of short paths, plain and damped, and a truncated SVD."""

    def __init__(self, graph: Graph) -> None:
        self.graph, matrix = graph, graph.matrix
        self.degrees = matrix.sum(1), matrix.sum(0)
        damped = sparse.csr_array(matrix / np.sqrt(self.degrees[1]))
        left, values, self.right = svds(matrix, 64, random_state=0)
        self.left = left * values
        self.paths = [(matrix, matrix), (damped, damped.T.tocsr())]
        if graph.two_sided:
            rare = sparse.csr_array(matrix / self.degrees[0][:, None])
            self.paths = [(matrix, matrix.T @ matrix), (damped, damped.T @ rare)]

    def describe(self, pairs: np.ndarray) -> np.ndarray:
        a, b = pairs.T
        paths = np.zeros((2, len(pairs)))
        for first in range(0, self.graph.shape[0], BLOCK):
            inside = (a >= first) & (a < first + BLOCK)
            for counts, (start, rest) in zip(paths, self.paths, strict=True):
                block = (start[first : first + BLOCK] @ rest).toarray()
                counts[inside] = block[a[inside] - first, b[inside]]
        rebuilt = np.einsum("ij,ji->i", self.left[a], self.right[:, b])
        return np.column_stack([self.degrees[0][a], self.degrees[1][b], *paths, rebuilt])

    def shortlist(self) -> np.ndarray:
        found, scores = np.zeros((0, 2), int), np.zeros(0)
        for first in range(0, self.graph.shape[0], BLOCK):
            block = self.left[first : first + BLOCK] @ self.right
            block[self.graph.matrix[first : first + BLOCK].nonzero()] = 0
            if not self.graph.two_sided:
                block = np.triu(block, first + 1)
            a, b = np.nonzero(block > (scores.min() if len(scores) == SHORTLIST else 0.01))
            found = np.vstack([found, np.column_stack([a + first, b])])
            scores = np.append(scores, block[a, b])
            best = np.argpartition(-scores, min(SHORTLIST, len(scores) - 1))[:SHORTLIST]
            found, scores = found[best], scores[best]
        return found


def labelled(links: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.vstack([links, others]), np.repeat([1, 0], [len(links), len(others)])


Scorer = Callable[[np.ndarray], np.ndarray]


def fit_python(graph: Graph, random: np.random.Generator) -> tuple[Scorer, np.ndarray]:
    """A scorer of pairs, and the best new links."""
    rest, hidden = graph.hide(0.1, random)
    pairs, truth = labelled(hidden, graph.unlinked(4 * len(hidden), random))
    model = HistGradientBoostingClassifier(random_state=0).fit(
        Evidence(rest).describe(pairs), truth
    )
    evidence = Evidence(graph)

    def score(asked: np.ndarray) -> np.ndarray:
        return np.asarray(model.decision_function(evidence.describe(asked)))

    shortlist = evidence.shortlist()
    return score, shortlist[np.argsort(-score(shortlist))[:TOP]]


def run_python(graph: Graph, random: np.random.Generator) -> tuple[Scorer, np.ndarray]:
    rest, hidden = graph.hide(0.2, random)
    pairs, truth = labelled(hidden, graph.unlinked(len(hidden), random))
    roc_auc_score(truth, fit_python(rest, random)[0](pairs))
    return fit_python(graph, random)


def read_graph(path: Path) -> Graph:
    with gzip.open(path, "rt") as file:
        ids = np.array([line.split() for line in file])
    two_sided = not set(ids[:, 0]) & set(ids[:, 1])
    if two_sided:
        links = np.column_stack([pd.factorize(column)[0] for column in ids.T])
    else:
        links = np.sort(pd.factorize(ids.ravel())[0].reshape(-1, 2))
    rows, columns = links.max(0) + 1
    return Graph(links, (rows if two_sided else columns, columns), two_sided)


def run_links(program: Path, graph: Graph, folder: Path, *options: str | Path) -> pd.DataFrame:
    command = ["links", folder / "edges.txt", "--sides", str(1 + graph.two_sided), *options]
    run_kith(program, *command, output=folder / "out")
    return pd.read_csv(folder / "out/links.csv")


def speed(args: argparse.Namespace, folder: Path) -> None:
    clock = cpu_seconds if args.cpu else time.perf_counter
    figures = ("AUC: Python", "kith", "top 1000: Python", "kith")
    print_heading("network", "Python", "kith", "ratio", *figures)
    for name in args.networks:
        random = np.random.default_rng(0)
        whole = read_graph(args.data / name / "edges.tsv.gz")
        graph, hidden = whole.hide(0.2, random)
        pairs, truth = labelled(hidden, whole.unlinked(len(hidden), random))
        np.savetxt(folder / "edges.txt", graph.links, "%d")
        np.savetxt(folder / "pairs.txt", pairs, "%d")

        start = clock()
        score, their_best = run_python(graph, random)
        theirs, start = clock() - start, clock()
        our_best = run_links(args.program, graph, folder, "--top", str(TOP)).iloc[:, :2].to_numpy()
        ours = clock() - start
        asked = run_links(args.program, graph, folder, "--pairs", folder / "pairs.txt")
        aucs = [f"{roc_auc_score(truth, scores):.4f}" for scores in (score(pairs), asked["score"])]
        tops = [f"{whole.matrix[tuple(best.T)].mean():.1%}" for best in (their_best, our_best)]
        cells = [f"{theirs:.1f} s", f"{ours:.1f} s", f"{theirs / ours:.1f}x", *aucs, *tops]
        print_row(name, *cells)


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("part", nargs="?", choices=["speed", "table"], default="speed")
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--networks", nargs="+", default=NETWORKS)
    parser.add_argument("--methods", nargs="+", default=["auto", "arope"])
    parser.add_argument("--cpu", action="store_true", help="count CPU seconds, on a busy machine")
    parser.add_argument("--keep", type=Path, help="a folder of the table's runs, to go on from")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        (speed if args.part == "speed" else table)(args, Path(folder))


if __name__ == "__main__":
    main()
