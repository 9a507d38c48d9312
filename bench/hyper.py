#!/usr/bin/env python3
"""Hyperedge prediction on the four sets of Tu et al. (2018), as Markdown tables.

    bench/hyper.py table --data GRAPHS [--keep DIR]    every method's AUC, beside the published one
    bench/hyper.py speed --data GRAPHS [--threads 2]   dhne beside PyTorch, tensor beside SciPy

GRAPHS/hyper/SET holds train.tsv and test.tsv, gzipped or not: the arrays of
github.com/tadpole/DHNE, with a header and a tuple on each line. With --keep, runs that are already
in DIR are not repeated.
"""

import argparse
import tempfile
from pathlib import Path
from typing import Any

from common import new_parser, print_heading, print_row, run_kith, summary_in

SETS = ["gps", "movielens", "drug", "wordnet"]
OPTIONS = {"deepwalk": ["--negatives", "0"]}  # its paper's hierarchical softmax

# A row's method, its place among that run's figures, and the published AUCs.
ROWS: dict[str, tuple[str, str, list[float]]] = {
    "auto": ("auto", "auto", []),
    "DHNE": ("dhne", "dhne", [0.9166, 0.8676, 0.9254, 0.8268]),
    "DeepWalk, mean": ("deepwalk", "deepwalk", [0.6593, 0.7151, 0.5822, 0.5952]),
    "LINE, mean": ("line", "line", [0.7795, 0.7170, 0.7057, 0.6819]),
    "node2vec, mean": ("node2vec", "node2vec", [0.5835, 0.8211, 0.6573, 0.8003]),
    "SHE, mean": ("she", "she", [0.8687, 0.7459, 0.5899, 0.5426]),
    "DeepWalk, min": ("deepwalk", "min scoring", [0.5715, 0.6307, 0.5493, 0.5542]),
    "LINE, min": ("line", "min scoring", [0.7219, 0.6265, 0.7651, 0.6225]),
    "node2vec, min": ("node2vec", "min scoring", [0.5869, 0.7675, 0.6546, 0.7985]),
    "SHE, min": ("she", "min scoring", [0.8078, 0.8012, 0.6508, 0.5507]),
    "tensor": ("tensor", "tensor", [0.8646, 0.7201, 0.6470, 0.6516]),
    "HEBE": ("hebe", "hebe", [0.8355, 0.7740, 0.8191, 0.6364]),
    "degrees alone": ("auto", "degree", []),
}


def part(args: argparse.Namespace, name: str, which: str) -> Path:
    return next((args.data / "hyper" / name).glob(f"{which}.tsv*"))


def run_links(args: argparse.Namespace, name: str, method: str, out: Path, *more: str) -> Any:
    if (out / "summary.json").exists():
        return summary_in(out)
    files = [part(args, name, "train"), "--test", part(args, name, "test")]
    options = ["--hyper", "--method", method, "--top", 0, "--no-report", "--threads", args.threads]
    return run_kith(args.program, "links", *files, *options, *more, output=out)


def learning_seconds(
    args: argparse.Namespace, name: str, method: str, out: Path, *more: str
) -> float:
    options = ["--hyper", "--method", method, "--no-report", "--threads", args.threads, *more]
    summary = run_kith(args.program, "embed", part(args, name, "train"), *options, output=out)
    return float(summary["seconds"]["graph"] + summary["seconds"]["embedding"])


def unseen_auc(summary: Any, row: str) -> float:
    return summary["baselines"].get(row, summary["metrics"])["auc"]


def print_table(args: argparse.Namespace, folder: Path) -> None:
    print_heading("AUC (published)", *SETS, "drug, unseen only")
    for title, (method, row, published) in ROWS.items():
        runs = [
            run_links(args, name, method, folder / f"{name}-{method}", *OPTIONS.get(method, []))
            for name in SETS
        ]
        aucs = [run.get("all_test_rows_auc", {}).get(row, unseen_auc(run, row)) for run in runs]
        cells = [f"{auc:.4f}" for auc in aucs]
        if published:
            cells = [f"{a} ({b:.4f})" for a, b in zip(cells, published, strict=True)]
        unseen = unseen_auc(runs[SETS.index("drug")], row)
        print_row(title, *cells, f"{unseen:.4f}")


def print_speed(args: argparse.Namespace, folder: Path) -> None:
    import hyper_peers  # only this mode needs PyTorch and SciPy

    print_heading("method", "set", "peer", "kith", "ratio", "AUC: peer", "kith", texts=2)
    for name in args.sets:
        data = hyper_peers.load(part(args, name, "train"), part(args, name, "test"))
        for method, peer, more in [
            ("dhne", hyper_peers.dhne_epoch, ["--epochs", "1"]),
            ("tensor", hyper_peers.decompose, ["--dim", "64", "--epochs", str(hyper_peers.SWEEPS)]),
        ]:
            ours = run_links(args, name, method, folder / f"{name}-{method}-speed", *more)
            own = learning_seconds(args, name, method, folder / "vectors", *more)
            seconds, auc = peer(data, args.threads, args.seconds)
            times = f"{seconds:.2f} s | {own:.2f} s | {seconds / own:.1f}x"
            aucs = f"{'-' if auc is None else f'{auc:.3f}'} | {unseen_auc(ours, method):.3f}"
            print_row(method, name, times, aucs)


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("mode", choices=["table", "speed"], nargs="?", default="speed")
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--sets", nargs="+", default=SETS[1:], help="for speed")
    parser.add_argument("--seconds", type=float, default=15, help="then a peer is scaled up")
    parser.add_argument("--threads", type=int, default=2)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        {"table": print_table, "speed": print_speed}[args.mode](args, args.keep or Path(scratch))


if __name__ == "__main__":
    main()
