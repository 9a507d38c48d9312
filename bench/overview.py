#!/usr/bin/env python3
"""Every command, model and method on small and large inputs, beside a peer, as one table.

    bench/overview.py [--only REGEX] [--no-peers]

Every side starts from the same files, and runs in a process of its own. Imports are not timed, and
their memory is not counted. Exits with 1 if a peer is faster than the command.
"""

import argparse
import json
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
import traceback
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import hyper_peers
import overview_peers as peers
import pandas as pd
import torch
from common import PROGRAM, print_heading, print_row
from overview_inputs import COHORTS, GRAPHS, NOTES, TUPLES, Input, make
from overview_peers import Clock

import kith

SMALL_AND_LARGE = list(COHORTS)[:2]
Work = Callable[[Input, Clock], object]


@dataclass(frozen=True)
class Job:
    command: str
    inputs: list[str]
    options: dict[str, Any] = field(default_factory=dict)
    peer: tuple[str, Work] | None = None

    @property
    def title(self) -> str:
        shown = [self.options[name] for name in ("model", "method") if name in self.options]
        flags = [f"--{name}" for name in ("hyper", "text") if name in self.options]
        return " ".join([self.command, *flags, *shown])


def table_jobs() -> Iterator[Job]:
    yield Job("check", list(COHORTS)[:3], peer=("pandas", peers.check))
    yield Job("fit", list(COHORTS), {"model": "auto"}, ("scikit-learn", peers.fit))
    yield Job("fit", SMALL_AND_LARGE, {"model": "diffusion"}, ("scikit-learn", peers.fit))
    yield Job("predict", list(COHORTS), peer=("scikit-learn", peers.predict))
    yield Job("explain", list(COHORTS), peer=("scikit-learn", peers.explain))
    yield Job("suggest", SMALL_AND_LARGE, peer=("scikit-learn", peers.suggest))
    grid = {"models": "lr", "labels_per_class": "2,5,20", "repeats": 50}
    study = partial(peers.study, sizes=[2, 5, 20], repeats=50)
    yield Job("study", SMALL_AND_LARGE, grid, ("scikit-learn", study))
    for model in ("auto", "lr", "sgc", "gcn"):
        peer = ("scikit-learn", peers.classify_notes) if model == "lr" else None
        briefly = {"epochs": 20} if model == "gcn" else {}
        yield Job("fit", list(NOTES), {"text": "note", "model": model} | briefly, peer)


def graph_jobs() -> Iterator[Job]:
    graphs = list(GRAPHS)
    yield Job("fit", graphs, {"model": "auto"})
    for model in [*peers.MODELS, "sgc", *peers.TUTORIAL]:
        epochs = {"difformer-a": 1, "nodeformer": 10, "disengcn": 10}.get(model, 50)
        peer = partial(peers.network, name=model, epochs=epochs)
        yield Job("fit", graphs, {"model": model, "epochs": epochs, "folds": 1}, ("PyTorch", peer))
    yield Job("advise", graphs, peer=("scikit-learn", peers.advise))
    yield Job("rank", graphs, peer=("igraph", peers.rank))
    for command, times in (("embed", 1), ("links", 2)):  # links embeds to test, and to refit
        once = {"repeats": 1} if command == "links" else {}
        gensim = ("gensim", partial(peers.skip_gram, times=times))
        auto = ("scikit-learn", peers.predict_links) if command == "links" else gensim
        yield Job(command, graphs, {"method": "auto"} | once, auto)
        for method in ("deepwalk", "node2vec"):
            yield Job(command, graphs, {"method": method, "walks": 10, "length": 80} | once, gensim)
        yield Job(command, graphs, {"method": "line"} | once)
        eigsh = ("SciPy", partial(peers.eigenpairs, times=times))
        yield Job(command, graphs, {"method": "arope"} | once, eigsh)


def tuple_jobs() -> Iterator[Job]:
    yield Job("links", list(TUPLES), {"hyper": True, "method": "auto"})
    for method, options, peer in (
        ("dhne", {"epochs": 3}, ("PyTorch", partial(peers.dhne, epochs=3))),
        ("tensor", {"dim": 64, "epochs": hyper_peers.SWEEPS}, ("SciPy", peers.tensor)),
        ("she", {}, ("SciPy", peers.she)),
        ("hebe", {}, None),
    ):
        yield Job("embed", list(TUPLES), {"hyper": True, "method": method} | options, peer)


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def best_of(run: Callable[..., Cost], *arguments: Any, **settings: str) -> Cost:
    """A short job is run three times, as the scheduler alone can double one run."""
    first = run(*arguments, **settings)
    return min([first] + [run(*arguments, **settings) for _ in range(2 * (first.seconds < 1))])


def command_line(job: Job, data: Input) -> list[object]:
    words: list[object] = [job.command]
    if job.command in ("rank", "embed", "links"):
        words += [data.edges]
    elif job.command in ("predict", "explain"):
        words += [data.folder / "fit/model.kith", data.folder / "new.csv", "--id", "id"]
    else:
        words += [data.table, "--id", "id", "--label", "y"]
        words += ["--edges", data.edges] if data.edges.exists() else []
    for name, value in job.options.items():
        words += [f"--{name.replace('_', '-')}"] + [value] * (value is not True)
    if job.command in ("fit", "predict", "embed", "links"):
        words += ["--no-report"]
    return words


def run_command(job: Job, data: Input, *options: object, **environment: str) -> Cost:
    """Through GNU time, as a child of this large process would be charged with its memory."""
    with tempfile.TemporaryDirectory() as output:
        words = [*command_line(job, data), *options, "-q"]
        words += [] if job.command == "check" or "-o" in options else ["-o", output]
        start = time.perf_counter()
        done = subprocess.run(
            ["time", "-f", "%M", PROGRAM, *map(str, words)],
            env=os.environ | environment,
            stderr=subprocess.PIPE,
            text=True,
        )
        seconds = time.perf_counter() - start
    if done.returncode:
        sys.exit(f"{job.title}, {data.name}: {done.stderr}")
    return Cost(seconds, int(done.stderr.split()[-1]) / 1024)


def call_python(job: Job, data: Input, _clock: Clock) -> object:
    options: dict[str, Any] = job.options | {"quiet": True}
    edges = pd.read_csv(data.edges) if data.edges.exists() else None
    if job.command in ("rank", "embed", "links"):
        no_report = {} if job.command == "rank" else {"no_report": True}
        return getattr(kith, job.command)(edges, **options, **no_report)
    if job.command in ("predict", "explain"):
        model = kith.Classifier.load(data.folder / "fit/model.kith")
        new = pd.read_csv(data.folder / "new.csv", index_col="id")
        return model.explain(new) if job.command == "explain" else model.predict_proba(new)
    table = pd.read_csv(data.table, index_col="id")
    if job.command in ("study", "advise"):
        return getattr(kith, job.command)(table, "y", edges=edges, **options)
    X, y, model = table.drop(columns="y"), table["y"], kith.Classifier(**options)
    return model.suggest(X, y) if job.command == "suggest" else model.fit(X, y, edges=edges)


def run_forked(work: Work, data: Input) -> Cost:
    reader, writer = os.pipe()
    if os.fork() == 0:
        try:
            before, clock = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, Clock()
            work(data, clock)
            growth = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
            os.write(writer, json.dumps([clock.seconds, growth / 1024]).encode())
        except Exception:
            traceback.print_exc()
        os._exit(0)
    os.close(writer)
    with os.fdopen(reader) as pipe:
        answer = pipe.read()
    os.wait()
    return Cost(*json.loads(answer)) if answer else sys.exit(1)


def fit_beforehand(data: Input, _clock: Clock) -> None:
    """A model, and new patients: a fifth of the cohort, each with a value changed."""
    if not (data.folder / "fit").exists():
        run_command(Job("fit", [], {"folds": 1}), data, "-o", data.folder / "fit")
        new = pd.read_csv(data.table, index_col="id").drop(columns="y").iloc[::5]
        new.assign(x1=new["x1"].fillna(0) + 0.01).to_csv(data.folder / "new.csv")


def spell(cost: Cost | None, with_memory: bool = True) -> list[str]:
    cells = [f"{cost.seconds:.3g}", f"{cost.megabytes:.0f}"] if cost else ["", ""]
    return cells[: 1 + with_memory]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--only", default="", help="to be found in 'job, input'")
    parser.add_argument("--no-peers", action="store_true")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    kith.Classifier()  # these two import much at their first use
    torch.optim.Adam([torch.zeros(1)])
    has_wider = "avx512vl" in Path("/proc/cpuinfo").read_text()

    heading = ["job", "input", "command, s", "MB", "one thread, s", *["AVX2, s"] * has_wider]
    heading += ["Python, s", "MB", "peer", "s", "MB", "ratio"]
    print_heading(*heading, texts=2)
    slower = False
    with tempfile.TemporaryDirectory() as scratch:
        for job in [*table_jobs(), *graph_jobs(), *tuple_jobs()]:
            for name in job.inputs:
                if not re.search(args.only, f"{job.title}, {name}"):
                    continue
                data = Input(name, Path(scratch, name))
                if not data.folder.exists():  # elsewhere, or later runs would reuse its memory
                    run_forked(lambda made, _clock: make(made), data)
                if job.command in ("predict", "explain"):
                    run_forked(fit_beforehand, data)
                ours = best_of(run_command, job, data)
                cells = [f"`{job.title}`", name, *spell(ours)]
                cells += spell(best_of(run_command, job, data, "--threads", 1), False)
                if has_wider:
                    cells += spell(best_of(run_command, job, data, KITH_CPU="avx2"), False)
                call, in_python = partial(call_python, job), job.command != "check"
                cells += spell(best_of(run_forked, call, data) if in_python else None)
                if job.peer and not args.no_peers:
                    theirs = best_of(run_forked, job.peer[1], data)
                    cells += [job.peer[0], *spell(theirs), f"{theirs.seconds / ours.seconds:.1f}"]
                    slower |= theirs.seconds < ours.seconds
                cells += [""] * (len(heading) - len(cells))
                print_row(*cells)
    sys.exit(slower)


if __name__ == "__main__":
    main()
