"""The scikit-learn estimator."""

import inspect
import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils import Tags, check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, column_or_1d

from ._cohort import Cohort, dense_if_measurements, frame_of_array
from ._errors import InputError, UsageError, warn
from ._ids import from_file
from ._job import Fitted, Job, Outcome, StrPath
from ._labels import Labels, MinusOne, labelled_rows, labels_like
from ._options import Option, describe, options
from ._pages import Report, save
from ._results import Explanation, Restore, Result, indexed_by
from ._tables import Table, Texts, in_pandas, unmasked
from ._wrappers import refuse_unlabelled_class

# These options say where data and results lie, which here is the methods' business.
_NOT_PARAMETERS = {"output", "label", "edges", "features", "sheet", "encoding", "no_report"}
_PARAMETERS: dict[str, Option] = {
    name: option
    for name, option in {**options("predict"), **options("fit")}.items()
    if name not in _NOT_PARAMETERS
}

# Parameters that speak of the fitted table, and that a new one need not have the columns for.
_OF_THE_FITTED_TABLE = {
    "exclude",
    "group",
    "compare",
    "drop",
    "keep",
    "categorical",
    "missing",
    "positive",
}
_OF_THE_REPORT = {"by", "patient_groups", "column_groups", "correct_only"}
_FEW_ROWS = 32  # are scored before anyone could press Ctrl-C


def _classes_of(model: Fitted, fit: Outcome, cohort: Cohort, labels: Labels) -> NDArray[Any]:
    """The user's own label for each of the model's classes.

    The library reads labels as it does a file's, so "Yes" is "yes" and "unknown" is no label.
    """
    table, spelt = fit.tables["predictions.csv"], list(labels.column().texts)
    given, read = labels.codes[cohort.rows_of(table["id"])], table["label"]
    places = []
    for name in model.facts["classes"]:
        if name in spelt:
            places.append(spelt.index(name))
        elif cohort.has_distinct_ids():
            places.append(int(given[read.codes == read.texts.index(name)][0]))
        else:
            raise InputError(f"where ids repeat, write the label {name!r} exactly so")
    for other in np.setdiff1d(given[given >= 0], places) if cohort.has_distinct_ids() else ():
        code = read.codes[given == other][0]
        meaning = repr(read.texts[code]) if code >= 0 else "not diagnosed"
        warn(f"the label {spelt[other]!r} was read as {meaning}")
    return labels.classes[places]


class Classifier(ClassifierMixin, BaseEstimator):
    """Learns from the diagnosed patients, and gives every patient a calibrated risk.

    X is a DataFrame, with its texts and missing values as they are, or an array or a sparse matrix.
    In y, a patient without a diagnosis has NaN, None or -1.

    Attributes
    ----------
    classes_ : ndarray
    predictions_ : Result
        The fitted patients' risks and cross-validated risks, with the fit's `summary` and `text`.

    Parameters
    ----------
    minus_one : 'auto', 'unlabelled', 'class', default='auto'
        What -1 means in y. With 'auto' it is a class if the only other one is +1.
    random_state : int or RandomState, default=None
        scikit-learn's name for `seed`, which it replaces.
    """

    def __init__(
        self, *, minus_one: MinusOne = "auto", random_state: Any = None, **parameters: Any
    ) -> None:
        self.minus_one = minus_one
        self.random_state = random_state
        for name, option in _PARAMETERS.items():
            setattr(self, name, parameters.pop(name, option.default))
        if parameters:
            raise TypeError(
                f"Classifier has no parameter {next(iter(parameters))!r}; "
                "help(kith.Classifier) lists them"
            )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_clone__(self) -> Any:
        refuse_unlabelled_class(self.minus_one)
        return super().__sklearn_clone__()

    def __getstate__(self) -> dict[str, Any]:
        """Without the fitted table, whose dropped columns may be names or notes."""
        state: dict[str, Any] = super().__getstate__()
        return {name: value for name, value in state.items() if name != "_cohort"}

    def _chosen(self) -> dict[str, Any]:
        """The parameters that differ from the library's defaults."""
        chosen = {}
        for name, option in _PARAMETERS.items():
            value = getattr(self, name)
            if name != "id" and not (
                type(value) is type(option.default) and value == option.default
            ):
                chosen[name] = value
        return chosen

    def _chosen_for_fit(self) -> dict[str, Any]:
        chosen = self._chosen()
        if isinstance(self.random_state, int | np.integer):
            chosen["seed"] = self.random_state
        elif self.random_state is not None:
            chosen["seed"] = check_random_state(self.random_state).randint(2**31 - 1)
        return chosen

    def _chosen_for_new_rows(self, *, report: bool = False) -> dict[str, Any]:
        chosen = self._chosen()
        for name in _OF_THE_FITTED_TABLE | (set() if report else _OF_THE_REPORT):
            chosen.pop(name, None)
        # The model holds it already, and to assume it again would round the risks anew.
        if chosen.get("prevalence") == self._fit_options.get("prevalence"):
            chosen.pop("prevalence", None)
        return chosen

    @staticmethod
    def _job(command: str, cohort: Cohort, chosen: dict[str, Any], model: Any = None) -> Job:
        job = Job(command)
        if model:
            job.add_input("the model", model)
        cohort.give_to(job)
        job.set({name: value for name, value in chosen.items() if name in options(command)})
        return job

    @staticmethod
    def _table(X: Any) -> Any:
        """A DataFrame, a sparse matrix or an array."""
        if isinstance(X := in_pandas(X), pd.DataFrame):
            return X
        return check_array(unmasked(X), accept_sparse=True, dtype=None, ensure_all_finite=False)

    def _labels(self, y: Any) -> Labels:
        if y is None:
            raise UsageError("Classifier requires y to be passed, but the target y is None")
        if isinstance(y, str):
            raise UsageError(f"y holds the labels, as in fit(X.drop(columns={y!r}), X[{y!r}])")
        if not isinstance(y, pd.Series) and np.asarray(y, object).ndim == 2:
            column_or_1d(np.asarray(y), warn=True)
        return Labels(y, self.minus_one)

    def fit(self, X: Any, y: Any, *, edges: Any = None, features: Any = None) -> "Classifier":
        """`edges` replace the graph of similar patients, and sparse `features` X's columns.

        `edges` are a NetworkX graph, a table or a path that names rows by X's index or by the
        column `id`, or else a sparse matrix with a row for each of X's.
        """
        table, labels = dense_if_measurements(self._table(X)), self._labels(y)
        labels.check_discrete()
        cohort = Cohort(table, labels, id=self.id, edges=edges, features=features)
        chosen = self._chosen_for_fit()
        needed = {name: value for name, value in chosen.items() if name not in _OF_THE_REPORT}
        outcome = self._job("fit", cohort, {**needed, "no_report": True}).run()
        model = Fitted(outcome.files.pop("model.kith"))
        self._adopt(model, _classes_of(model, outcome, cohort, labels))
        self._cohort, self._fit_options = cohort, chosen
        self.predictions_ = Result._of(outcome, "predictions", self._restorer(cohort))
        self.n_features_in_ = table.shape[1]
        self._columns = [str(name) for name in getattr(table, "columns", ())]
        if self._columns and all(isinstance(name, str) for name in table.columns):
            self.feature_names_in_ = np.array(self._columns, object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        return self

    def _adopt(self, model: Fitted, classes: NDArray[Any]) -> None:
        """`classes` are in the model's order, which puts the positive one last."""
        self._model = model
        self._class_named = dict(zip(model.facts["classes"], classes.tolist(), strict=True))
        self._order = np.argsort(classes)
        self.classes_ = classes[self._order]

    def _restorer(self, cohort: Cohort) -> Restore:
        def restore(table: Table) -> pd.DataFrame:
            meanings = dict.fromkeys(("predicted", "label", "class"), self._class_named)
            if cohort.ids and (table.names[0] == "source" or "from_row" in table.names):
                objects = dict(zip(cohort.ids.texts, cohort.ids.objects.tolist(), strict=True))
                meanings |= dict.fromkeys(("source", "target", "from", "to"), objects)
            for place, column in table.others.items():
                if isinstance(column, Texts) and (meaning := meanings.get(table.names[place])):
                    table.others[place] = column.translated(meaning)
            return indexed_by(cohort.ids)(table)

        return restore

    def _new_table(self, X: Any) -> Any:
        """Columns match by name where both sides have names, and otherwise by their place."""
        check_is_fitted(self)
        table = self._table(X)
        named, is_sparse = isinstance(table, pd.DataFrame), sparse.issparse(table)
        if named and (self._columns or not hasattr(self, "n_features_in_")):
            return table
        expected = getattr(self, "n_features_in_", table.shape[1])
        if table.shape[1] != expected:
            raise InputError(
                f"X has {table.shape[1]} features, but Classifier is expecting {expected} "
                "features as input"
            )
        if self._model.facts["sparse_features"] and not self._columns:
            return table if is_sparse else sparse.csr_array(np.asarray(table, float))
        frame = table if named else frame_of_array(table.toarray() if is_sparse else table)
        names = self._columns or [f"x{i}" for i in range(expected)]
        if not self._columns and (lacking := set(self._model.facts["columns"]).difference(names)):
            raise InputError(
                f"the model reads the column {max(lacking)!r}, and this array has only x0 to "
                f"{names[-1]}. If it was fitted on a DataFrame, give one"
            )
        return frame.set_axis(names, axis=1)

    def _new_cohort(self, table: Any, y: Any = None, **parts: Any) -> Cohort:
        id = self.id if self.id in getattr(table, "columns", ()) else None
        labels = None if y is None else labels_like(y, self.classes_)
        return Cohort(table, labels, id=id, **parts)

    def _predict(self, X: Any, edges: Any, features: Any) -> Table:
        table = self._new_table(X)
        cohort = self._new_cohort(table, edges=edges, features=features, anonymous=True)
        chosen = {**self._chosen_for_new_rows(), "no_report": True}
        job = self._job("predict", cohort, chosen, self._model)
        outcome = job.run(brief=table.shape[0] <= _FEW_ROWS and edges is None)
        return outcome.tables["predictions.csv"]

    def predict_proba(self, X: Any, *, edges: Any = None, features: Any = None) -> NDArray[Any]:
        """Each row's probability of each of `classes_`. No row depends on the others."""
        columns = self._predict(X, edges, features)
        if self._model.facts["positive"] is None:
            risks = [columns[f"p_{name}"] for name in self._class_named]
        else:
            risks = [1 - columns["risk"], columns["risk"]]
        return np.column_stack([risks[place] for place in self._order])

    def predict(self, X: Any, *, edges: Any = None, features: Any = None) -> NDArray[Any]:
        """The positive class where the risk reaches `threshold`; without one, the likeliest."""
        predicted = self._predict(X, edges, features)["predicted"]
        classes = [self._class_named[name] for name in predicted.texts]
        return np.array(classes, self.classes_.dtype).take(np.asarray(predicted.codes))

    def predictions(
        self, X: Any, y: Any = None, *, edges: Any = None, features: Any = None
    ) -> Result:
        """The table of `kith predict`, which says why a risk is doubtful. With y, its `summary`
        and `text` validate the model."""
        outcome, cohort = self._run_predict(X, y, edges, features, no_report=True)
        return Result._of(outcome, "predictions", self._restorer(cohort))

    def _run_predict(
        self, X: Any, y: Any, edges: Any, features: Any, *, no_report: bool
    ) -> tuple[Outcome, Cohort]:
        table = self._new_table(X)
        cohort = self._new_cohort(table, y, edges=edges, features=features)
        chosen = {**self._chosen_for_new_rows(report=not no_report), "no_report": no_report}
        for name in ("group", "compare"):
            if getattr(self, name) in getattr(table, "columns", ()):
                chosen[name] = getattr(self, name)
        return self._job("predict", cohort, chosen, self._model).run(), cohort

    def score(
        self, X: Any, y: Any, sample_weight: Any = None, *, edges: Any = None, features: Any = None
    ) -> float:
        """The accuracy on the rows that have a label."""
        predicted = self.predict(X, edges=edges, features=features)
        rows, labels = labelled_rows(self, self._table(X), y)
        weights = None if sample_weight is None else np.asarray(sample_weight)[rows]
        return float(accuracy_score(labels, predicted[rows], sample_weight=weights))

    def _fitted_cohort(self, *parts: Any) -> Cohort:
        """`parts` are the arguments that have no meaning without X."""
        check_is_fitted(self)
        if any(part is not None for part in parts):
            raise UsageError("y, edges and features belong to X; pass that too, or leave them out")
        if not hasattr(self, "_cohort"):
            raise UsageError(
                "a loaded, unpickled or copied Classifier does not hold its table; pass X"
            )
        return self._cohort

    def explain(
        self, X: Any = None, *, edges: Any = None, features: Any = None, **more: Any
    ) -> Explanation:
        """The reasons for the risks of X's rows, or else of the fitted ones.

        It takes the options of `kith explain`, such as patients=[17, 204] or method="gnnexplainer".
        """
        if X is None:
            cohort = self._fitted_cohort(edges, features).unlabelled()
            chosen = {
                **self._chosen_for_new_rows(),
                "exclude": self._fit_options.get("exclude"),
            }
        else:
            table = self._new_table(X)
            cohort = self._new_cohort(table, edges=edges, features=features)
            chosen = self._chosen_for_new_rows()
        assert cohort.ids
        job = self._job("explain", cohort, {**chosen, "no_report": True}, self._model)
        job.set({**more, "patients": cohort.ids.texts_of_option(more.get("patients"))})
        outcome = job.run()
        reasons = Explanation._of(outcome, "explanations", self._restorer(cohort))
        ids, columns = outcome.tables["explanations.csv"].column(0), self._model.facts["columns"]
        reasons._patients = cohort.values_of(ids, columns) if cohort.has_distinct_ids() else None
        reasons._classes = [] if self._model.facts["positive"] else self.classes_.tolist()
        return reasons

    def suggest(
        self,
        X: Any = None,
        y: Any = None,
        *,
        count: int | None = None,
        edges: Any = None,
        features: Any = None,
    ) -> Result:
        """The undiagnosed patients whose diagnoses would teach most, best first.

        They are chosen among the fitted rows, or among X's. With X it needs no fit, and no labels.
        """
        if X is None:
            cohort, chosen = self._fitted_cohort(y, edges, features), self._fit_options
        else:
            labels = None if y is None else self._labels(y)
            table = dense_if_measurements(self._table(X))
            cohort = Cohort(table, labels, id=self.id, edges=edges, features=features)
            chosen = self._chosen_for_fit()
        outcome = self._job("suggest", cohort, {**chosen, "count": count}).run()
        return Result._of(outcome, "suggestions", indexed_by(cohort.ids))

    def report(
        self, X: Any = None, y: Any = None, *, edges: Any = None, features: Any = None
    ) -> Report:
        """The fit's report, for which the fit is run again. With X, that of new patients instead,
        which validates the model if y is given too."""
        if X is None:
            cohort = self._fitted_cohort(y, edges, features)
            return Report(self._job("fit", cohort, self._fit_options).run())
        return Report(self._run_predict(X, y, edges, features, no_report=False)[0])

    def save(self, path: StrPath, *, shareable: bool = False) -> None:
        """Writes the command's model.kith, which holds the patients' values.

        After a fit with shareable=True it can write shareable.kith instead, which holds none.
        """
        check_is_fitted(self)
        content: bytes | None = self._model.content
        if shareable and self._model.facts["rows"]:
            fit = getattr(self, "predictions_", None)
            content = None if fit is None else fit.files.get("shareable.kith")
        if content is None:
            raise UsageError("there is no shareable model; fit with Classifier(shareable=True)")
        save(path, content, confidential=bool(self._model.facts["rows"]) and not shareable)

    @classmethod
    def load(cls, path: StrPath, **parameters: Any) -> "Classifier":
        """Reads a model that `save` or `kith fit` wrote. The file holds no other parameter than
        the model's name; labels come back as integers or truth values if they read as such."""
        model = Fitted(Path(path).read_bytes(), str(path))
        facts = model.facts
        known = facts["model"] in _PARAMETERS["model"].choices
        self = cls(**{"model": facts["model"] if known else "auto", **parameters})
        classes = from_file(facts["classes"]).to_numpy()
        if sorted(facts["classes"]) == ["False", "True"]:
            classes = classes == "True"
        self._adopt(model, classes)
        self._fit_options = {}
        self._columns = [facts["text"]] if facts["text"] else facts["columns"]
        # An array's constant columns were dropped, so its model does not know its width.
        if all(map(re.compile(r"x\d+").fullmatch, self._columns)):
            self._columns = []
        else:
            self.n_features_in_ = len(self._columns)
            self.feature_names_in_ = np.array(self._columns, object)
        return self


# scikit-learn finds an estimator's parameters in this signature.
_own = list(inspect.signature(Classifier.__init__).parameters.values())[:-1]
Classifier.__init__.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
    _own
    + [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=option.default)
        for name, option in _PARAMETERS.items()
    ]
)
Classifier.__doc__ = (
    f"{inspect.cleandoc(Classifier.__doc__ or '')}\n{describe(_PARAMETERS.values())}"
)
