#!/usr/bin/env python3
"""Writes tests/fixtures/parity: each reference model's logits and gradients for fixed weights."""

import json
import warnings
from pathlib import Path

import torch
from graph import Graph
from models import MODELS, Network, NodeFormer, Settings
from torch import Tensor

FOLDER = Path(__file__).resolve().parents[2] / "tests" / "fixtures" / "parity"
ROWS, FEATURES, CLASSES, HIDDEN, HEADS = 9, 5, 3, 16, 2
# Row 1 is a hub, 1-5-2-7-4 is a path that ends in a training row, and row 6 is isolated.
EDGES = [[0, 1], [1, 3], [1, 5], [1, 8], [0, 3], [2, 5], [2, 7], [4, 7]]
TRAIN, LABELS = [4, 6, 8], [2, 0, 1]


def rounded(values: Tensor) -> Tensor:
    return values.double().round(decimals=2)


def listed(values: Tensor) -> list[list[float]]:
    return [[float(f"{value:.7g}") for value in row] for row in values.tolist()]


class RecordedNodeFormer(NodeFormer):
    """Draws each layer's noise once, so that the fixture can carry it."""

    def __init__(self, features: Tensor, graph: Graph, train: Tensor, settings: Settings) -> None:
        self.noise: dict[str, Tensor] = {}
        super().__init__(features, graph, train, settings)

    def draw_directions(self, name: str) -> Tensor:
        return self.noise.setdefault(f"{name}.directions", rounded(super().draw_directions(name)))

    def draw_gumbel(self, name: str) -> Tensor:
        drawn = rounded(super().draw_gumbel(name)).transpose(0, 1).flatten(1)
        return self.noise.setdefault(f"{name}.gumbel", drawn).view(ROWS, HEADS, -1).transpose(0, 1)


def randomise(model: Network) -> None:
    """Moves every parameter far enough from its usual start that each term matters."""
    for name, parameter in model.parameters.items():
        values = (2 * torch.rand_like(parameter) - 1) / 2
        if name.endswith("norm"):
            values[0] += 1
        parameter.data = rounded(values)


def fixture(name: str) -> dict[str, object]:
    torch.manual_seed(0)
    layers = 3 if name in ("mlp", "gcn", "gat") else 2
    settings = Settings(CLASSES, HIDDEN, HEADS, layers, dropout=0, dtype=torch.float64)
    features = rounded(torch.randn(ROWS, FEATURES))
    graph = Graph(torch.tensor(EDGES).T, ROWS, settings.dtype)
    kind = RecordedNodeFormer if name == "nodeformer" else MODELS[name]
    model = kind(features, graph, torch.tensor(TRAIN), settings)
    model.evaluate()  # makes the parameters
    randomise(model)
    loss, train_logits = model.learn(torch.tensor(LABELS))
    gradients = torch.autograd.grad(loss, list(model.parameters.values()))
    result = {
        "model": name,
        "hidden": HIDDEN,
        "heads": HEADS,
        "layers": layers,
        "classes": CLASSES,
        "features": listed(features),
        "edges": EDGES,
        "train": TRAIN,
        "labels": LABELS,
        "parameters": {key: listed(values) for key, values in model.parameters.items()},
        "gradients": dict(zip(model.parameters, map(listed, gradients), strict=True)),
        "loss": float(f"{loss.item():.7g}"),
        "train_logits": listed(train_logits),
        "logits": listed(model.evaluate()),
    }
    if isinstance(model, RecordedNodeFormer):
        result["noise"] = {key: listed(values) for key, values in model.noise.items()}
    return result


def main() -> None:
    warnings.simplefilter("ignore")
    FOLDER.mkdir(parents=True, exist_ok=True)
    for name in MODELS:
        text = json.dumps(fixture(name), separators=(",", ":"))
        (FOLDER / f"{name}.json").write_text(text + "\n")


if __name__ == "__main__":
    main()
