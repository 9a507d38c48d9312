"""The functions on a table of patients, and what every call has in common."""

import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
from pathlib import Path

import pandas as pd
import pytest

import kith

SMALL = {"models": ["lr", "auto"], "labels_per_class": [2, 5], "repeats": 2}
ENDLESS = {"models": "gcn", "epochs": 1_000_000, "threads": 1}


def test_a_study_gives_the_commands_results_and_writes_nothing(cohort, command):
    results = kith.study(cohort, "fatty_liver", **SMALL)
    assert not os.listdir()
    cohort.to_csv("t.csv")
    command(
        "study t.csv --id id --label fatty_liver --models lr,auto --labels-per-class 2,5 "
        "--repeats 2 -o out"
    )
    for name, table in results.tables.items():
        expected = pd.read_csv(f"out/{name}.csv")
        columns = expected.columns.drop(["seconds", "attack"], errors="ignore")
        assert list(table) == list(expected)
        pd.testing.assert_frame_equal(table[columns], expected[columns], atol=1e-6)
    assert results.files["table.tex"] == Path("out/table.tex").read_bytes()
    assert "300 patients" in results.text
    assert pickle.loads(pickle.dumps(results)).summary["cells"] == 8

    resumed = kith.study(Path("t.csv"), "fatty_liver", id="id", output="out", **SMALL)
    assert resumed.summary["cells_reused"] == 8
    assert resumed.report.html == Path("out/report.html").read_text()
    apart = kith.study(cohort.iloc[:, :-1], cohort["fatty_liver"].fillna(-1), **SMALL)
    assert apart["value"].tolist() == results["value"].tolist() == resumed["value"].tolist()


def test_advice_is_the_commands(cohort, command):
    edges = pd.DataFrame({"from": cohort.index[1:], "to": cohort.index[:-1]})
    advice = kith.advise(cohort, "fatty_liver", edges=edges)
    cohort.to_csv("t.csv")
    edges.to_csv("e.csv", index=False)
    command("advise t.csv --id id --label fatty_liver --edges e.csv -o out")
    expected = pd.read_csv("out/advice.csv")
    pd.testing.assert_frame_equal(advice, expected, check_frame_type=False, atol=1e-4)


def test_options_come_from_the_library():
    damping = kith.options("rank")["damping"]
    assert (damping.kind, damping.default) == (float, 0.85)
    assert damping.help[:30] in kith.rank.__doc__
    assert "gcn" in kith.options("fit")["model"].choices
    with pytest.raises(kith.UsageError, match="did you mean --damping"):
        kith.rank([(1, 2)], dampin=0.5)
    with pytest.raises(ValueError, match="above 0 and below 1"):
        kith.rank([(1, 2)], damping=2)
    with pytest.raises(kith.UsageError, match="is '0.1,0.2'"):
        kith.rank([(1, 2)], damping=[0.1, 0.2])


def test_failures_and_warnings_carry_the_librarys_words(cohort, tmp_path):
    broken = cohort.astype({"age": object})
    broken.iloc[6, 0] = "sixty"
    with pytest.raises(kith.InputError, match="row 7, column 'age': 'sixty' is not a number"):
        kith.study(broken, "fatty_liver", **SMALL)
    (tmp_path / "file").touch()
    with pytest.raises(OSError, match="cannot write"):
        kith.study(cohort, "fatty_liver", output=tmp_path / "file", **SMALL)
    with pytest.warns(kith.KithWarning, match="left out the column 'copy'") as caught:
        kith.study(cohort.assign(copy=cohort["fatty_liver"].fillna(0)), "fatty_liver", **SMALL)
    assert caught[0].filename == __file__


def test_ctrl_c_stops_a_job_that_shows_its_progress(cohort, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    shown = []

    def press_once_it_shows():  # which this thread can only do if the job has let go of the GIL
        for _ in range(600):
            shown.append(capsys.readouterr().err)
            if "%" in shown[-1]:
                break
            time.sleep(0.05)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=press_once_it_shows).start()
    with pytest.raises(KeyboardInterrupt):
        kith.study(cohort, "fatty_liver", **ENDLESS)
    assert "%" in shown[-1]
    assert "kith" not in [thread.name for thread in threading.enumerate()]


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_can_use_threads(cohort):
    def work():
        kith.study(cohort, "fatty_liver", threads=2, **SMALL)

    def work_and_fork():  # off the main thread, a job runs on the caller's
        work()
        child.start()

    child = multiprocessing.get_context("fork").Process(target=work, daemon=True)
    thread = threading.Thread(target=work_and_fork)
    thread.start()
    thread.join()
    child.join(60)
    assert child.exitcode == 0
