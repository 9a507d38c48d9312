#!/usr/bin/env python3
"""Writes tests/fixtures/parity/*.sparse.json, from PyTorch Geometric's own layers."""

import json
from collections.abc import Callable

import torch
import torch.nn.functional as functional
from torch import Tensor
from torch.func import functional_call
from torch_geometric.nn import GATConv, GCNConv, SGConv
from torch_geometric.utils import to_undirected

from fixtures import CLASSES, FOLDER, large_case, listed, rounded

FEATURES, DENSITY = 20, 0.15


class Layers:
    """Runs the library's layers on parameters that have kith's names and layout."""

    def __init__(self, edges: Tensor) -> None:
        self.edges = edges
        self.parameters: dict[str, Tensor] = {}

    def new(self, name: str, rows: int, columns: int, span: float = 1) -> Tensor:
        self.parameters[name] = rounded(span * (torch.rand(rows, columns) - 0.5)).requires_grad_()
        return self.parameters[name]

    def convolve(self, name: str, x: Tensor, width: int) -> Tensor:
        values = {"lin.weight": self.new(name, x.shape[1], width).T}
        return functional_call(GCNConv(x.shape[1], width, bias=False), values, (x, self.edges))

    def attend(self, name: str, x: Tensor, heads: int, width: int) -> Tensor:
        """The vectors are large, so that few scores lie near the kink of LeakyReLU."""
        vectors = self.new(f"{name}.vectors", 2, heads * width, 8).view(2, 1, heads, width)
        values = {
            "lin.weight": self.new(f"{name}.weights", x.shape[1], heads * width).T,
            "att_dst": vectors[0],
            "att_src": vectors[1],
            "bias": self.new(f"{name}.bias", 1, heads * width)[0],
        }
        return functional_call(GATConv(x.shape[1], width, heads), values, (x, self.edges))

    def gcn(self, x: Tensor) -> Tensor:
        return self.convolve("layer2", self.convolve("layer1", x, 16).relu(), CLASSES)

    def gat(self, x: Tensor) -> Tensor:
        hidden = functional.elu(self.attend("layer1", x, 8, 8))
        return self.attend("output", hidden, 8, CLASSES).view(-1, 8, CLASSES).mean(1)

    def sgc(self, x: Tensor) -> Tensor:
        values = {
            "lin.weight": self.new("output", FEATURES, CLASSES).T,
            "lin.bias": self.new("output.bias", 1, CLASSES)[0],
        }
        return functional_call(SGConv(FEATURES, CLASSES, K=2), values, (x, self.edges))


def fixture(name: str, network: Callable[[Layers, Tensor], Tensor]) -> dict[str, object]:
    torch.manual_seed(0)
    case = large_case()
    present = torch.rand(case.rows, FEATURES) < DENSITY
    features = rounded(torch.where(present, torch.randn(case.rows, FEATURES), 0))
    layers = Layers(to_undirected(torch.tensor(case.edges).T))
    logits = network(layers, features)
    loss = functional.cross_entropy(logits[case.train], torch.tensor(case.labels))
    gradients = torch.autograd.grad(loss, list(layers.parameters.values()))
    return {
        "model": name,
        "sparse": True,
        "classes": CLASSES,
        "features": [[value or 0 for value in row] for row in listed(features)],
        "edges": case.edges,
        "train": case.train,
        "labels": case.labels,
        "parameters": {key: listed(values) for key, values in layers.parameters.items()},
        "gradients": dict(zip(layers.parameters, map(listed, gradients), strict=True)),
        "loss": float(f"{loss.item():.7g}"),
        "train_logits": listed(logits[case.train]),
        "logits": listed(logits),
    }


def main() -> None:
    for name, network in (("gcn", Layers.gcn), ("gat", Layers.gat), ("sgc", Layers.sgc)):
        text = json.dumps(fixture(name, network), separators=(",", ":"))
        (FOLDER / f"{name}.sparse.json").write_text(text + "\n")


if __name__ == "__main__":
    main()
