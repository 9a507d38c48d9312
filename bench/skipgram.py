#!/usr/bin/env python3
"""DeepWalk and node2vec beside gensim and PecanPy: time and F1, with two threads on each side.

    skipgram.py FOLDER --pecanpy PROGRAM

FOLDER holds BlogCatalog as edges.tsv.gz (node, node) and labels.tsv (node, label); see
docs/walks.md. Needs gensim, scikit-learn and scipy. PecanPy needs a NumPy below 2, so it is run as
a program, from an environment of its own.

kith and PecanPy are timed from the edge list to the file of vectors. gensim is timed on skip-gram
alone, from a file of walks, its fastest way. By default the peers take 2 of the 10 walks, and their
skip-gram is scaled up (PecanPy's walking is not). With --peer-walks 10 they get an F1 too.
"""

import re
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from common import cpu_seconds, new_parser, print_heading, run_kith
from gensim.models import KeyedVectors, Word2Vec
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier

WALKS, LENGTH, WINDOW, THREADS = 10, 80, 10, 2


@dataclass
class Result:
    seconds: float
    cpu_seconds: float
    vectors: KeyedVectors | None


def clocks() -> np.ndarray:
    return np.array([time.perf_counter(), cpu_seconds()])


def run_embed(program: Path, edges: Path, method: str, bias: float) -> Result:
    out = edges.with_name("kith")
    options = f"--method {method} --walks {WALKS} --length {LENGTH} --window {WINDOW}"
    options += f" --threads {THREADS} --no-report" + (f" --p {bias} --q {bias}" * (bias != 1))
    start = clocks()
    run_kith(program, "embed", edges, *options.split(), output=out)
    seconds, cpu = clocks() - start
    return Result(seconds, cpu, KeyedVectors.load_word2vec_format(out / "embedding.txt"))


def run_gensim(pairs: np.ndarray, corpus: Path, walks: int) -> Result:
    both = np.vstack([pairs, pairs[:, ::-1]])
    graph = sparse.csr_matrix((np.ones(len(both)), both.T))
    degree, random = np.diff(graph.indptr), np.random.default_rng(0)
    steps = [np.concatenate([random.permutation(np.flatnonzero(degree)) for _ in range(walks)])]
    for _ in range(LENGTH - 1):
        steps.append(graph.indices[graph.indptr[steps[-1]] + random.integers(degree[steps[-1]])])
    np.savetxt(corpus, np.column_stack(steps), fmt="%d")
    settings = {"vector_size": 128, "window": WINDOW, "sg": 1, "min_count": 0, "epochs": 1}
    start = clocks()
    model = Word2Vec(corpus_file=str(corpus), workers=THREADS, **settings)
    seconds, cpu = (clocks() - start) * WALKS / walks
    return Result(seconds, cpu, model.wv if walks == WALKS else None)


def run_pecanpy(program: Path, edges: Path, bias: float, walks: int) -> Result:
    out = edges.with_name("pecanpy.txt")
    mode = "FirstOrderUnweighted" if bias == 1 else "SparseOTF"  # as it advises for this graph
    options = f"--mode {mode} --p {bias} --q {bias} --num-walks {walks} --workers {THREADS}"
    options += f" --walk-length {LENGTH - 1} --window-size {WINDOW}"  # it counts steps, not nodes
    command = [str(program), "--input", str(edges), "--output", str(out), *options.split()]
    start = clocks()
    log = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    taken = clocks() - start
    clock = re.findall(r"(\d+):(\d+):([\d.]+) to train embeddings", log)[0]
    training = np.array(clock, dtype=float) @ [3600, 60, 1]
    seconds, cpu = taken * (1 + (WALKS / walks - 1) * training / taken[0])
    return Result(seconds, cpu, KeyedVectors.load_word2vec_format(out) if walks == WALKS else None)


def f1_scores(vectors: KeyedVectors, labels: np.ndarray, shuffles: int) -> str:
    """DeepWalk's protocol: half the nodes are labelled, and a test node's label count is known."""
    y = sparse.csr_matrix((np.ones(len(labels)), labels.T)).toarray() > 0
    nodes = [node for node in np.unique(labels[:, 0]) if str(node) in vectors]
    x, y = vectors[[str(node) for node in nodes]], y[nodes][:, y.any(axis=0)]
    scores = []
    for seed in range(shuffles):
        train, test = np.array_split(np.random.default_rng(seed).permutation(len(x)), 2)
        model = OneVsRestClassifier(LogisticRegression(max_iter=500)).fit(x[train], y[train])
        place = (-model.decision_function(x[test])).argsort(axis=1).argsort(axis=1)
        chosen = place < y[test].sum(axis=1, keepdims=True)
        scores.append([f1_score(y[test], chosen, average=a) for a in ("micro", "macro")])
    return " | ".join(f"{100 * score:.1f}" for score in np.mean(scores, axis=0))


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pecanpy", type=Path, help="its program; without it, it is left out")
    parser.add_argument("--peer-walks", type=int, default=2)
    parser.add_argument("--shuffles", type=int, default=3)
    args = parser.parse_args()
    pairs = np.loadtxt(next(args.folder.glob("edges.tsv*")), dtype=int)
    labels = np.loadtxt(args.folder / "labels.tsv", dtype=int)

    times = ("seconds", "ratio", "CPU seconds", "ratio")
    print_heading("walks", "program", *times, "Micro-F1", "Macro-F1", texts=2)
    with tempfile.TemporaryDirectory() as folder:
        edges = Path(folder, "edges.tsv")
        np.savetxt(edges, pairs, fmt="%d", delimiter="\t")
        for method, bias in (("deepwalk", 1.0), ("node2vec", 0.25)):
            ours = run_embed(args.program, edges, method, bias)
            results = {"kith": ours}
            if bias == 1:
                results["gensim"] = run_gensim(pairs, Path(folder, "walks"), args.peer_walks)
            if args.pecanpy:
                results["PecanPy"] = run_pecanpy(args.pecanpy, edges, bias, args.peer_walks)
            for name, r in results.items():
                f1 = f1_scores(r.vectors, labels, args.shuffles) if r.vectors else " | "
                print(
                    f"| {method}, p = q = {bias:g} | {name} "
                    f"| {r.seconds:.1f} | {r.seconds / ours.seconds:.1f}x "
                    f"| {r.cpu_seconds:.1f} | {r.cpu_seconds / ours.cpu_seconds:.1f}x | {f1} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
