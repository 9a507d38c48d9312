#!/usr/bin/env python3
"""PageRank beside igraph: time and agreement on made-up directed graphs.

Needs igraph and numpy. igraph reads the file with Read_Edgelist, its fastest reader, which takes
whole numbers only; kith reads the same ids as text. "Whole" is from the file to a sorted CSV file.
"""

import tempfile
import time
from pathlib import Path

import igraph
import numpy as np
from common import new_parser, print_heading, print_row, run_kith


def skewed(random: np.random.Generator, nodes: int, edges: int) -> np.ndarray:
    """Hubs at both ends, and dead ends. A walk forgets its start quickly."""
    ends = [
        random.permutation(nodes)[(nodes * random.random(edges) ** 3).astype(int)] for _ in "ab"
    ]
    return np.column_stack(ends)


def clustered(random: np.random.Generator, nodes: int, edges: int) -> np.ndarray:
    """Groups of 100 that few edges leave, like the sites of the web. PageRank settles slowly."""
    source = random.integers(nodes, size=edges)
    near = source // 100 * 100 + (100 * random.random(edges) ** 2).astype(int)
    target = np.where(random.random(edges) < 0.02, random.integers(nodes, size=edges), near)
    return np.column_stack([source, target])


def write_edges(pairs: np.ndarray, path: Path) -> None:
    """Without gaps in the ids, for which igraph would make nodes."""
    used = np.bincount(pairs.ravel()) > 0
    pairs = (np.cumsum(used) - 1)[pairs]
    with path.open("w") as file:
        for block in np.array_split(pairs, 100):
            file.write("%d\t%d\n" * len(block) % tuple(block.ravel().tolist()))


def rank_in_igraph(path: Path) -> tuple[np.ndarray, float, float]:
    start = time.perf_counter()
    graph = igraph.Graph.Read_Edgelist(str(path))
    read = time.perf_counter()
    scores = graph.pagerank()
    ranked = time.perf_counter()
    order = np.argsort(-np.array(scores)).tolist()
    path.with_name("igraph.csv").write_text("".join(f"{i},{scores[i]:.10g}\n" for i in order))
    return np.array(scores), ranked - read, time.perf_counter() - start


def rank_in_kith(program: Path, path: Path) -> tuple[np.ndarray, float, float]:
    out = path.with_name("out")
    start = time.perf_counter()
    seconds = run_kith(program, "rank", path, output=out)["seconds"]
    whole = time.perf_counter() - start
    ranks = np.loadtxt(out / "ranks.csv", delimiter=",", skiprows=1)
    return ranks[np.argsort(ranks[:, 0]), 1], seconds["ranking"], whole


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--edges", type=int, default=10_000_000)
    parser.add_argument("--graphs", nargs="+", default=["skewed", "clustered"])
    args = parser.parse_args()

    versus = ("kith", "ratio")
    print_heading("graph", "PageRank: igraph", *versus, "whole: igraph", *versus, "summed gap")
    for name in args.graphs:
        make = {"skewed": skewed, "clustered": clustered}[name]
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "edges.tsv")
            write_edges(make(np.random.default_rng(0), args.edges // 10, args.edges), path)
            ours, *our_times = rank_in_kith(args.program, path)
            theirs, *their_times = rank_in_igraph(path)
        pairs = zip(our_times, their_times, strict=True)
        times = [f"{b:.2f} s | {a:.2f} s | {b / a:.1f}x" for a, b in pairs]
        print_row(name, *times, f"{np.abs(ours - theirs).sum():.0e}")


if __name__ == "__main__":
    main()
