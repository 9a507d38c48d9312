"""A study's runs on the workers of a Dask cluster. include/kith/cluster.h does the work."""

import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from ctypes import c_char, c_void_p
from typing import Any

from distributed import Client, Future, WorkerPlugin, as_completed, get_worker

from . import _library as c
from ._errors import KithError
from ._job import Job, Outcome, free_with

_MOST_TASKS = 2000  # a larger study has several runs to a task, to spare the scheduler
_WAIT_SECONDS = 0.05


class _PackedStudy(WorkerPlugin):
    """Dask hands a plugin to each worker once, and also to those that join or restart later."""

    def __init__(self, content: bytes) -> None:
        self.content = content

    def setup(self, worker: object) -> None:
        self.handle = c_void_p()
        c.study_open(self.content, len(self.content), self.handle)
        free_with(self, c.study_free, self.handle)  # after its last run has returned
        self.content = b""

    def teardown(self, worker: object) -> None:
        if self.handle:
            c.study_cancel(self.handle)


def _do_runs(runs: range, name: str, threads: int) -> list[c.RunResult]:
    study: Any = get_worker().plugins[name]
    results = [c.RunResult() for _ in runs]
    for run, result in zip(runs, results, strict=True):
        c.study_run(study.handle, run, threads, result)
    return results


class _Dispatcher:
    """The functions of a kith_cluster."""

    def __init__(self, client: Client, threads: int) -> None:
        self._client, self._threads = client, threads
        self._name = f"kith-study-{uuid.uuid4().hex}"
        self._sent = False
        self._tasks: list[Future] = []
        self._arrived: list[c.RunResult] = []

    def start(self, user: int, address: int, size: int, count: int) -> None:
        self._sent = True
        content = bytes((c_char * size).from_address(address))
        self._client.register_plugin(_PackedStudy(content), name=self._name)
        step = -(-count // _MOST_TASKS)
        shares = [range(count)[first : first + step] for first in range(0, count, step)]
        self._tasks = self._client.map(
            _do_runs, shares, name=self._name, threads=self._threads, key="kith", pure=False
        )
        self._finished = as_completed(self._tasks, loop=self._client.loop, with_results=True)

    def collect(self, user: int, result: Any) -> bool:
        if not self._arrived and self._finished.has_ready():
            task, results = next(self._finished)
            if task.cancelled():
                raise KithError("the study's tasks were cancelled on the cluster")
            self._arrived = results
        if self._arrived:
            result[0] = self._arrived.pop()
            return True
        if self._client.status != "running":
            raise KithError("the study lost its connection to the cluster")
        time.sleep(_WAIT_SECONDS)
        return False

    def withdraw(self) -> None:
        """Leaves no task, and no patient's values, on the cluster."""
        if self._sent and self._client.status == "running":
            self._client.cancel(self._tasks)
            with suppress(OSError):  # a worker has just died
                self._client.unregister_worker_plugin(self._name)


def run_on_cluster(job: Job, client: Client, threads: int) -> Outcome:
    """Runs a study's job, with each of its runs on `threads` threads of a worker."""
    dispatcher = _Dispatcher(client, threads)
    failures: list[BaseException] = []

    def guarded(function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: object) -> Any:
            try:
                return function(*arguments)
            except BaseException as failure:  # it cannot pass through C
                failures.append(failure)
                c.job_cancel(job.handle)
                return False

        return call

    cluster = c.Cluster(c.Start(guarded(dispatcher.start)), c.Collect(guarded(dispatcher.collect)))
    c.job_use_cluster(job.handle, cluster)
    try:
        return job.run()
    except KithError:
        if failures:
            raise failures[0] from None
        raise
    finally:
        dispatcher.withdraw()
