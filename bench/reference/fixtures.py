#!/usr/bin/env python3
"""Writes tests/fixtures/parity: each reference model's logits and gradients for fixed weights.

Name some models to write only theirs.
"""

import json
import random
import sys
import warnings
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from torch import Tensor

from graph import Graph
from models import MODELS, Network, NodeFormer, Settings
from tutorial import TUTORIAL, DisenGCN, LanczosNet, Tutorial

FOLDER = Path(__file__).resolve().parents[2] / "tests" / "fixtures" / "parity"
FEATURES, CLASSES, HIDDEN = 5, 3, 16


@dataclass
class Case:
    rows: int
    heads: int
    edges: list[list[int]]
    train: list[int]
    labels: list[int]
    sparse: bool = False


def small_case() -> Case:
    """Few enough rows for DIFFormer's pairwise term to show in the logits.

    Row 1 is a hub, 1-5-2-7-4 is a path that ends in a training row, and row 6 is isolated.
    """
    edges = [[0, 1], [1, 3], [1, 5], [1, 8], [0, 3], [2, 5], [2, 7], [4, 7]]
    return Case(9, 2, edges, [4, 6, 8], [2, 0, 1])


def large_case() -> Case:
    """Several of kith's blocks of rows, and a graph so sparse that each layer needs fewer."""
    rows, draw = 400, random.Random(0)
    edges = sorted({tuple(sorted(draw.sample(range(rows), 2))) for _ in range(rows)})
    train = draw.sample(range(rows), 100)
    return Case(rows, 4, list(map(list, edges)), train, [draw.randrange(CLASSES) for _ in train])


def rounded(values: Tensor) -> Tensor:
    return values.double().round(decimals=2)


def listed(values: Tensor) -> list[list[float]]:
    return [[float(f"{value:.7g}") for value in row] for row in values.tolist()]


class RecordedNodeFormer(NodeFormer):
    """Keeps the noise of training in the order drawn, so that the fixture can carry it."""

    def __init__(self, features: Tensor, graph: Graph, train: Tensor, settings: Settings) -> None:
        self.noise: list[Tensor] = []
        super().__init__(features, graph, train, settings)
        self.noise.clear()

    def draw_normals(self, name: str) -> Tensor:
        self.noise.append(rounded(super().draw_normals(name)))
        return self.noise[-1]

    def draw_exponentials(self, name: str) -> Tensor:
        self.noise.append(rounded(super().draw_exponentials(name) + 0.01))
        return self.noise[-1]


def record_noise(model: Tutorial) -> list[Tensor]:
    """The list that its noise goes to, in the order drawn."""
    noise: list[Tensor] = []

    def normals(like: Tensor) -> Tensor:
        noise.append(rounded(torch.randn_like(like)))
        return noise[-1]

    def uniforms(count: int) -> Tensor:
        """Midway between the draws at which a shuffle would choose otherwise."""
        choices = torch.arange(1, count + 1).double()[None]
        noise.append(((torch.rand(count) * choices).floor() + 0.5) / choices)
        return noise[-1]

    vars(model).update(draw_normals=normals, draw_uniforms=uniforms)
    return noise


def randomise(model: Network) -> None:
    """Moves every parameter far enough from its usual start that each term matters."""
    for name, parameter in model.parameters.items():
        values = (2 * torch.rand_like(parameter) - 1) / 2
        if name.endswith("norm"):
            values[0] += 1
        if isinstance(model, NodeFormer) and name.endswith(("query", "key")):
            values *= 0.7  # or nearly all its features would lie on their floor
        parameter.data = rounded(values)
        if isinstance(model, DisenGCN) and name == "input.bias":
            parameter.data += 5e-5  # or some sums of rounded numbers would lie on ReLU's kink


def fixture(name: str, case: Case) -> dict[str, object]:
    torch.manual_seed(0)
    layers = 3 if name in ("mlp", "gcn", "gat") else 2
    # DisenGCN's own widths. Narrower channels are often so short that their direction jumps.
    hidden = 256 // case.heads if name == "disengcn" else HIDDEN
    settings = Settings(CLASSES, hidden, case.heads, layers, dropout=0, dtype=torch.float64)
    features = rounded(torch.randn(case.rows, FEATURES))
    if case.sparse:
        features *= torch.rand_like(features) < 0.6
    graph = Graph(torch.tensor(case.edges).T, case.rows, settings.dtype)
    kind = RecordedNodeFormer if name == "nodeformer" else (MODELS | TUTORIAL)[name]
    model = kind(features, graph, torch.tensor(case.train), settings)
    noise = []
    if isinstance(model, Tutorial):
        noise, model.sparse = record_noise(model), case.sparse
    if isinstance(model, LanczosNet):
        model.start = rounded(torch.randn(1, case.rows))
    model.evaluate()  # makes the parameters
    randomise(model)
    loss, train_logits = model.learn(torch.tensor(case.labels))
    gradients = torch.autograd.grad(loss, list(model.parameters.values()))
    result = {
        "model": name,
        "hidden": hidden,
        "heads": case.heads,
        "layers": layers,
        "classes": CLASSES,
        "features": listed(features),
        "edges": case.edges,
        "train": case.train,
        "labels": case.labels,
        "parameters": {key: listed(values) for key, values in model.parameters.items()},
        "gradients": dict(zip(model.parameters, map(listed, gradients), strict=True)),
        "loss": float(f"{loss.item():.7g}"),
        "train_logits": listed(train_logits),
        "logits": listed(model.evaluate()),
    }
    if case.sparse:
        result["sparse"] = True
    if noise:
        result["noise"] = [listed(values) for values in noise]
    if isinstance(model, LanczosNet):
        result["states"] = {"lanczos.start": listed(model.start)}
    if isinstance(model, RecordedNodeFormer):
        result["noise"] = [listed(values) for values in model.noise]
        result["states"] = {f"{key}.directions": listed(v) for key, v in model.stored.items()}
    return result


def main() -> None:
    warnings.simplefilter("ignore")
    FOLDER.mkdir(parents=True, exist_ok=True)
    large: tuple[str, ...] = ("gcn", "gat", "grand++", "difformer-attn", "difformer-a")
    large += ("adalnet", "dgi", "disengcn")
    small = [*MODELS, *TUTORIAL]
    sparse = ("fastgcn", "gin", "lnet", "disengcn")  # which take another path for such features
    for suffix, case, names in (
        ("", small_case(), small),
        (".large", large_case(), large),
        (".sparse", replace(small_case(), sparse=True), sparse),
    ):
        for name in filter(lambda name: name in (sys.argv[1:] or names), names):
            text = json.dumps(fixture(name, case), separators=(",", ":"))
            (FOLDER / f"{name}{suffix}.json").write_text(text + "\n")


if __name__ == "__main__":
    main()
