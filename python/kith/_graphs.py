"""NetworkX graphs, SciPy matrices and edge tables, as one kind of edge list."""

import sys
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from ._errors import InputError
from ._ids import factorized, index_of
from ._tables import Table, Texts, in_pandas

_HEADINGS = (("source", "target"), ("from", "to"), ("src", "dst"))


@dataclass
class Graph:
    """`ends` has a row for each end of an edge, with places among `nodes`."""

    nodes: "pd.Index[Any]"
    ends: NDArray[np.integer[Any]]
    weights: NDArray[np.float64] | None = None
    directed: bool | None = None  # a table does not say
    two_sided: bool = False  # each edge leads from one kind of node to the other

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


def _from_networkx(graph: Any, sides: bool) -> Graph:
    places = {node: place for place, node in enumerate(graph)}
    edges = list(graph.edges(data="weight", default=1))
    ends = np.array([[places[edge[end]] for edge in edges] for end in (0, 1)], np.int32)
    weights = _unless_all_one([edge[2] for edge in edges])
    kinds = [kind for _, kind in graph.nodes(data="bipartite")]
    two_sided = sides and not graph.is_directed() and set(kinds) == {0, 1}
    if two_sided:
        ends = np.where(np.array(kinds, bool)[ends[0]], ends[::-1], ends)
    return Graph(index_of(graph), ends, weights, graph.is_directed(), two_sided)


def _from_matrix(matrix: Any, sides: bool, two_sided: bool) -> Graph:
    rows: Any = sparse.csr_array(matrix, dtype=np.float64, copy=True)
    square = rows.shape[0] == rows.shape[-1]
    if rows.ndim != 2 or not (square or sides):
        raise InputError(f"a graph's matrix must be square, and this one is {matrix.shape}")
    rows.sum_duplicates()
    rows.eliminate_zeros()
    two_sided |= not square
    directed = not two_sided and bool((rows != rows.T).nnz)
    entries = rows.tocoo()
    kept = slice(None) if directed or two_sided else entries.row <= entries.col
    ends = np.stack([entries.row[kept], entries.col[kept]])
    weights = _unless_all_one(entries.data[kept])
    return Graph(pd.RangeIndex(max(rows.shape)), ends, weights, directed, two_sided)


def _number_ids(columns: "list[pd.Series[Any]]") -> "tuple[pd.Index[Any], NDArray[Any]]":
    """The distinct ids of some columns, and each column's places among them."""
    if len({column.dtype for column in columns}) > 1:
        columns = [column.astype(object) for column in columns]
    places, nodes = factorized(pd.concat(columns, ignore_index=True))
    if (places < 0).any():
        row = (places < 0).argmax() % len(columns[0]) + 1
        raise InputError(f"row {row} of the edges lacks an id")
    return nodes, places.reshape(len(columns), -1)


def frame_of(rows: Any) -> pd.DataFrame:
    if isinstance(rows := in_pandas(rows), pd.DataFrame):
        return rows
    return pd.DataFrame(rows if isinstance(rows, np.ndarray | dict) else list(rows))


def _places(frame: pd.DataFrame) -> dict[str, int]:
    return {str(name).lower(): place for place, name in enumerate(frame.columns)}


def _named_ends(frame: pd.DataFrame) -> list[int]:
    places = _places(frame)
    return next(([places[a], places[b]] for a, b in _HEADINGS if {a, b} <= places.keys()), [])


def _from_frame(frame: pd.DataFrame) -> Graph:
    named, places = _named_ends(frame), _places(frame)
    weight = places.get("weight", places.get("weights"))
    if weight is None and frame.shape[1] == 3 and 2 not in named:
        weight = 2
    if not named and frame.shape[1] not in (2, 3):
        raise InputError(
            f"the edges have {frame.shape[1]} columns. Give two of ids and an optional weight, or "
            "name them source, target and weight. Give an adjacency matrix as a SciPy sparse one"
        )
    unnamed = [place for place in range(frame.shape[1]) if place != weight]
    nodes, ends = _number_ids([frame.iloc[:, place] for place in named or unnamed])
    if weight is None:
        return Graph(nodes, ends)
    try:
        return Graph(nodes, ends, frame.iloc[:, weight].to_numpy(np.float64, na_value=np.nan))
    except (TypeError, ValueError):
        name = frame.columns[weight]
        raise InputError(f"the edges' column {name!r} holds no weights; leave it out") from None


def graph_of(source: Any, *, sides: bool = False, two_sided: bool = False) -> Graph:
    """With `sides` it may join two kinds of node, as even a square matrix does if `two_sided`."""
    networkx = sys.modules.get("networkx")
    if networkx and isinstance(source, networkx.Graph):
        return _from_networkx(source, sides)
    if networkx and isinstance(source, networkx.reportviews.OutMultiEdgeView):
        source = source()  # without the keys, which would pass for weights
    if sparse.issparse(source):
        return _from_matrix(source, sides, two_sided)
    return _from_frame(frame_of(source))


def pairs_of(source: Any) -> Graph:
    """Columns beside the two ids are ignored."""
    frame = frame_of(source)
    if frame.shape[1] < 2:
        raise InputError("pairs need two columns of ids, and at least one row")
    return Graph(*_number_ids([frame.iloc[:, place] for place in _named_ends(frame) or [0, 1]]))
