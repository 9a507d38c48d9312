"""NetworkX graphs, SciPy matrices and edge tables, as one kind of edge list."""

import sys
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from ._errors import InputError
from ._ids import index_of
from ._tables import Table, Texts

_HEADINGS = (("source", "target"), ("from", "to"), ("src", "dst"))


@dataclass
class Graph:
    """`ends` has a row for each end of an edge, with places among `nodes`."""

    nodes: "pd.Index[Any]"
    ends: NDArray[np.integer[Any]]
    weights: NDArray[np.float64] | None = None
    directed: bool | None = None  # a table does not say

    def table(self, texts: list[str]) -> Table:
        """With `texts` for the nodes. The library keeps those that no edge touches."""
        table = Table(self.ends.shape[1])
        table.add("source", Texts(self.ends[0], texts))
        table.add("target", Texts(self.ends[1], texts))
        if self.weights is not None:
            table.add("weight", self.weights)
        return table


def _unless_all_one(weights: Any) -> NDArray[np.float64] | None:
    numbers = np.asarray(weights, np.float64)
    return None if (numbers == 1).all() else numbers


def _from_networkx(graph: Any) -> Graph:
    places = {node: place for place, node in enumerate(graph)}
    edges = list(graph.edges(data="weight", default=1))
    ends = np.array([[places[edge[end]] for edge in edges] for end in (0, 1)], np.int32)
    weights = _unless_all_one([edge[2] for edge in edges])
    return Graph(index_of(graph), ends, weights, graph.is_directed())


def _from_matrix(matrix: Any) -> Graph:
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"a graph's matrix must be square, and this one is {matrix.shape}")
    rows = sparse.csr_array(matrix, dtype=np.float64, copy=True)
    rows.sum_duplicates()
    rows.eliminate_zeros()
    directed = bool((rows != rows.T).nnz)
    entries = rows.tocoo()
    kept = slice(None) if directed else entries.row <= entries.col
    ends = np.stack([entries.row[kept], entries.col[kept]])
    return Graph(pd.RangeIndex(rows.shape[0]), ends, _unless_all_one(entries.data[kept]), directed)


def number_ids(columns: "list[pd.Series[Any]]") -> "tuple[pd.Index[Any], NDArray[Any]]":
    """The distinct ids of some columns, and each column's places among them."""
    if len({column.dtype for column in columns}) > 1:
        columns = [column.astype(object) for column in columns]
    places, nodes = pd.concat(columns).factorize()
    if (places < 0).any():
        row = (places < 0).argmax() % len(columns[0]) + 1
        raise InputError(f"row {row} of the edges lacks an id")
    return nodes, places.reshape(len(columns), -1)


def frame_of(rows: Any) -> pd.DataFrame:
    return (
        rows
        if isinstance(rows, pd.DataFrame)
        else pd.DataFrame(rows if isinstance(rows, np.ndarray | dict) else list(rows))
    )


def _from_frame(frame: pd.DataFrame) -> Graph:
    places = {str(name).lower(): place for place, name in enumerate(frame.columns)}
    named = [[places[a], places[b]] for a, b in _HEADINGS if a in places and b in places]
    weight = places.get("weight", places.get("weights"))
    if weight is None and frame.shape[1] == 3 and (not named or 2 not in named[0]):
        weight = 2
    if not named and frame.shape[1] not in (2, 3):
        raise InputError(
            f"the edges have {frame.shape[1]} columns. Give two of ids and an optional weight, or "
            "name them source, target and weight. Give an adjacency matrix as a SciPy sparse one"
        )
    nodes, ends = number_ids([frame.iloc[:, place] for place in (named or [[0, 1]])[0]])
    if weight is None:
        return Graph(nodes, ends)
    try:
        return Graph(nodes, ends, frame.iloc[:, weight].to_numpy(np.float64, na_value=np.nan))
    except (TypeError, ValueError):
        name = frame.columns[weight]
        raise InputError(f"the edges' column {name!r} holds no weights; leave it out") from None


def graph_of(source: Any) -> Graph:
    networkx = sys.modules.get("networkx")
    if networkx and isinstance(source, networkx.Graph):
        return _from_networkx(source)
    return _from_matrix(source) if sparse.issparse(source) else _from_frame(frame_of(source))
