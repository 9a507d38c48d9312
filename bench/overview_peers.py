"""The jobs of overview.py as a Python user would do them, from the same files."""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import hyper_peers
import igraph
import numpy as np
import pandas as pd
import skipgram
import torch
from overview_inputs import Input
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, ward
from scipy.sparse.linalg import LinearOperator, eigsh
from sklearn.calibration import CalibratedClassifierCV
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import KNNImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import kneighbors_graph
from sklearn.preprocessing import StandardScaler

import links

sys.path.append(str(Path(__file__).with_name("reference")))
from graph import Graph  # noqa: E402
from models import MODELS, Settings  # noqa: E402
from tutorial import TUTORIAL, LanczosNet  # noqa: E402

PATIENCE_SECONDS = 1.5


class Clock:
    def __init__(self) -> None:
        self.restart()

    def restart(self) -> None:
        self.start = time.perf_counter()

    def add(self, seconds: float) -> None:
        self.start -= seconds

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self.start

    def repeat(self, step: Callable[[int], object], count: int) -> None:
        """Does the first step, and as many more as it has patience for. It scales those up."""
        step(0)
        start, done = time.perf_counter(), 0
        while done < count - 1 and time.perf_counter() - start < PATIENCE_SECONDS:
            done += 1
            step(done)
        self.add((time.perf_counter() - start) * (count - 1 - done) / max(done, 1))


def read_table(data: Input) -> tuple[pd.DataFrame, np.ndarray]:
    """The labelled rows come first."""
    table = pd.read_csv(data.table, index_col="id")
    return table.drop(columns="y"), table["y"].dropna().to_numpy(int)


def impute(table: pd.DataFrame, clock: Clock) -> np.ndarray:
    """Rows that it has no patience for get the columns' means."""
    values = StandardScaler().fit_transform(table)
    imputer, filled = KNNImputer().fit(values), np.nan_to_num(values)
    parts = np.array_split(np.arange(len(values)), -(-len(values) // 200))
    clock.repeat(
        lambda i: filled.__setitem__(parts[i], imputer.transform(values[parts[i]])), len(parts)
    )
    return filled


def calibrated(values: np.ndarray | sparse.spmatrix, y: np.ndarray) -> CalibratedClassifierCV:
    return CalibratedClassifierCV(LogisticRegression(), ensemble=False).fit(values[: len(y)], y)


def check(data: Input, _clock: Clock) -> None:
    pd.read_csv(data.table).describe()


def fit(data: Input, clock: Clock) -> None:
    table, y = read_table(data)
    values = impute(table, clock)
    kneighbors_graph(values.astype(np.float32), 20)
    calibrated(values, y).predict_proba(values)


def predict(data: Input, clock: Clock) -> tuple[pd.DataFrame, np.ndarray]:
    """Returns the new patients' scaled values, and the weights of their likeliest classes."""
    table, y = read_table(data)
    scaler = StandardScaler().fit(table)
    values = scaler.transform(table)
    imputer, model = KNNImputer().fit(values), calibrated(np.nan_to_num(values), y)
    clock.restart()
    new = pd.read_csv(data.folder / "new.csv", index_col="id")
    scaled = scaler.transform(new)
    parts = np.array_split(scaled, -(-len(new) // 200))
    clock.repeat(lambda i: np.copyto(parts[i], imputer.transform(parts[i])), len(parts))
    risks = model.predict_proba(np.nan_to_num(scaled, copy=False))
    pd.DataFrame(risks, new.index).to_csv(data.folder / "risks.csv", float_format="%.6g")
    weights = model.calibrated_classifiers_[0].estimator.coef_
    return pd.DataFrame(scaled, new.index, new.columns), weights[risks.argmax(1) % len(weights)]


def explain(data: Input, clock: Clock) -> None:
    """A linear model's reasons, and Ward's groups of up to 2,000 patients. It draws nothing."""
    values, weights = predict(data, clock)
    reasons = values * weights
    reasons.to_csv(data.folder / "reasons.csv", float_format="%.6g")
    fcluster(ward(reasons[:2000]), 3, "maxclust")


def suggest(data: Input, clock: Clock) -> None:
    KMeans(10, random_state=0).fit_transform(impute(read_table(data)[0], clock)).argmin(axis=0)


def study(data: Input, clock: Clock, sizes: list[int], repeats: int) -> None:
    table, y = read_table(data)
    values, random = impute(table, clock), np.random.default_rng(0)

    def run(number: int) -> None:
        order = random.permutation(len(y))
        train = np.concatenate([order[y[order] == k][: sizes[number % len(sizes)]] for k in (0, 1)])
        test = np.setdiff1d(order, train)
        model = LogisticRegression().fit(values[train], y[train])
        roc_auc_score(y[test], model.decision_function(values[test]))

    clock.repeat(run, len(sizes) * repeats)


def read_pairs(data: Input) -> np.ndarray:
    return pd.read_csv(data.edges).to_numpy()


def read_graph(data: Input) -> links.Graph:
    pairs = read_pairs(data)
    return links.Graph(pairs, (pairs.max() + 1,) * 2, two_sided=False)


def network(data: Input, clock: Clock, name: str, epochs: int) -> None:
    """Its epochs have no validation pass, as kith's have none here."""
    torch.set_flush_denormal(True)
    table, y = read_table(data)
    features = torch.tensor(StandardScaler().fit_transform(table), dtype=torch.float32)
    graph = Graph(torch.tensor(read_pairs(data).T), len(table), features.dtype)
    if name == "sgc":
        name, features = "lr", graph.spread(graph.spread(features))
    settings = Settings(classes=y.max() + 1)
    model = (MODELS | TUTORIAL)[name](features, graph, torch.arange(len(y)), settings)
    if isinstance(model, LanczosNet):
        model.start = torch.randn(1, len(table))
    model.evaluate()
    adam, labels = torch.optim.Adam(model.parameters.values()), torch.tensor(y)

    def epoch(_number: int) -> None:
        adam.zero_grad()
        model.learn(labels)[0].backward()
        adam.step()

    clock.repeat(epoch, epochs)


def advise(data: Input, _clock: Clock) -> None:
    table, y = read_table(data)
    values = StandardScaler().fit_transform(table)
    vectors = eigsh(read_graph(data).matrix, 32, tol=1e-3)[1]
    for chosen in (values, vectors, np.hstack([values, vectors])):
        cross_val_score(LogisticRegression(), chosen[: len(y)], y)


def classify_notes(data: Input, _clock: Clock) -> None:
    table, y = read_table(data)
    words = TfidfVectorizer(sublinear_tf=True).fit_transform(table["note"])
    calibrated(words, y).predict_proba(words)


def rank(data: Input, _clock: Clock) -> None:
    scores = pd.Series(igraph.Graph(read_pairs(data), directed=True).pagerank())
    scores.sort_values(ascending=False).to_csv(data.folder / "ranks.csv")


def skip_gram(data: Input, clock: Clock, times: int = 1) -> None:
    """Skip-gram alone, scaled up from a tenth of the walks."""
    seconds = skipgram.run_gensim(read_pairs(data), data.folder / "walks", 1).seconds
    clock.restart()
    clock.add(times * seconds)


def eigenpairs(data: Input, _clock: Clock, times: int = 1) -> None:
    matrix = read_graph(data).matrix.astype(float)
    for _ in range(times):
        eigsh(matrix, min(2 * 128 + 10, matrix.shape[0] - 2))


def predict_links(data: Input, _clock: Clock) -> None:
    links.run_python(read_graph(data), np.random.default_rng(0))


def read_tuples(data: Input) -> hyper_peers.Data:
    tuples = pd.read_csv(data.edges).apply(lambda column: pd.factorize(column)[0]).to_numpy()
    return hyper_peers.Data(tuples.max(axis=0) + 1, tuples, tuples[:2], np.array([0, 1]))


def dhne(data: Input, clock: Clock, epochs: int) -> None:
    seconds = hyper_peers.dhne_epoch(read_tuples(data), torch.get_num_threads(), PATIENCE_SECONDS)[
        0
    ]
    clock.restart()
    clock.add(epochs * seconds)


def tensor(data: Input, _clock: Clock) -> None:
    hyper_peers.decompose(read_tuples(data), torch.get_num_threads(), 0)


def she(data: Input, _clock: Clock) -> None:
    tuples = read_tuples(data)
    incidence = sparse.vstack([hyper_peers.incidence(tuples, column) for column in range(3)])
    half = sparse.csr_array(incidence / np.sqrt(3 * incidence.sum(axis=1))[:, None])
    size = half.shape[0]
    eigsh(LinearOperator((size, size), lambda x: half @ (half.T @ x)), min(65, size - 2), tol=1e-5)
