"""kith's neural models in plain PyTorch, written from their equations without kith's rewrites.

Parameters have kith's names and shapes: an affine map keeps its bias as its last row, a norm is
a scale row and a shift row, and heads lie side by side in the columns.
"""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from graph import Graph


@dataclass(frozen=True)
class Settings:
    classes: int = 2
    hidden: int = 64
    heads: int = 4
    layers: int = 2
    dropout: float = 0.5
    dtype: torch.dtype = torch.float32


class Network:
    """A model of one cohort. Each parameter is made when a pass first asks for it."""

    def __init__(self, features: Tensor, graph: Graph, train: Tensor, settings: Settings) -> None:
        self.features, self.graph, self.train, self.settings = features, graph, train, settings
        self.parameters: dict[str, Tensor] = {}
        self.statistics: dict[str, tuple[Tensor, Tensor]] = {}
        self.training = False
        self.penalty: Tensor | float = 0.0  # what the last training pass adds to the loss

    def logits(self) -> Tensor:
        raise NotImplementedError

    def learn(self, labels: Tensor) -> tuple[Tensor, Tensor]:
        """A training pass: the loss, and the logits of the training rows."""
        self.training, self.penalty = True, 0.0
        logits = self.logits()[self.train]
        return functional.cross_entropy(logits, labels) + self.penalty, logits

    def evaluate(self) -> Tensor:
        self.training = False
        with torch.no_grad():
            return self.logits()

    def parameter(self, name: str, rows: int, columns: int) -> Tensor:
        if name not in self.parameters:
            values = torch.empty(rows, columns, dtype=self.settings.dtype)
            if name.endswith("norm"):
                values[0], values[1] = 1, 0
            else:
                values.uniform_(-(rows**-0.5), rows**-0.5)
            self.parameters[name] = nn.Parameter(values)
        return self.parameters[name]

    def affine(self, name: str, z: Tensor, outputs: int) -> Tensor:
        weights = self.parameter(name, z.shape[1] + 1, outputs)
        return torch.addmm(weights[-1], z, weights[:-1])

    def output(self, z: Tensor) -> Tensor:
        return self.affine("output", z, self.settings.classes)

    def drop(self, z: Tensor) -> Tensor:
        return functional.dropout(z, self.settings.dropout, self.training)

    def layer_norm(self, name: str, z: Tensor) -> Tensor:
        scale, shift = self.parameter(f"{name}.norm", 2, z.shape[1])
        return functional.layer_norm(z, z.shape[1:], scale, shift)

    def batch_norm(self, name: str, z: Tensor) -> Tensor:
        scale, shift = self.parameter(f"{name}.norm", 2, z.shape[1])
        start = z.new_zeros(z.shape[1]), z.new_ones(z.shape[1])
        mean, variance = self.statistics.setdefault(name, start)
        return functional.batch_norm(z, mean, variance, scale, shift, self.training)

    def layer_names(self) -> list[str]:
        return [f"layer{number + 1}" for number in range(self.settings.layers)]

    def projections(self, name: str, z: Tensor) -> list[Tensor]:
        """Queries, keys and values, each heads x rows x hidden."""
        heads, width = self.settings.heads, self.settings.hidden
        return [
            self.affine(f"{name}.{part}", z, heads * width).view(-1, heads, width).transpose(0, 1)
            for part in ("query", "key", "value")
        ]

    def attention(self, name: str, z: Tensor, heads: int, width: int) -> tuple[Tensor, Tensor]:
        """GAT's rows x heads x width projections, and its pairs x heads shares."""
        weights = self.parameter(f"{name}.weights", z.shape[1], heads * width)
        vectors = self.parameter(f"{name}.vectors", 2, heads * width).view(2, heads, width)
        projected = (z @ weights).view(-1, heads, width)
        receiving = (projected * vectors[0]).sum(-1).index_select(0, self.graph.receiver)
        sending = (projected * vectors[1]).sum(-1).index_select(0, self.graph.sender)
        return projected, self.graph.softmax(functional.leaky_relu(receiving + sending, 0.2))


class LogisticRegression(Network):
    def logits(self) -> Tensor:
        return self.output(self.features)


class DGC(LogisticRegression):
    """DGC-Euler, Wang et al. 2021."""

    TIME, STEPS = 5.15, 4

    def __init__(self, features: Tensor, graph: Graph, train: Tensor, settings: Settings) -> None:
        for _ in range(self.STEPS):
            features = torch.lerp(features, graph.spread(features), self.TIME / self.STEPS)
        super().__init__(features, graph, train, settings)


class MLP(Network):
    def logits(self) -> Tensor:
        z = self.features
        for name in self.layer_names()[:-1]:
            z = self.drop(self.batch_norm(name, self.affine(name, z, self.settings.hidden).relu()))
        return self.output(z)


class GCN(Network):
    """Kipf and Welling 2017."""

    def layer(self, name: str, z: Tensor, outputs: int) -> Tensor:
        weights = self.parameter(name, z.shape[1] + 1, outputs)
        return self.graph.spread(z @ weights[:-1]) + weights[-1]

    def logits(self) -> Tensor:
        z = self.features
        for name in self.layer_names()[:-1]:
            z = self.drop(self.batch_norm(name, self.layer(name, z, self.settings.hidden)).relu())
        return self.layer("output", z, self.settings.classes)


class GAT(Network):
    """Velickovic et al. 2018."""

    def layer(self, name: str, z: Tensor, heads: int, width: int) -> Tensor:
        projected, shares = self.attention(name, z, heads, width)
        gathered = self.graph.gather(self.drop(shares), projected).flatten(1)
        return gathered + self.parameter(f"{name}.bias", 1, heads * width)

    def logits(self) -> Tensor:
        z = self.drop(self.features)
        for name in self.layer_names()[:-1]:
            z = self.layer(name, z, self.settings.heads, self.settings.hidden)
            z = self.drop(functional.elu(self.batch_norm(name, z)))
        return self.layer("output", z, 1, self.settings.classes)


class GRAND(Network):
    """GRAND++, Thorpe et al. 2022, by Euler steps of unit length."""

    STEPS = 4

    def logits(self) -> Tensor:
        graph, heads, width = self.graph, self.settings.heads, self.settings.hidden
        start = self.affine("input", self.drop(self.features), width)
        queries = self.affine("query", start, width).index_select(0, graph.receiver)
        keys = self.affine("key", start, width).index_select(0, graph.sender)
        scores = (queries * keys).view(len(keys), heads, -1).sum(-1) / math.sqrt(width / heads)
        shares = graph.softmax(scores).mean(1)
        known = start[self.train]
        source = torch.zeros_like(start).index_copy(0, self.train, known - known.mean(0))
        rate = self.parameter("rate", 1, 1).sigmoid()
        z = start + source
        for _ in range(self.STEPS):
            z = z + rate * (graph.gather(shares, z) - z) + source
        return self.output(self.drop(z.relu()))


class NodeFormer(Network):
    """Wu et al. 2022."""

    FEATURES, SAMPLES, TEMPERATURE, FLOOR = 30, 10, 0.25, 1e-6

    def __init__(self, features: Tensor, graph: Graph, train: Tensor, settings: Settings) -> None:
        super().__init__(features, graph, train, settings)
        self.stored = {name: self.draw_normals(name) for name in self.layer_names()}

    def draw_normals(self, _name: str) -> Tensor:
        """Whole square blocks, with a row for each feature."""
        width = self.settings.hidden
        rows = math.ceil(self.FEATURES / width) * width
        return torch.randn(rows, width, dtype=self.settings.dtype)

    def draw_exponentials(self, _name: str) -> Tensor:
        """rows x (heads x SAMPLES)."""
        shape = self.graph.rows, self.settings.heads * self.SAMPLES
        return torch.empty(shape, dtype=self.settings.dtype).exponential_()

    def directions(self, normals: Tensor) -> Tensor:
        """Gram-Schmidt within each block. A row keeps its length, which is independent of it."""
        width = self.settings.hidden
        basis, triangle = torch.linalg.qr(normals.view(-1, width, width).mT)
        units: Tensor = basis.mT * triangle.diagonal(dim1=1, dim2=2).sign().unsqueeze(-1)
        lengths = normals.square().sum(1, keepdim=True).sqrt()
        return (units.flatten(0, 1) * lengths)[: self.FEATURES]

    def feature_map(self, x: Tensor, directions: Tensor, shift_over: tuple[int, ...]) -> Tensor:
        x = x / (math.sqrt(self.TEMPERATURE) * self.settings.hidden**0.25)
        along = x @ directions.T
        offset = x.square().sum(-1, keepdim=True) / 2 + along.amax(shift_over, keepdim=True)
        return ((along - offset).exp() + self.FLOOR) / math.sqrt(self.FEATURES)

    def sampled_attention(self, name: str, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        gumbel = -self.draw_exponentials(name).log().view(-1, len(q), self.SAMPLES).transpose(0, 1)
        weights = ((gumbel - gumbel.amax(1, keepdim=True)) / self.TEMPERATURE).exp()
        sums = (weights.unsqueeze(-1) * k.unsqueeze(2)).flatten(2).mT @ v
        shares = 1 / (self.SAMPLES * (q @ (k.mT @ weights)))
        return (shares.unsqueeze(-1) * q.unsqueeze(2)).flatten(2) @ sums

    def edge_loss(self, q: Tensor, k: Tensor) -> Tensor:
        graph = self.graph
        q = (q / (q @ k.sum(1).unsqueeze(-1))).transpose(0, 1).index_select(0, graph.receiver)
        chances = (q * k.transpose(0, 1).index_select(0, graph.sender)).sum(-1)
        return -(chances.log() / graph.degree[graph.receiver, None]).mean()

    def layer(self, name: str, z: Tensor) -> Tensor:
        q, k, v = self.projections(name, z)
        normals = self.draw_normals(name) if self.training else self.stored[name]
        directions = self.directions(normals)
        q, k = self.feature_map(q, directions, (2,)), self.feature_map(k, directions, (1, 2))
        if self.training:
            out = self.sampled_attention(name, q, k, v)
            self.penalty = self.penalty + self.edge_loss(q, k) / self.settings.layers
        else:
            out = (q / (q @ k.sum(1).unsqueeze(-1))) @ (k.mT @ v)
        out, v = out.transpose(0, 1).flatten(1), v.transpose(0, 1).flatten(1)
        relations = self.parameter(f"{name}.relations", 2, self.settings.heads).sigmoid()
        near, far = relations.repeat_interleave(self.settings.hidden, dim=1)
        out = out + near * self.graph.spread(v) + far * self.graph.two_steps.spread(v)
        return self.affine(f"{name}.merge", out, self.settings.hidden)

    def logits(self) -> Tensor:
        z = self.affine("input", self.features, self.settings.hidden)
        z = self.drop(functional.elu(self.layer_norm("input", z)))
        for name in self.layer_names():
            z = self.drop(self.layer_norm(name, self.layer(name, z) + z))
        return self.output(z)


class DIFFormer(Network):
    """DIFFormer-s, Wu et al. 2023, with the Frobenius norms of the authors' code."""

    RESIDUAL = 0.8

    def all_pairs(self, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        q, k = q / q.norm(), k / k.norm()
        numerator = q @ (k.mT @ v) + v.sum(1, keepdim=True)
        return numerator / (q @ k.sum(1).unsqueeze(-1) + self.graph.rows)

    def neighbors(self, _name: str, _z: Tensor, v: Tensor) -> Tensor | float:
        """The graph term, averaged over the heads."""
        return self.graph.spread(v.mean(0))

    def logits(self) -> Tensor:
        z = self.affine("input", self.features, self.settings.hidden)
        z = self.drop(self.layer_norm("input", z).relu())
        for name in self.layer_names():
            q, k, v = self.projections(name, z)
            out = self.all_pairs(q, k, v).mean(0) + self.neighbors(name, z, v)
            z = self.drop(self.layer_norm(name, torch.lerp(z, out, self.RESIDUAL)))
        return self.output(z)


class DIFFormerWithoutGraph(DIFFormer):
    def neighbors(self, _name: str, _z: Tensor, _v: Tensor) -> float:
        return 0.0


class DIFFormerSigmoid(DIFFormer):
    """DIFFormer-a. It keeps a rows x rows matrix for each head and layer."""

    def all_pairs(self, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        heads = []
        for queries, keys, values in zip(q, k, v, strict=True):
            weights = (queries @ keys.T).sigmoid_()
            heads.append(weights @ values / weights.sum(1, keepdim=True))
        return torch.stack(heads)


class DIFFormerAttention(DIFFormer):
    """DIFFormer-attn, Kim, Wang and Choe 2024."""

    def neighbors(self, name: str, z: Tensor, v: Tensor) -> Tensor:
        _, shares = self.attention(f"{name}.attention", z, len(v), self.settings.hidden)
        return self.graph.gather(shares * self.graph.weight[:, None], v.transpose(0, 1)).mean(1)


MODELS: dict[str, type[Network]] = {
    "lr": LogisticRegression,
    "mlp": MLP,
    "gcn": GCN,
    "gat": GAT,
    "dgc": DGC,
    "grand++": GRAND,
    "nodeformer": NodeFormer,
    "difformer": DIFFormer,
    "difformer-nograph": DIFFormerWithoutGraph,
    "difformer-a": DIFFormerSigmoid,
    "difformer-attn": DIFFormerAttention,
}
