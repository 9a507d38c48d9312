"""The graph in the forms that the reference models read."""

from functools import cached_property
from typing import Any

import torch
from torch import Tensor


def sparse(pairs: Tensor, values: Tensor, rows: int) -> Tensor:
    return torch.sparse_coo_tensor(pairs, values, (rows, rows), check_invariants=False).coalesce()


class Graph:
    """An undirected graph with a loop at every row, its pairs sorted by the receiving row."""

    def __init__(self, edges: Tensor, rows: int, dtype: torch.dtype) -> None:
        """`edges` is 2 x count. Repeats and loops in it are ignored."""
        pairs = torch.cat([edges, edges.flip(0), torch.arange(rows).expand(2, rows)], dim=1)
        self.rows, self.dtype = rows, dtype
        self.pairs = sparse(pairs, torch.ones(pairs.shape[1]), rows).indices()
        self.receiver, self.sender = self.pairs
        self.degree = torch.bincount(self.receiver).to(dtype)
        self.weight = (self.degree[self.receiver] * self.degree[self.sender]).rsqrt()
        self.adjacency = sparse(self.pairs, self.weight, rows).to_sparse_csr()

    @cached_property
    def two_steps(self) -> "Graph":
        """The graph that links rows at most two steps apart."""
        links = sparse(self.pairs, self.weight, self.rows)
        return Graph(torch.sparse.mm(links, links).coalesce().indices(), self.rows, self.dtype)

    def spread(self, values: Tensor) -> Tensor:
        """The symmetrically normalised adjacency matrix times `values`."""
        product: Tensor = SymmetricProduct.apply(self.adjacency, values)
        return product

    def softmax(self, scores: Tensor) -> Tensor:
        """Normalises pairs x heads scores over each receiving row's pairs."""
        zeros = scores.new_zeros(self.rows, scores.shape[1])
        index = self.receiver[:, None].expand_as(scores)
        largest = zeros.scatter_reduce(0, index, scores.detach(), "amax", include_self=False)
        shares = (scores - largest.index_select(0, self.receiver)).exp()
        return shares / zeros.index_add(0, self.receiver, shares).index_select(0, self.receiver)

    def gather(self, weights: Tensor, values: Tensor) -> Tensor:
        """Sums the senders' values into each receiving row, with a learnt weight for each pair."""
        messages = values.index_select(0, self.sender) * weights.unsqueeze(-1)
        return torch.zeros_like(values).index_add(0, self.receiver, messages)


class SymmetricProduct(torch.autograd.Function):  # type: ignore[misc, unused-ignore]
    """A sparse product whose gradient spares PyTorch's slow transposition of the matrix."""

    @staticmethod
    def forward(context: Any, matrix: Tensor, values: Tensor) -> Tensor:
        context.matrix = matrix
        return matrix @ values

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[None, Tensor]:
        return None, context.matrix @ gradients[0]
