"""DataFrames that know the run they came from."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from ._errors import UsageError
from ._ids import Ids, objects_among
from ._job import Outcome
from ._pages import Report
from ._tables import Table, Texts

Restore = Callable[[Table], pd.DataFrame]
_Result = TypeVar("_Result", bound="Result")


class Result(pd.DataFrame):
    """A command's main table. What is derived from it is a plain DataFrame."""

    _metadata = ["_outcome", "_frames"]
    _outcome: Outcome
    _frames: dict[str, pd.DataFrame]

    @classmethod
    def _of(
        cls: type[_Result],
        outcome: Outcome,
        main: str,
        restore: Restore = Table.frame,
        restore_main: Restore | None = None,
    ) -> _Result:
        """`restore` makes a table's frame, with the user's own objects."""
        frames = {}
        for file, table in outcome.tables.items():
            name = file.rpartition(".")[0]
            frames[name] = (restore_main if restore_main and name == main else restore)(table)
        result: _Result = cls(frames[main])
        result._frames = frames
        result._outcome = replace(outcome, tables={})
        return result

    @property
    def summary(self) -> dict[str, Any]:
        """What summary.json would hold."""
        return self._outcome.summary

    @property
    def text(self) -> str:
        """What the command would print."""
        return self._outcome.text

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table of the run, by its file's name without the ending."""
        return self._frames

    @property
    def files(self) -> dict[str, bytes]:
        """The other files of the run, such as table.tex."""
        return self._outcome.files

    @property
    def report(self) -> Report | None:
        """None if the run made none."""
        return Report(self._outcome) if "report.html" in self.files else None


def named(index: "pd.Index[Any]") -> "pd.Index[Any]":
    return index.rename("id") if index.names == [None] else index


def indexed_by(ids: Ids | None) -> Restore:
    """Makes a table's column "id" its index, in the user's own objects."""

    def restore(table: Table) -> pd.DataFrame:
        column = table.column(0)
        if table.names[0] != "id" or not isinstance(column, Texts):
            return table.frame()
        return table.frame(named(objects_among(ids, column.texts).take(column.codes)))

    return restore


class Explanation(Result):
    """Each patient's reasons. With `baseline`, a row of Shapley values sums to the log-odds."""

    _metadata = [*Result._metadata, "_patients", "_classes"]
    _patients: Table | None  # the same rows' own values
    _classes: list[Any]  # none if all rows explain the positive one

    def to_shap(self) -> Any:
        """A shap.Explanation, for shap's plots. It needs the package shap."""
        import shap

        if self.summary["explanations"]["method"] != "shapley":
            raise UsageError("GNNExplainer's masks are no Shapley values")
        reasons: pd.DataFrame = self.drop(columns=["class"] if self._classes else [])
        if len(self._classes) == 2:
            # A plot pools the rows, so all must explain one class.
            signs = np.where(self["class"] == self._classes[1], 1, -1)
            odds = ["value"] if "baseline" not in reasons else reasons.columns.tolist()
            reasons[odds] = reasons[odds].mul(signs, axis=0)
        baseline, data = "baseline", None
        if baseline not in reasons:  # the long form: each row's leading features
            rows = (reasons["feature"] == "(baseline)").cumsum().to_numpy()
            reasons = reasons.groupby([rows, "feature"])["value"].sum().unstack(fill_value=0)
            baseline = "(baseline)"
        values = reasons.drop(columns=baseline)
        names = [str(name).removesuffix(" (column)") for name in values.columns]
        if self._patients is not None and baseline == "baseline":
            own = self._patients
            cells = pd.DataFrame({name: own.column(i) for i, name in enumerate(own.names)})
            data = cells.reindex(columns=names).to_numpy(na_value=float("nan"))
        return shap.Explanation(
            values.to_numpy(), reasons[baseline].to_numpy(), data, feature_names=names
        )
