"""DHNE in PyTorch and the CP decomposition in NumPy and SciPy, for bench/hyper.py.

Both take kith's settings and its short cuts: batches of a hundredth of the tuples, each node of a
batch once, and only the inputs that are not 0. Each returns its seconds and its AUC on the unseen
test tuples, which is None if it was stopped early and scaled up.
"""

import time
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import scipy.linalg
import scipy.sparse
import torch
import torch.nn.functional as functional
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

WIDTH, NEGATIVES, STEPS, SWEEPS = 64, 5, 100, 20
warnings.filterwarnings("ignore", message="Sparse")


@dataclass
class Data:
    sizes: np.ndarray
    train: np.ndarray
    trial: np.ndarray
    truth: np.ndarray


def keys(tuples: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    return np.ravel_multi_index(tuple(tuples.T), tuple(sizes))


def with_negatives(
    true: np.ndarray, known: np.ndarray, sizes: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """`known` holds sorted keys."""
    source = np.repeat(true, NEGATIVES, axis=0)
    false, todo = source.copy(), np.arange(len(source))
    while len(todo):
        false[todo] = source[todo]
        first = random.integers(3, size=len(todo))
        second = (first + random.integers(1, 3, size=len(todo))) % 3
        for column in (first, np.where(random.random(len(todo)) < 0.1, second, first)):
            false[todo, column] = random.integers(sizes[column])
        drawn = keys(false[todo], sizes)
        todo = todo[known[np.searchsorted(known, drawn) % len(known)] == drawn]
    return np.vstack([true, false]), np.arange(len(true) + len(false)) < len(true)


def load(train_file: Path, test_file: Path) -> Data:
    train, test = (
        np.unique(np.loadtxt(file, dtype=np.int64, skiprows=1), axis=0)
        for file in (train_file, test_file)
    )
    sizes = train.max(axis=0) + 1
    test = test[~np.isin(keys(test, sizes), keys(train, sizes))]
    known = np.sort(keys(np.vstack([train, test]), sizes))
    return Data(sizes, train, *with_negatives(test, known, sizes, np.random.default_rng(0)))


def incidence(data: Data, column: int) -> scipy.sparse.csr_array:
    count = len(data.train)
    places = (data.train[:, column], np.arange(count))
    return scipy.sparse.csr_array((np.ones(count, np.float32), places), (data.sizes[column], count))


class Autoencoder(torch.nn.Module):
    def __init__(self, data: Data, column: int) -> None:
        super().__init__()
        others = scipy.sparse.vstack([incidence(data, c) for c in range(3) if c != column])
        self.x = scipy.sparse.csr_array(incidence(data, column) @ others.T)
        self.x.sort_indices()
        self.x.data /= self.x.max(axis=0).toarray().ravel()[self.x.indices]
        self.encoder, self.decoder = (
            torch.nn.Parameter(torch.nn.init.xavier_uniform_(torch.empty(self.x.shape[1], WIDTH)))
            for _ in range(2)
        )
        self.encoder_bias = torch.nn.Parameter(torch.zeros(WIDTH))
        self.decoder_bias = torch.nn.Parameter(torch.zeros(self.x.shape[1]))

    def forward(self, members: np.ndarray) -> tuple[torch.Tensor, torch.Tensor]:
        nodes, places, uses = np.unique(members, return_inverse=True, return_counts=True)
        x = self.x[nodes]
        starts, inputs = torch.from_numpy(x.indptr).long(), torch.from_numpy(x.indices).long()
        values = torch.from_numpy(x.data)
        thinned = functional.dropout(values, 0.5, self.training)
        sums = functional.embedding_bag(
            inputs, self.encoder, starts[:-1], mode="sum", per_sample_weights=thinned
        )
        codes = torch.tanh(sums + self.encoder_bias)
        pattern = torch.sparse_csr_tensor(starts, inputs, torch.zeros_like(values), x.shape)
        logits = torch.sparse.sampled_addmm(pattern, codes, self.decoder.T).values()
        decoded = torch.sigmoid(logits + self.decoder_bias.index_select(0, inputs))
        weights = torch.from_numpy(np.repeat(uses, np.diff(x.indptr)))
        loss = (weights * (decoded - values) ** 2).sum() / x.shape[1]
        return codes.index_select(0, torch.from_numpy(places)), loss


def dhne_epoch(data: Data, threads: int, limit: float) -> tuple[float, float | None]:
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    torch.optim.RMSprop([torch.zeros(1)])  # its first use imports much, which is not timed
    start = time.perf_counter()
    random, known = np.random.default_rng(1), np.sort(keys(data.train, data.sizes))
    coders = torch.nn.ModuleList(Autoencoder(data, c) for c in range(3))
    head = torch.nn.Sequential(
        torch.nn.Linear(3 * WIDTH, 64), torch.nn.Tanh(), torch.nn.Linear(64, 1)
    )
    weights = [*coders.parameters(), *head.parameters()]
    optimiser = torch.optim.RMSprop(weights, lr=0.01, alpha=0.9, eps=1e-7)

    def judge(tuples: np.ndarray) -> tuple[torch.Tensor, torch.Tensor]:
        codes, losses = zip(*(coder(tuples[:, c]) for c, coder in enumerate(coders)), strict=True)
        return head(torch.cat(codes, dim=1))[:, 0], torch.stack(losses).sum()

    steps = min(STEPS, len(data.train) // 16)
    ready = time.perf_counter()
    for done, true in enumerate(np.array_split(random.permutation(data.train), steps), 1):
        batch, truth = with_negatives(true, known, data.sizes, random)
        logits, loss = judge(batch)
        target = torch.from_numpy(truth).float()
        loss = loss + functional.binary_cross_entropy_with_logits(logits, target, reduction="sum")
        optimiser.zero_grad()
        (loss / 96).backward()
        optimiser.param_groups[0]["lr"] = 0.01 * (1 - (done - 1) / steps)
        optimiser.step()
        if done < steps and time.perf_counter() - ready > limit:
            return ready - start + (time.perf_counter() - ready) * steps / done, None
    seconds = time.perf_counter() - start
    coders.eval()
    with torch.no_grad():
        return seconds, roc_auc_score(data.truth, judge(data.trial)[0].numpy())


def decompose(data: Data, threads: int, limit: float) -> tuple[float, float | None]:
    del limit  # it is quick enough to run in full
    with threadpool_limits(threads):
        start = time.perf_counter()
        random = np.random.default_rng(1)
        factors = [random.random((size, WIDTH), np.float32) for size in data.sizes]
        sums, columns = [incidence(data, c) for c in range(3)], data.train.T.copy()
        grams = [(f.T @ f).astype(float) for f in factors]
        for _ in range(SWEEPS):
            for c, a, b in ((0, 1, 2), (1, 0, 2), (2, 0, 1)):
                products = factors[a].take(columns[a], axis=0)
                products *= factors[b].take(columns[b], axis=0)
                right = sums[c] @ products
                inverse = scipy.linalg.inv(grams[a] * grams[b] + 1e-3 * np.eye(WIDTH))
                factors[c] = right @ inverse.astype(np.float32)
                grams[c] = (factors[c].T @ factors[c]).astype(float)
            norms = np.sqrt([np.diag(gram) for gram in grams]) + 1e-30
            for c, scales in enumerate(norms.prod(axis=0) ** (1 / 3) / norms):
                factors[c] *= scales.astype(np.float32)
                grams[c] *= np.outer(scales, scales)
        seconds = time.perf_counter() - start
    scores = np.prod([f[data.trial[:, c]] for c, f in enumerate(factors)], axis=0).sum(axis=1)
    return seconds, roc_auc_score(data.truth, scores)
