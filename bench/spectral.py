#!/usr/bin/env python3
"""AROPE beside SciPy's eigsh, and the embedding `auto` beside DeepWalk.

Needs SciPy. DATA holds a folder for each graph, with edges.tsv or edges.tsv.gz, and labels.tsv or
nodes.csv if it has labels: docs/embeddings.md says where to get them.

eigsh gets every advantage: single precision, a loose tolerance, and exactly the number of pairs
that turns out to be needed. The authors' code asks it for 2d + 10, in double precision.
"""

import gzip
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse
from common import cpu_seconds, new_parser, print_heading, print_row, run_kith
from scipy.sparse.linalg import eigsh

DIMENSIONS = 128
WEIGHTS = [1, 0.1, 0.01]


def read_adjacency(path: Path) -> Any:
    text = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    ids, ends = np.unique(text.split(), return_inverse=True)
    pairs = (np.ones(len(ends) // 2), (ends[::2], ends[1::2]))
    half = scipy.sparse.csr_array(pairs, shape=(len(ids), len(ids)))
    return (half + half.T > 0).astype(np.float64)


def run_embed(program: Path, *arguments: object) -> dict[str, Any]:
    """The summary, with the processor time of the whole run under "processor"."""
    before = cpu_seconds()
    with tempfile.TemporaryDirectory() as out:
        summary = run_kith(program, "embed", *arguments, "--no-report", output=out)
    return {**summary, "processor": cpu_seconds() - before}


def run_eigsh(matrix: Any, count: int, tolerance: float, processor: bool) -> tuple[Any, float]:
    clock = cpu_seconds if processor else time.perf_counter
    start = clock()
    values = eigsh(matrix, count, tol=tolerance)[0]
    return values[np.argsort(-abs(values))], clock() - start


def compare_arope(program: Path, edges: Path, processor: bool) -> None:
    summary = run_embed(program, edges, "--method", "arope")
    own = summary["processor"] if processor else summary["seconds"]["embedding"]
    matrix = read_adjacency(edges)
    exact, authors = run_eigsh(matrix, 2 * DIMENSIONS + 10, 0, processor)
    proximities = abs(sum(w * exact ** (i + 1) for i, w in enumerate(WEIGHTS)))
    kept = np.argsort(-proximities)[:DIMENSIONS]
    least = run_eigsh(matrix.astype(np.float32), int(kept.max()) + 1, 2e-5, processor)[1]
    gap = abs(np.sort(summary["eigenvalues"]) / np.sort(exact[kept]) - 1).max()
    peers = [f"{seconds:.2f} | {seconds / own:.1f}x" for seconds in (authors, least)]
    print_row(edges.parent.name, f"{own:.2f}", *peers, f"{gap:.0e}")


def compare_auto(program: Path, edges: Path, processor: bool) -> None:
    labels = next(edges.parent.glob("labels.tsv"), edges.with_name("nodes.csv"))
    for method in ["auto", "deepwalk"]:
        summary = run_embed(program, edges, "--method", method, "--labels", labels)
        seconds = summary["processor"] if processor else summary["seconds"]["embedding"]
        micro, macro = (100 * summary["metrics"][f"{kind}_f1"] for kind in ["micro", "macro"])
        print_row(edges.parent.name, method, f"{seconds:.2f}", f"{micro:.1f}", f"{macro:.1f}")


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--arope", nargs="*", default=["blogcatalog", "bio/ctd_dda", "pubmed"])
    parser.add_argument("--auto", nargs="*", default=["blogcatalog"])
    parser.add_argument(
        "--processor", action="store_true", help="processor time (kith's whole run), not the clock"
    )
    args = parser.parse_args()

    peers = ("eigsh as the authors call it", "ratio", "eigsh at its best", "ratio")
    print_heading("graph", "AROPE (s)", *peers, "largest relative gap")
    for name in args.arope:
        compare_arope(args.program, next((args.data / name).glob("edges.tsv*")), args.processor)
    print()
    print_heading("graph", "method", "seconds", "Micro-F1", "Macro-F1", texts=2)
    for name in args.auto:
        compare_auto(args.program, next((args.data / name).glob("edges.tsv*")), args.processor)


if __name__ == "__main__":
    main()
