"""kith.Classifier, beside the command and inside scikit-learn."""

import html
import os
import pickle
import stat
import sys
import types
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse
from scipy.special import logit
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    cross_val_predict,
    cross_val_score,
    train_test_split,
)
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.utils.estimator_checks import parametrize_with_checks

import kith

pytestmark = pytest.mark.filterwarnings("ignore::kith.KithWarning")


@pytest.fixture(scope="module")
def X(cohort):
    return cohort.drop(columns="fatty_liver")


@pytest.fixture(scope="module")
def y(cohort):
    return cohort["fatty_liver"]


@pytest.fixture(scope="module")
def new():
    return kith.synth(rows=60, seed=1).drop(columns="fatty_liver")


@pytest.fixture(scope="module")
def model(X, y):
    return kith.Classifier().fit(X, y)


def assert_as_written(risks, path, column="risk"):
    """Equal in every digit that the command writes."""
    written = pd.read_csv(path, dtype=str)[column]
    assert [f"{risk:.{17 if risk > 0.999 else 9}g}" for risk in risks] == written.tolist()


@parametrize_with_checks([kith.Classifier(threads=1)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("parameters", "options"),
    [
        ({}, ""),
        (
            {"model": "gcn", "epochs": 5, "random_state": 3, "prevalence": 0.2, "drop": ["a*"]},
            "--model gcn --epochs 5 --seed 3 --prevalence 0.2 --drop a*",
        ),
        (
            {"missing": {"age": [50, 51]}, "exclude": "sex=male"},
            "--missing age=50 --missing age=51 --exclude sex=male",
        ),
    ],
)
def test_it_gives_the_commands_predictions(cohort, X, y, new, command, parameters, options):
    model = kith.Classifier(**parameters).fit(X, y)
    risks = model.predict_proba(new)
    assert not os.listdir()
    cohort.to_csv("t.csv")
    new.to_csv("new.csv")
    command(f"fit t.csv --id id --label fatty_liver --no-report {options} -o fit")
    command("predict fit/model.kith new.csv --no-report -o new")
    assert_as_written(model.predictions_["risk"], "fit/predictions.csv")
    assert_as_written(risks[:, 1], "new/predictions.csv")
    assert model.predict(new).tolist() == pd.read_csv("new/predictions.csv")["predicted"].tolist()

    loaded = kith.Classifier.load("fit/model.kith")
    assert loaded.classes_.tolist() == [0, 1]
    assert (loaded.predict_proba(new) == risks).all()
    model.save("mine.kith")
    assert stat.S_IMODE(os.stat("mine.kith").st_mode) == 0o600
    command("predict mine.kith new.csv --no-report -o mine")
    assert_as_written(risks[:, 1], "mine/predictions.csv")


def test_a_rows_risk_depends_on_nothing_else(model, new):
    risks = model.predict_proba(new)
    with ThreadPoolExecutor(3) as threads:
        alone = list(threads.map(lambda i: model.predict_proba(new.iloc[[i]])[0], range(len(new))))
    assert (np.array(alone) == risks).all()
    assert (model.predict_proba(new.iloc[::-1, ::-1].assign(more="x")) == risks[::-1]).all()
    assert (model.predict_proba(new.to_numpy()) == risks).all()
    odd = model.predictions(new.assign(age=[500, *new["age"][1:]]))
    assert odd["caution"].iloc[0].startswith("far outside the cohort: age is 500")
    with pytest.warns(kith.KithWarning, match="has not seen, such as 'cigars'"):
        model.predict_proba(new.iloc[:1].assign(smoking="cigars"))
    with pytest.raises(kith.InputError, match="unit seems to have changed in 'bmi'"):
        model.predict_proba(new.assign(bmi=new["bmi"] * 100))


def test_any_dtype_reads_as_its_csv_does(X, y, command):
    random = np.random.default_rng(0)
    gaps = random.random(len(X)) < 0.1
    days = pd.Series(random.integers(0, 5, len(X)), X.index)
    table = X.convert_dtypes().assign(
        sex=X["sex"].astype("category"),
        smoking=X["smoking"].astype(object).mask(gaps, None),
        bmi=X["bmi"].astype(object),
        old=X["age"] > 60,
        tall=(days > 2).astype("boolean").mask(gaps),
        site=days.astype("category"),
        hba1c=(5.5 + days / 10).astype("float32"),
        grade=pd.Categorical(days.to_numpy()[::-1], ordered=True),
        seen=pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D").mask(gaps),
        at=pd.Timestamp("2024-01-01 08:30", tz="UTC") + pd.to_timedelta(days, "D"),
        crp=np.where(gaps, "<5", days + 5),
    )
    model = kith.Classifier(missing={"hba1c": 5.7}).fit(table, y.astype("Int64"))
    table.assign(y=y).to_csv("t.csv")
    command("fit t.csv --id id --label y --categorical site --missing hba1c=5.7 --no-report -o fit")
    assert_as_written(model.predictions_["risk"], "fit/predictions.csv")
    summary = model.predictions_.summary
    assert [name for name in table if name not in summary["columns"]] == ["seen", "at"]
    risks = model.predictions_["risk"].tolist()
    assert model.predict_proba(table)[:, 1].tolist() == risks
    assert [model.predict_proba(table.iloc[[i]])[0, 1] for i in range(30)] == risks[:30]


@pytest.mark.parametrize(
    ("healthy", "ill", "unknown", "kind"),
    [
        (0, 1, -1, np.array),
        (0, 1, None, list),
        (-1, 1, np.nan, np.array),
        (False, True, None, lambda cells: pd.array(cells, "boolean")),
        ("no", "yes", -1, list),
        ("no", "yes", "-1", pd.Series),
        (0, 1, 9, lambda cells: np.ma.masked_equal(cells, 9)),
        ("no", "yes", np.nan, pd.Categorical),
        ("no", "yes", "unknown", np.array),
    ],
)
def test_labels_come_back_as_given(model, X, y, healthy, ill, unknown, kind):
    other = kith.Classifier().fit(X, kind([{0: healthy, 1: ill}.get(c, unknown) for c in y]))
    assert other.classes_.tolist() == [healthy, ill]
    assert (other.predict_proba(X) == model.predict_proba(X)).all()
    assert other.predict(X).tolist() == [ill if c else healthy for c in model.predict(X)]
    assert other.predictions_["predicted"].tolist() == other.predict(X).tolist()


def test_a_label_that_is_no_class_is_named(X, y):
    with pytest.warns(kith.KithWarning, match="'unknown' was read as not diagnosed"):
        kith.Classifier(folds=1).fit(X, y.map({0: "no ", 1: "yes"}).fillna("unknown"))


def test_labels_in_another_order_are_refused(model, X, y):
    numbered = X.reset_index(), y.reset_index(drop=True)
    by_number = [part.rename_axis("patient") for part in numbered]
    shuffled = numbered[1].sample(frac=1, random_state=0)
    for call in (
        lambda: kith.Classifier().fit(X, y[::-1]),
        lambda: kith.Classifier().fit(numbered[0], numbered[1][::-1]),
        lambda: kith.Classifier(id="id").fit(numbered[0], y[::-1]),
        lambda: kith.study(X, y[::-1].to_frame()),
        lambda: model.score(X[:200], y[::-1][:200]),
        lambda: kith.Classifier().fit(numbered[0][50:], shuffled[50:]),
        lambda: kith.Classifier().fit(
            *train_test_split(numbered[0], shuffled, random_state=0)[::2]
        ),
        lambda: kith.Classifier().fit(by_number[0][:200], by_number[1][100:]),
        lambda: kith.Classifier(id="id", folds=1).fit(numbered[0], y).score(numbered[0], y[::-1]),
    ):
        with pytest.raises(kith.InputError, match="another order"):
            call()
    assert model.score(X[9:].reset_index(), numbered[1][9:]) == model.score(X[9:], y[9:])
    # One side was reset, after a shuffle of both or before a split of both.
    drawn = shuffled.index[:200]
    assert model.score(X.iloc[drawn].reset_index(), shuffled[:200]) == model.score(
        X.iloc[drawn], y.iloc[drawn]
    )
    assert model.score(X[9:].reset_index()[::2], numbered[1][9::2]) == model.score(X[9::2], y[9::2])
    with pytest.raises(kith.InputError, match="300 rows and 200 labels"):
        model.score(X, y[:200])


@pytest.mark.parametrize("mark", [-1, np.nan])
def test_no_wrapper_makes_a_class_of_the_unlabelled(X, y, mark):
    marked, known, folds = y.fillna(mark), y.notna(), KFold(2)
    model = kith.Classifier(folds=1)
    risks_of = partial(cross_val_predict, method="predict_proba", cv=folds)
    for estimator, jobs in (model, None), (make_pipeline(FunctionTransformer(), model), 2):
        with pytest.raises(kith.InputError, match="cross_val_predict takes .* not diagnosed"):
            risks_of(estimator, X, marked, n_jobs=jobs)
    if mark != -1:  # the others refuse NaN themselves
        return
    members = [("kith", model)]
    for wrapper in (
        VotingClassifier(members, voting="soft"),
        StackingClassifier(members, cv=folds),
        OneVsRestClassifier(model),
        CalibratedClassifierCV(model, cv=folds),
    ):
        with pytest.raises(kith.InputError, match=f"{type(wrapper).__name__} takes -1"):
            wrapper.fit(X, marked)
        assert clone(wrapper).fit(X[known], y[known]).predict_proba(X).shape == (len(X), 2)
    assert set(cross_val_predict(model, X, marked, cv=folds)) == {0, 1}
    assert risks_of(model, X[known], 2 * y[known] - 1).shape == (known.sum(), 2)
    assert risks_of(kith.Classifier(minus_one="class", folds=1), X, marked).shape == (len(X), 3)


def test_an_argument_that_cannot_be_used_is_refused(model, X, y, tmp_path):
    for call in (lambda: model.report(y=y), lambda: model.explain(edges=[(1, 2)])):
        with pytest.raises(kith.UsageError, match="belong to X"):
            call()
    for labels in (X["bmi"], y.map({0: 0, 1: "ill"})):
        with pytest.raises(kith.InputError, match="all integers or all texts"):
            kith.Classifier().fit(X, labels)
    with pytest.raises(kith.OutputError, match="absent/model.kith: No such file"):
        model.save(tmp_path / "absent/model.kith")


def test_measurements_in_a_sparse_matrix_are_a_table(X, y):
    texts = list(X.select_dtypes(exclude="number"))
    encoder = make_column_transformer(
        (OneHotEncoder(), texts), remainder="passthrough", sparse_threshold=1
    )
    packed = encoder.fit_transform(X)
    model = kith.Classifier(folds=1)
    risks = model.fit(packed, y).predict_proba(packed)
    assert (risks[:, 1] == model.fit(packed.toarray(), y).predictions_["risk"]).all()


def test_only_an_array_may_be_all_leaks():
    labels = np.arange(40) % 2
    toy = np.random.default_rng(0).random((40, 2)) + 5 * labels[:, None]
    with pytest.warns(kith.KithWarning, match="'x1' alone gives the diagnosis away"):
        assert kith.Classifier(drop="x0").fit(toy, labels).predictions_.summary["columns"] == ["x1"]
    with pytest.raises(kith.InputError, match="--allow-separation"):
        kith.Classifier().fit(pd.DataFrame(toy), labels)


def test_minus_one_and_the_positive_class(model, X, y):
    known = y.notna()
    signs = kith.Classifier(folds=1).fit(X[known], 2 * y[known] - 1)
    assert signs.classes_.tolist() == [-1, 1]
    assert signs.score(X, 2 * y - 1) == np.mean(signs.predict(X[known]) == 2 * y[known] - 1)
    three = y.mask(known & (X["age"] > 60), -1)
    with pytest.raises(kith.InputError, match="minus_one"):
        kith.Classifier().fit(X, three)
    all_three = kith.Classifier(minus_one="class", folds=1).fit(X, three)
    assert all_three.classes_.tolist() == [-1, 0, 1]

    named = kith.Classifier(positive="case", threshold=0.1).fit(X, y.map({0: "control", 1: "case"}))
    assert named.classes_.tolist() == ["case", "control"]
    assert named.predict_proba(X)[:, 0].tolist() == model.predictions_["risk"].tolist()
    assert ((named.predict(X) == "case") == (model.predictions_["risk"] >= 0.1)).all()


def test_an_exclusion_can_pick_one_visit_of_each_id(X, y):
    visits = X.assign(patient=np.arange(len(X)) // 2, visit=np.arange(len(X)) % 2)
    model = kith.Classifier(id="patient", exclude="visit=1", write_graph=True).fit(visits, y)
    assert model.predictions_.index.tolist() == list(range(150))
    assert model.predictions_["label"].dropna().tolist() == y[::2].dropna().tolist()
    assert set(model.predictions_.tables["edges"]["source"]) <= set(range(150))


def test_it_works_in_a_search_on_two_processes(X, y):
    marked, folds = y.fillna(-1).astype(int), KFold(2)
    pipeline = make_pipeline(FunctionTransformer(), kith.Classifier())
    scorer = kith.LabelledScorer("roc_auc")
    grid = {"classifier__model": ["auto", "lr"]}
    search = GridSearchCV(pipeline, grid, scoring=scorer, cv=folds, n_jobs=2).fit(X, marked)
    first = kith.Classifier().fit(X[150:], y[150:])
    test = y[:150].dropna()
    auc = roc_auc_score(test, first.predict_proba(X.loc[test.index])[:, 1])
    assert search.cv_results_["split0_test_score"][0] == auc > 0.7
    accuracies = cross_val_score(pipeline, X, marked, cv=folds, n_jobs=2)
    assert accuracies[0] == np.mean(first.predict(X.loc[test.index]) == test)


def test_a_pickle_holds_no_dropped_column(X, y, new):
    model = kith.Classifier().fit(X.assign(name=[f"Ann {i}" for i in range(len(X))]), y)
    content = pickle.dumps(model)
    assert b"Ann 1" not in content
    back = pickle.loads(content)
    assert (back.predict_proba(new) == model.predict_proba(new)).all()
    with pytest.raises(kith.UsageError, match="pass X"):
        back.report()


def test_a_model_of_an_array_can_be_loaded_and_shared(X, y, tmp_path):
    cells = X.select_dtypes("number").assign(constant=1).to_numpy()
    model = kith.Classifier(shareable=True).fit(cells, y)
    model.save(tmp_path / "m")
    model.save(tmp_path / "s", shareable=True)
    risks = model.predict_proba(cells)
    assert (kith.Classifier.load(tmp_path / "m").predict_proba(cells) == risks).all()
    with pytest.raises(kith.InputError, match="has only x0 to x2"):
        kith.Classifier.load(tmp_path / "m").predict_proba(cells[:, :3])
    shared = kith.Classifier.load(tmp_path / "s").predict_proba(cells)
    assert np.corrcoef(shared[:, 1], risks[:, 1])[0, 1] > 0.9
    (tmp_path / "m").write_bytes(b"id,age")
    with pytest.raises(kith.InputError, match="m is not a kith model"):
        kith.Classifier.load(tmp_path / "m")


def test_reasons_add_up_and_convert_for_shap(model, X, y, new, monkeypatch):
    rows = new.set_axis([7, 7, *range(58)])
    reasons = model.explain(rows)
    assert reasons.index.tolist() == rows.index.tolist()
    assert list(reasons) == ["baseline", *X]
    assert reasons.sum(axis=1).tolist() == pytest.approx(
        logit(model.predict_proba(new)[:, 1]), abs=1e-4
    )
    assert model.explain(rows, patients=7).index.tolist() == [7, 7, 7]
    with pytest.raises(kith.UsageError, match="empty"):
        model.explain(patients=[])
    chosen = model.explain(patients=X.index[[200, 5]])
    assert chosen.index.tolist() == X.index[[5, 200]].tolist()

    stand_in = types.SimpleNamespace(Explanation=lambda *parts, **names: (parts, names))
    monkeypatch.setitem(sys.modules, "shap", stand_in)
    (values, baselines, data), names = chosen.to_shap()
    assert (values.sum(axis=1) + baselines).tolist() == pytest.approx(chosen.sum(axis=1).tolist())
    assert data[1, :3].tolist() == X.iloc[200, :3].tolist()
    assert names == {"feature_names": list(X)}

    pair = kith.Classifier(folds=1).fit(X, y + 1)  # neither is the positive one
    assert set(pair.predict(new)) == {1, 2}
    (values, baselines, _), _ = pair.explain(new).to_shap()
    odds = logit(pair.predict_proba(new)[:, 1])
    assert values.sum(axis=1) + baselines == pytest.approx(odds, abs=1e-4)


def test_suggestions_are_the_commands(model, cohort, X, command):
    cohort.to_csv("t.csv")
    command("suggest t.csv --id id --label fatty_liver --count 4 -o next")
    assert model.suggest(count=4).equals(pd.read_csv("next/suggestions.csv", index_col="id"))
    numbered = X.reset_index(drop=True).assign(number=1000 + np.arange(len(X)))
    first = kith.Classifier(id="number").suggest(numbered)
    assert len(first) == 10
    assert first.index.isin(numbered["number"]).all()


def test_a_notebook_gets_the_report_in_a_frame_and_no_patient(model, X, y, tmp_path):
    report = model.report()
    shown = report._repr_html_()
    assert shown.count("<") == 2
    assert shown.startswith('<iframe sandbox="allow-scripts"')
    assert "Risk of fatty_liver" in html.unescape(shown)
    assert "synthetic-0" not in shown + repr(report.patients) + model._repr_html_()
    assert not hasattr(report.patients, "_repr_html_")
    assert "synthetic-00001" in report.patients.show()._repr_html_()
    report.patients.save(tmp_path / "p.html")
    assert stat.S_IMODE((tmp_path / "p.html").stat().st_mode) == 0o600
    assert os.listdir(tmp_path) == ["p.html"]

    other = kith.synth(rows=200, labels=200, seed=2)
    validation = model.report(other, other["fatty_liver"])
    auc = roc_auc_score(other["fatty_liver"], model.predict_proba(other)[:, 1])
    assert f"{auc:.2f}" in validation.html
    assert model.predictions(other, other["fatty_liver"]).summary["metrics"][
        "auc"
    ] == pytest.approx(auc)
    assert "<svg" in validation.figures["roc"]


def test_own_edges_and_sparse_features(command):
    graph = nx.planted_partition_graph(2, 40, 0.2, 0.02, seed=0)
    words = sparse.random(80, 30, 0.2, random_state=0, format="csc")
    y = np.where(np.arange(80) % 4 == 0, np.arange(80) // 40, -1)
    nx.write_edgelist(graph, "e.txt", data=False)
    io.mmwrite("x.mtx", words)
    pd.Series(y, name="y").mask(y < 0).to_csv("t.csv", index_label="id")
    command("fit t.csv --id id --label y --edges e.txt --features x.mtx --no-report -o fit")
    for edges in (graph, nx.to_scipy_sparse_array(graph), Path("e.txt")):
        model = kith.Classifier().fit(words, y, edges=edges)
        assert_as_written(model.predictions_["risk"], "fit/predictions.csv")
    assert_as_written(model.predict_proba(words, edges=graph)[:, 1], "fit/predictions.csv")
    truth = np.arange(80) // 40
    assert model.score(words, truth, edges=graph) == np.mean(
        model.predictions_["predicted"] == truth
    )
    assert set(model.explain(patients=3)["feature"]) > {"(baseline)"}
    with pytest.raises(kith.UsageError, match="your own graph"):
        model.predict(words)
    with pytest.raises(kith.InputError, match="the id '80' is not in the table"):
        kith.Classifier().fit(words, y, edges=[(0, 1), (1, 80)])


def test_it_learns_from_notes():
    notes = [f"{'fever cough' if i % 2 else 'well rested'} visit w{i % 7}" for i in range(60)]
    labels = [i % 2 if i < 20 else None for i in range(60)]
    model = kith.Classifier(text="note").fit(pd.DataFrame({"note": notes}), labels)
    assert model.predict(pd.DataFrame({"note": ["a cough", "rested"]})).tolist() == [1, 0]
