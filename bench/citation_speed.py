#!/usr/bin/env python3
"""Training time on Cora, Citeseer and Pubmed beside PyTorch Geometric, as a Markdown table.

    bench/citation_speed.py --data GRAPHS [--models gcn,gat,sgc] [--threads 2]

GRAPHS is as for bench/citation.py. GCN and GAT run 200 epochs, each with a validation pass, and SGC
runs 100 without. Both sides' times include their set-up and scoring every node, but no reading.
PyTorch Geometric runs twice: as in its examples, and tuned, with sparse features and a sparse
adjacency matrix or, for SGC, on the training rows alone. It is timed over as many epochs as fit in
--seconds, and scaled up. Exits with 1 if kith misses its floor against the examples' form.
"""

import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import scipy.io
import torch
import torch.nn.functional as functional
from citation import GRAPHS, features_file, run_on_graph
from common import new_parser, print_heading, print_row, read_rows
from torch import Tensor
from torch_geometric.nn import GATConv, GCNConv, SGConv
from torch_geometric.nn.conv.gcn_conv import gcn_norm
from torch_geometric.utils import to_torch_csr_tensor, to_undirected

EPOCHS = {"gcn": 200, "gat": 200, "sgc": 100}
FLOORS = {"gcn": 10, "gat": 10, "sgc": 5}


@dataclass
class Data:
    features: Tensor
    edges: Tensor
    labels: Tensor
    train: Tensor
    val: Tensor

    @property
    def shape(self) -> tuple[int, int]:
        return self.features.shape[1], int(self.labels.max()) + 1


def load(folder: Path) -> Data:
    nodes = read_rows(folder / "nodes.csv")
    features = torch.tensor(scipy.io.mmread(features_file(folder)).toarray(), dtype=torch.float32)
    edges = torch.tensor(np.loadtxt(folder / "edges.tsv", dtype=np.int64)).T
    train, val = (
        torch.tensor([i for i, node in enumerate(nodes) if node["split"] == part])
        for part in ("train", "val")
    )
    labels = torch.tensor([int(node["label"] or 0) for node in nodes])
    return Data(functional.normalize(features, p=1), to_undirected(edges), labels, train, val)


class TwoLayers(torch.nn.Module):
    def __init__(self, model: str, data: Data, tuned: bool) -> None:
        super().__init__()
        inputs, classes = data.shape
        self.features = data.features.to_sparse_csr() if tuned else data.features
        self.edges = data.edges
        if model == "gcn":
            self.dropout, self.activation = 0.5, functional.relu
            self.first = GCNConv(inputs, 16, cached=True, normalize=not tuned)
            self.second = GCNConv(16, classes, cached=True, normalize=not tuned)
            if tuned:
                rows = len(data.labels)
                self.edges = to_torch_csr_tensor(*gcn_norm(data.edges, None, rows), rows)
        else:
            self.dropout, self.activation = 0.6, functional.elu
            self.first = GATConv(inputs, 8, heads=8, dropout=0.6)
            self.second = GATConv(64, classes, heads=8, concat=False, dropout=0.6)

    def drop(self, x: Tensor) -> Tensor:
        if not x.is_sparse_csr:
            return functional.dropout(x, self.dropout, self.training)
        values = self.drop(x.values())
        return torch.sparse_csr_tensor(x.crow_indices(), x.col_indices(), values, x.shape)

    def forward(self) -> Tensor:
        hidden = self.activation(self.first(self.drop(self.features), self.edges))
        return self.second(self.drop(hidden), self.edges)


def stepper(
    network: torch.nn.Module, logits: Callable[[], Tensor], data: Data
) -> Callable[[], None]:
    optimiser = torch.optim.Adam(network.parameters(), lr=0.01, weight_decay=5e-4)

    def step() -> None:
        network.train()
        optimiser.zero_grad()
        functional.cross_entropy(logits(), data.labels[data.train]).backward()
        optimiser.step()

    return step


def start_two_layers(model: str, data: Data, tuned: bool) -> Callable[[], None]:
    network = TwoLayers(model, data, tuned)
    step = stepper(network, lambda: network()[data.train], data)

    def epoch() -> None:
        step()
        with torch.no_grad():
            functional.cross_entropy(network.eval()()[data.val], data.labels[data.val]).item()

    return epoch


def start_sgc(data: Data, tuned: bool) -> Callable[[], None]:
    layer = SGConv(*data.shape, K=2, cached=True)
    if not tuned:
        return stepper(layer, lambda: layer(data.features, data.edges)[data.train], data)
    rows = len(data.labels)
    adjacency = to_torch_csr_tensor(*gcn_norm(data.edges, None, rows), rows)
    smoothed = (adjacency @ (adjacency @ data.features))[data.train]
    return stepper(layer, lambda: layer.lin(smoothed), data)


def time_peer(model: str, data: Data, tuned: bool, seconds: float) -> float:
    start = time.perf_counter()
    epoch = start_sgc(data, tuned) if model == "sgc" else start_two_layers(model, data, tuned)
    epoch()
    first = time.perf_counter()
    later: list[float] = []
    while len(later) < 2 or (len(later) < EPOCHS[model] and sum(later) < seconds):
        before = time.perf_counter()
        epoch()
        later.append(time.perf_counter() - before)
    return first - start + (EPOCHS[model] - 1) * float(np.median(later))


def time_kith(program: Path, model: str, folder: Path, threads: int) -> float:
    with tempfile.TemporaryDirectory() as output:
        options = ("--model", model, "--epochs", EPOCHS[model], "--threads", threads)
        summary = run_on_graph(program, "fit", folder, *options, "--no-report", output=output)
    return float(summary["seconds"]["training"])


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--models", default=",".join(EPOCHS))
    parser.add_argument("--graphs", default=",".join(GRAPHS))
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    parser.add_argument("--seconds", type=float, default=1.5)
    parser.add_argument("--rounds", type=int, default=2)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    torch.set_num_threads(args.threads)
    torch.set_flush_denormal(True)

    print_heading(
        "graph", "model", "kith s", "PyG s", "ratio", "floor", "tuned PyG s", "ratio", texts=2
    )
    missed = False
    for graph in args.graphs.split(","):
        data = load(args.data / graph)
        for model in args.models.split(","):
            rounds = [
                [time_kith(args.program, model, args.data / graph, args.threads)]
                + [time_peer(model, data, tuned, args.seconds) for tuned in (False, True)]
                for _ in range(args.rounds)
            ]
            ours, usual, tuned = np.min(rounds, axis=0)
            missed |= bool(usual / ours < FLOORS[model])
            cells = [f"{ours:.3f}", f"{usual:.2f}", f"{usual / ours:.1f}", FLOORS[model]]
            print_row(
                graph.capitalize(), f"`{model}`", *cells, f"{tuned:.2f}", f"{tuned / ours:.1f}"
            )
    sys.exit(missed)


if __name__ == "__main__":
    main()
