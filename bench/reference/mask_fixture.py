#!/usr/bin/env python3
"""Writes tests/fixtures/masks.json: PyTorch Geometric's GNNExplainer on a small GCN.

The masks start where kith's do, since a hundred steps do not forget the start.
"""

import json
import math
import warnings

import torch
from torch import Tensor, nn
from torch_geometric.explain import Explainer, GNNExplainer
from torch_geometric.nn import GCNConv
from torch_geometric.utils import to_undirected

from fixtures import FOLDER, listed, rounded

ROWS, FEATURES, HIDDEN, CLASSES, SEED = 12, 6, 64, 3, 5
EDGES = [[0, 1], [0, 2], [0, 3], [1, 2], [1, 4], [3, 5], [5, 6], [6, 7], [4, 8], [9, 10]]
PATIENTS = [0, 6, 11]


def derive(key: int, number: int) -> int:
    """kith_derive."""
    word = 2**64
    bits = (key * 0xD1342543DE82EF95 + (number + 1) * 0x9E3779B97F4A7C15) % word
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % word
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % word
    return bits ^ bits >> 31


def normal(key: int) -> float:
    """The first draw of kith_normal."""
    radius, angle = (((derive(key, i) >> 12) + 0.5) / 2**52 for i in (0, 1))
    return math.sqrt(-2 * math.log(radius)) * math.cos(2 * math.pi * angle)


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.first, self.second = GCNConv(FEATURES, HIDDEN), GCNConv(HIDDEN, CLASSES)
        self.norm = nn.BatchNorm1d(HIDDEN)

    def forward(self, x: Tensor, edge_index: Tensor) -> Tensor:
        return self.second(self.norm(self.first(x, edge_index)).relu(), edge_index)


class Seeded(GNNExplainer):
    def _initialize_masks(self, x: Tensor, edge_index: Tensor) -> None:
        links = [
            math.sqrt(2 / ROWS) * normal(derive(derive(SEED, reader + 1), source + 1))
            for source, reader in edge_index.T.tolist()
        ]
        self.node_mask = nn.Parameter(torch.zeros(1, FEATURES))
        self.edge_mask = nn.Parameter(torch.tensor(links))


def affine(layer: GCNConv) -> Tensor:
    return torch.cat([layer.lin.weight.T, layer.bias[None]])


def main() -> None:
    warnings.simplefilter("ignore")
    torch.manual_seed(0)
    torch.set_default_dtype(torch.float64)
    network = Network().eval()
    for parameter in network.parameters():
        parameter.data = rounded(torch.rand_like(parameter) - 0.5)
    network.norm.weight.data += 1
    x, edges = rounded(torch.randn(ROWS, FEATURES)), to_undirected(torch.tensor(EDGES).T)
    explainer = Explainer(
        network,
        Seeded(epochs=100),
        explanation_type="model",
        node_mask_type="common_attributes",
        edge_mask_type="object",
        model_config={
            "mode": "multiclass_classification",
            "task_level": "node",
            "return_type": "raw",
        },
    )
    results = [explainer(x, edges, index=patient) for patient in PATIENTS]
    parameters = {
        "layer1": affine(network.first),
        "layer1.norm": torch.stack([network.norm.weight, network.norm.bias]),
        "layer1.running": torch.stack([torch.ones(HIDDEN), torch.zeros(HIDDEN)]),
        "output": affine(network.second),
    }
    fixture = {
        "model": "gcn",
        "hidden": HIDDEN,
        "heads": 4,
        "layers": 2,
        "classes": CLASSES,
        "seed": SEED,
        "features": listed(x),
        "edges": EDGES,
        "parameters": {name: listed(values) for name, values in parameters.items()},
        "patients": PATIENTS,
        "feature_masks": [listed(result.node_mask)[0] for result in results],
        # For each patient: source, reader and mask, of the links that matter.
        "link_masks": [
            listed(torch.cat([edges, result.edge_mask[None]]).T[result.edge_mask > 0])
            for result in results
        ],
    }
    (FOLDER.parent / "masks.json").write_text(json.dumps(fixture, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
