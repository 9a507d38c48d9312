"""rank, embed and links, on each form of a graph."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import kith


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_rank_agrees_with_networkx_on_any_nodes(kind):
    nodes = [1, "1", (2, 3), 2.5, " a", "a", "a,b", "'=x", "", "two\nlines", "source", "NA", "#"]
    graph = kind()
    graph.add_nodes_from([*nodes, "lone"])
    random = np.random.default_rng(0)
    for a, b in random.integers(len(nodes), size=(40, 2)):
        graph.add_edge(nodes[a], nodes[b], **({"weight": random.random()} if a % 2 else {}))
    if not graph.is_directed():  # kith counts such a loop twice, as igraph does
        graph.remove_edges_from(list(nx.selfloop_edges(graph)))
    for start in (None, (2, 3), ["1", "a,b"]):
        starts = start and dict.fromkeys(start if isinstance(start, list) else [start], 1)
        expected = nx.pagerank(graph, personalization=starts, tol=1e-13, max_iter=1000)
        assert kith.rank(graph, from_=start)["score"].to_dict() == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("directed", [False, True])
def test_every_form_of_a_graph_gives_the_same(directed, tmp_path):
    graph = nx.gnm_random_graph(30, 90, seed=1, directed=directed)
    graph.add_edge(4, 4)
    expected = kith.rank(graph)["score"].sort_index()
    table = nx.to_pandas_edgelist(graph)
    table.to_csv(tmp_path / "e.csv", index=False)
    results = [kith.rank(nx.to_scipy_sparse_array(graph))] + [
        kith.rank(form, undirected=not directed)
        for form in (table, table.iloc[:, ::-1], table.to_numpy(), graph.edges, tmp_path / "e.csv")
    ]
    results.append(kith.rank(nx.MultiDiGraph(list(graph.edges)).edges, undirected=not directed))
    for ranks in results:
        assert ranks.index.dtype == np.int64
        pd.testing.assert_series_equal(
            ranks["score"].sort_index(), expected, check_index_type=False
        )


def test_graphs_that_cannot_be_read_say_why():
    for graph, message in [
        (sparse.csr_array(np.ones((2, 3))), "must be square"),
        (np.eye(5), "SciPy sparse"),
        ([(1, 2), (3, None)], "row 2 of the edges lacks an id"),
        ([(1, 2, 1.0), (2, 1, -1.0)], "row 2: '-1' is not a weight"),
        ([(1, 2, 1.0), (2, 1, np.nan)], "row 2: some edges have a weight"),
        ([(1, 2, "binds")], "holds no weights"),
        (nx.empty_graph(3), "empty"),
    ]:
        with pytest.raises(kith.InputError, match=message):
            kith.rank(graph)


@pytest.fixture
def blocks():
    return nx.planted_partition_graph(2, 30, 0.3, 0.02, seed=0)


def test_embed_gives_the_commands_vectors_in_the_graphs_order(blocks, command):
    nx.write_edgelist(blocks, "e.txt", data=False)
    command("embed e.txt --dim 4 --method arope -o out")
    expected = pd.read_csv("out/embedding.txt", sep=" ", skiprows=1, header=None, index_col=0)
    vectors = kith.embed(blocks, dim=4, method="arope")
    assert vectors.index.tolist() == list(blocks) != expected.index.tolist()
    assert vectors.to_numpy() == pytest.approx(expected.sort_index().to_numpy(), abs=1e-5)
    assert kith.embed("e.txt", dim=4, method="arope").sort_index().equals(vectors)

    blocks.add_node("folic acid")
    assert kith.embed(blocks, dim=4).index.tolist() == list(blocks)


def test_embed_keeps_a_direction(blocks):
    directed = nx.DiGraph(list(blocks.edges))
    walks = {"method": "deepwalk", "dim": 4, "walks": 1}
    assert " directed edges" in kith.embed(directed, **walks).text
    assert " directed edges" in kith.embed(nx.to_scipy_sparse_array(directed), **walks).text
    assert " undirected edges" in kith.embed(directed, directed=False, **walks).text
    with pytest.raises(kith.UsageError, match="both ways"):
        kith.embed(directed, method="arope")


def test_every_form_of_labels_gives_the_same(blocks):
    groups = np.arange(60) // 30
    forms = [
        groups,
        {node: [group] for node, group in enumerate(groups)},
        pd.Series(groups),
        pd.DataFrame({"a": range(60), "b": groups}),
        sparse.csr_array(np.eye(2)[groups]),
    ]
    metrics = [kith.embed(blocks, dim=2, labels=form).summary["metrics"] for form in forms]
    assert metrics[0]["micro_f1"] > 0.9
    assert metrics == metrics[:1] * len(forms)
    some = kith.embed(blocks, dim=2, labels=np.where(np.arange(60) % 3, groups, -1))
    assert some.summary["metrics"]["labelled_nodes"] == 40
    assert "header" not in some.text


def test_links_are_the_commands(blocks, command):
    nx.write_edgelist(blocks, "e.txt", data=False)
    command("links e.txt --top 5 --from 7 --repeats 1 -o out")
    found = kith.links(blocks, top=5, from_=7, repeats=1)
    expected = pd.read_csv("out/links.csv")
    pd.testing.assert_frame_equal(found, expected, check_frame_type=False, atol=1e-5)
    assert "may be missing" in found.report.html

    asked = [*zip(found["from"], found["to"], strict=True), (7, 99)]
    with pytest.warns(kith.KithWarning, match="No score for 1 of the pairs"):
        scored = kith.links(blocks, pairs=asked, repeats=1)
    assert list(zip(scored["from"], scored["to"], strict=True)) == asked
    assert scored["score"].tolist() == pytest.approx([*found["score"], np.nan], nan_ok=True)


@pytest.mark.filterwarnings("ignore::kith.KithWarning")
def test_links_keep_sides_and_directions():
    treats = sparse.random(40, 15, 0.25, random_state=0, data_rvs=np.ones).tocsr()
    found = kith.links(treats, top=30, repeats=1)
    assert found["to"].max() < 15 <= found["from"].max()
    assert treats[found["from"].to_numpy(), found["to"].to_numpy()].sum() == 0
    graph = nx.Graph()
    graph.add_nodes_from((f"disease {i}" for i in range(15)), bipartite=1)
    graph.add_nodes_from(range(40), bipartite=0)
    graph.add_edges_from((int(a), f"disease {b}") for a, b in zip(*treats.nonzero(), strict=True))
    found = kith.links(graph, top=30, repeats=1)
    assert found["from"].dtype == np.int64
    assert found["to"].str.startswith("disease").all()

    cites = nx.gnp_random_graph(30, 0.2, seed=0, directed=True)
    a, b = next((a, b) for a, b in cites.edges if not cites.has_edge(b, a))
    assert kith.links(cites, pairs=[(a, b), (b, a)], repeats=1)["status"].tolist() == [
        "known",
        "new",
    ]
    found = kith.links(cites, top=1000, repeats=1)
    assert set(zip(found["from"], found["to"], strict=True)) == set(nx.non_edges(cites))


@pytest.mark.filterwarnings("ignore::kith.KithWarning")
def test_tuples_keep_each_columns_own_ids(command):
    drawn = np.random.default_rng(0).integers(8, size=(150, 3))
    tuples = pd.DataFrame(drawn, columns=["patient", "drug", "reaction"])
    tuples["drug"] = [f"drug, {i} mg" for i in tuples["drug"]]
    tuples.to_csv("t.csv", index=False)
    quick = {"hyper": True, "method": "tensor", "dim": 4}
    command("links t.csv --hyper --method tensor --dim 4 --top 5 --repeats 1 -o out")
    found = kith.links(tuples, top=5, repeats=1, **quick)
    pd.testing.assert_frame_equal(
        found, pd.read_csv("out/links.csv"), check_frame_type=False, atol=1e-5
    )
    asked = [tuple(found.iloc[0, :3]), (99, "drug, 1 mg", 2)]
    scored = kith.links(tuples, pairs=asked, repeats=1, **quick)
    assert scored["patient"].tolist() == [asked[0][0], 99]
    assert scored["score"].iloc[0] == pytest.approx(found["score"].iloc[0])
    completed = kith.links(tuples, complete=(3, "drug, 1 mg", None), repeats=1, **quick)
    assert set(zip(completed["patient"], completed["drug"], strict=True)) == {(3, "drug, 1 mg")}
    near = kith.links(tuples, from_=("reaction", 3), repeats=1, **quick)
    assert set(near["reaction"]) == {3}

    vectors = kith.embed(tuples, labels={("patient", i): i % 2 for i in range(8)}, **quick)
    assert set(vectors.index) == {(name, item) for name in tuples for item in tuples[name]}
    assert vectors.summary["metrics"]["labelled_nodes"] == 8
    assert kith.embed("t.csv", **quick).equals(vectors)
