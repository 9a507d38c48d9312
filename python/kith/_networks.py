"""The commands on a graph that has no table beside it."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ._errors import InputError
from ._graphs import Graph, graph_of, pairs_of
from ._ids import Ids, from_file, index_of, objects_among, texts_among
from ._job import Job, is_path
from ._labels import Labels
from ._options import with_options_of
from ._results import Result, indexed_by, named
from ._tables import Table, Texts
from ._tuples import Tuples


def _give_graph(job: Job, source: Any, **reading: bool) -> tuple[Graph | None, Ids | None]:
    """Both are None for a path."""
    if is_path(source):
        job.add_input("", source)
        return None, None
    graph = graph_of(source, **reading)
    ids = Ids(graph.nodes)
    job.add_input("the edges", graph.table(ids.texts))
    return graph, ids


def _spell_nodes(ids: Ids | None, options: dict[str, Any]) -> None:
    for name in ("from_", "to"):
        if ids and name in options:
            options[name] = ids.texts_of_option(options[name])


@with_options_of("rank")
def rank(graph: Any, **options: Any) -> Result:
    """Each node's PageRank, the highest first, with the nodes as the index.

    `graph` is a NetworkX graph, a sparse adjacency matrix, a table of edges or a path.
    """
    job = Job("rank")
    edges, ids = _give_graph(job, graph)
    _spell_nodes(ids, options)
    job.set({"undirected": edges is not None and edges.directed is False, **options})
    return Result._of(job.run(), "ranks", indexed_by(ids))


def _label_table(labels: Any, ids: Ids | None, spell_nodes: Callable[[Any], list[str]]) -> Any:
    """A row for each label of each node."""
    if is_path(labels):
        return labels
    if isinstance(labels, pd.DataFrame):
        if labels.shape[1] not in (1, 2):
            raise InputError("labels need two columns, the node and its label; or one and an index")
        nodes = labels.iloc[:, 0] if labels.shape[1] == 2 else labels.index
        labels = labels.iloc[:, -1]
    elif isinstance(labels, pd.Series):
        nodes = labels.index
    elif isinstance(labels, Mapping):
        nodes, labels = index_of(labels), list(labels.values())
    else:
        if sparse.issparse(labels) or getattr(labels, "ndim", 1) == 2:
            labels = sparse.lil_array(labels).rows
        if ids is None or len(labels) != len(ids.texts):
            raise InputError("labels need one item for each node, or else a dict or a Series")
        nodes = ids.objects
    each = pd.Series(list(labels), dtype=object).explode().dropna()
    codes, names = Labels(each).column()
    known = codes >= 0
    table = Table(int(known.sum()))
    table.add("id", Texts(each.index.to_numpy()[known], spell_nodes(index_of(nodes))))
    table.add("label", Texts(codes[known], names))
    return table


@with_options_of("embed")
def embed(graph: Any, *, labels: Any = None, **options: Any) -> Result:
    """A vector for each node, in the graph's own order of nodes.

    `graph` is a NetworkX graph, a sparse adjacency matrix, a table of edges or a path. With
    hyper=True it is a table of tuples, and the index is (column, id).

    `labels` test the vectors: a dict or Series from nodes to one label or several, a table of
    nodes and labels, one item or one row of a 0/1 matrix for each node, or a path.
    """
    job, edges, ids, tuples = Job("embed"), None, None, None
    if options.get("hyper"):
        tuples = Tuples(graph, options.get("columns"))
        job.add_input("the tuples", tuples.source)
    else:
        edges, ids = _give_graph(job, graph)
    if labels is not None:
        spell_nodes = tuples.node_texts if tuples else lambda nodes: texts_among(ids, nodes)
        options["labels"] = job.give("the labels", _label_table(labels, ids, spell_nodes))
    job.set({"directed": bool(edges and edges.directed), **options})
    outcome = job.run()

    def vectors_of(table: Table) -> pd.DataFrame:
        nodes, vectors = table["id"], table.numbers.astype(np.float32)
        if tuples:
            index: Any = tuples.nodes_of(nodes.cells(), outcome.summary["columns"])
        elif ids:
            places = ids.places(nodes.texts)[nodes.codes]
            order = np.argsort(places)
            index, vectors = named(ids.at(places[order])), vectors.take(order, axis=1)
        else:
            index = named(from_file(nodes.cells()))
        return pd.DataFrame(vectors.T, index, copy=False)

    return Result._of(outcome, "embedding", restore_main=vectors_of)


def _with_objects(frame: pd.DataFrame, ids: list[Ids | None]) -> pd.DataFrame:
    """The first columns hold ids. One that only a file of pairs names stays a text."""
    for place, own in enumerate(ids):
        texts = frame.iloc[:, place]
        if own:
            own = own.including(pd.Index(texts[own.places(texts) < 0]))
        frame.isetitem(place, objects_among(own, texts).array)
    return frame


def _tuple_links(job: Job, source: Any, pairs: Any, options: dict[str, Any]) -> Result:
    tuples = Tuples(source, options.get("columns"))
    job.add_input("the tuples", tuples.source)
    for name, more in (("pairs", pairs), ("test", options.get("test"))):
        if more is not None:
            options[name] = job.give(f"the {name}", tuples.more(more))
    for name in ("from_", "complete"):
        if (chosen := options.get(name)) is not None:
            listed = [chosen] if isinstance(chosen, tuple) or np.isscalar(chosen) else chosen
            options[name] = (
                tuples.node_texts(index_of(listed))
                if name == "from_"
                else [tuples.pattern_text(pattern) for pattern in listed]
            )
    job.set(options)
    outcome = job.run()
    ids = [tuples.ids.get(name) for name in outcome.summary["columns"]]
    return Result._of(outcome, "links", restore_main=lambda t: _with_objects(t.frame(), ids))


@with_options_of("links")
def links(graph: Any, *, pairs: Any = None, **options: Any) -> Result:
    """The likeliest missing links, best first; or the scores of `pairs`, in their order.

    `graph` is a NetworkX graph, a sparse matrix, a table of edges or a path. A matrix that is not
    square links its rows to its columns. With hyper=True, `graph`, `pairs` and `test` are tables of
    tuples, and `complete` takes tuples with None in the open place.
    """
    job = Job("links")
    if options.get("hyper"):
        return _tuple_links(job, graph, pairs, options)
    edges, ids = _give_graph(job, graph, sides=True, two_sided=str(options.get("sides")) == "2")
    # A directed graph has two sides too: its nodes as sources, and as targets.
    split = False
    if edges and (edges.directed or edges.two_sided) and options.get("sides") is None:
        options["sides"], split = 2, bool(edges.directed)
    _spell_nodes(ids, options)
    asked = None if pairs is None or is_path(pairs) else pairs_of(pairs)
    if asked:
        pairs = job.give("the pairs", asked.table(texts_among(ids, asked.nodes)))
    job.set({**options, "pairs": pairs})

    def links_of(table: Table) -> pd.DataFrame:
        frame = table.frame()
        if asked:
            for end in (0, 1):
                frame.isetitem(end, index_of(asked.nodes.take(asked.ends[end])).array)
            return frame
        if split and pairs is None:
            frame = frame[frame["from"] != frame["to"]].reset_index(drop=True)
        return _with_objects(frame, [ids, ids])

    return Result._of(job.run(), "links", restore_main=links_of)
