"""kith.study on a real Dask cluster of worker processes."""

import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from distributed import Client, LocalCluster

import kith
from kith import _cluster

STUDY = {"models": ["auto", "gcn"], "labels_per_class": [2, 5], "epochs": 40}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workers")
    settings = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": folder}
    with (
        LocalCluster(n_workers=2, threads_per_worker=2, **settings) as local,
        Client(local) as client,
    ):
        yield client


def studies_held(client):
    held = client.run(lambda dask_worker: list(dask_worker.plugins))
    held["scheduler"] = client.run_on_scheduler(
        lambda dask_scheduler: list(dask_scheduler.worker_plugins)
    )
    return [name for names in held.values() for name in names if name.startswith("kith")]


def runs_recorded(folder):
    return sum(len(path.read_text().splitlines()) - 1 for path in folder.glob("cells/*"))


def when_under_way(folder, act):
    """Acts on another thread once a few runs are done. The future gives how many were, by then."""

    def watch():
        deadline = time.monotonic() + 120
        while runs_recorded(folder) < 4:
            assert time.monotonic() < deadline
            time.sleep(0.005)
        act()
        return runs_recorded(folder)

    return ThreadPoolExecutor(1).submit(watch)


def assert_same(far, here):
    pd.testing.assert_frame_equal(
        far.drop(columns="seconds"), here.drop(columns="seconds"), check_exact=True
    )


def test_a_study_of_files_needs_them_on_no_worker(client, cohort, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # the workers stay where they were started
    monkeypatch.setattr("kith._cluster._MOST_TASKS", 5)
    cohort.to_csv("cohort.csv")
    far = kith.study("cohort.csv", "fatty_liver", id="id", repeats=3, client=client, **STUDY)
    assert_same(far, kith.study("cohort.csv", "fatty_liver", id="id", repeats=3, **STUDY))
    assert os.listdir() == ["cohort.csv"]
    assert studies_held(client) == []


def test_a_failure_on_a_worker_is_raised_here(client, cohort, monkeypatch):
    def beyond_the_last(runs, name, threads, do_runs=_cluster._do_runs):
        return do_runs(range(99, 100), name, threads)

    monkeypatch.setattr("kith._cluster._do_runs", beyond_the_last)
    with pytest.raises(kith.UsageError, match="no run 99"):
        kith.study(cohort, "fatty_liver", repeats=1, client=client, **STUDY)
    assert studies_held(client) == []


def test_ctrl_c_clears_the_cluster_and_keeps_the_finished_runs(client, cohort, tmp_path):
    main = threading.get_ident()
    when_under_way(tmp_path, lambda: signal.pthread_kill(main, signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        kith.study(cohort, "fatty_liver", repeats=250, client=client, output=tmp_path, **STUDY)
    assert 4 <= runs_recorded(tmp_path) < 1000
    assert studies_held(client) == []


def test_a_worker_killed_midway_changes_nothing(client, cohort, tmp_path):
    victim = min(client.run(os.getpid).values())
    killed = when_under_way(tmp_path, lambda: os.kill(victim, signal.SIGKILL))
    far = kith.study(cohort, "fatty_liver", repeats=20, client=client, output=tmp_path, **STUDY)
    assert killed.result() < far.summary["cells_run"] == 80
    assert_same(far, kith.study(cohort, "fatty_liver", repeats=20, **STUDY))
