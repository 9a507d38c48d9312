"""Which of the labels are diagnoses, and which say "not diagnosed"."""

from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ._errors import InputError, UsageError
from ._tables import Texts, in_pandas, spell, unmasked

MinusOne = Literal["auto", "unlabelled", "class"]


def _minus_one_is_a_class(others: list[Any], beside_gaps: bool) -> bool:
    if others == [1]:
        return True
    if beside_gaps and len(others) > 1:
        raise InputError(
            "y has both missing labels and -1, so -1 may be a class or mean unlabelled. "
            "Say which, with minus_one='class' or minus_one='unlabelled'"
        )
    return False


def _may_be_renumbered(a: "pd.Index[Any]", b: "pd.Index[Any]") -> bool:
    """Whether one index may be a reset of the other. A split by place keeps two rising ones so."""
    counting = pd.RangeIndex(len(a))
    rising = a.is_monotonic_increasing and b.is_monotonic_increasing
    return bool(rising or counting.equals(a) or counting.equals(b))


class Labels:
    """Row i has classes[codes[i]], or no label if its code is -1."""

    def __init__(self, y: Any, minus_one: MinusOne = "auto") -> None:
        if minus_one not in ("auto", "unlabelled", "class"):
            raise UsageError(f"minus_one is {minus_one!r}; choose 'auto', 'unlabelled' or 'class'")
        if isinstance(y := in_pandas(y), pd.DataFrame) and y.shape[1] == 1:
            y = y.iloc[:, 0]
        name = getattr(y, "name", None)
        self.name = (name.strip() if isinstance(name, str) else "") or "label"
        self._index = y.index if isinstance(y, pd.Series) else None
        # NumPy would make texts of the NaN and -1 in a list of texts.
        cells = np.array(y, object) if isinstance(y, list | tuple) else np.asarray(unmasked(y))
        if isinstance(getattr(y, "dtype", None), pd.api.extensions.ExtensionDtype):
            cells = np.asarray(y.astype(object))
        if cells.ndim == 2 and cells.shape[1] == 1:
            cells = cells[:, 0]
        if cells.ndim != 1:
            raise InputError(f"y should be a 1d array, and its shape is {cells.shape}")
        codes, distinct = pd.factorize(cells)
        values = distinct.tolist()
        empty: set[object] = {"", b""}
        marks: set[object] = {-1, "-1"}
        if marks.intersection(values) and minus_one != "class":
            others = [value for value in values if value not in marks | empty]
            others = [1 if value == "1" else value for value in others]
            if minus_one != "auto" or not _minus_one_is_a_class(others, bool((codes < 0).any())):
                empty |= marks
        kept = np.array([value not in empty for value in values], bool)
        self.codes: NDArray[Any] = np.append(np.where(kept, kept.cumsum() - 1, -1), -1)[codes]
        self.classes: NDArray[Any] = distinct[kept]
        if cells.dtype == object and pd.api.types.infer_dtype(self.classes) != "string":
            self.classes = pd.Series(self.classes).infer_objects().to_numpy()

    def check_discrete(self) -> None:
        kind = pd.api.types.infer_dtype(self.classes)
        if kind in ("integer", "boolean", "string", "bytes", "empty"):
            return
        if kind != "floating" or not all(value.is_integer() for value in self.classes.tolist()):
            what = "continuous" if kind == "floating" else kind
            raise InputError(
                f"Unknown label type: {what}. The classes must be all integers or all texts"
            )

    def check_rows(self, table: Any, rows: int, id: Any = None) -> None:
        """Labels match rows by place. Refuses an index that would match them otherwise."""
        if len(self.codes) != rows:
            raise InputError(f"there are {rows} rows and {len(self.codes)} labels")
        own = self._index
        if own is None or not isinstance(table, pd.DataFrame) or own.equals(table.index):
            return
        ids = table[id] if id is not None and id in table else None
        keys = [table.index, *([pd.Index(ids)] if isinstance(ids, pd.Series) else [])]
        if any(map(own.equals, keys)):
            return
        mine = set(own.tolist())
        for key in keys:
            theirs = set(key.tolist())
            if mine.isdisjoint(theirs):
                continue
            # Row numbers that were reset on one side overlap by chance, and names do not.
            named = own.dtype.kind not in "iuf" or (own.name is not None and own.name == key.name)
            if named or mine == theirs or not _may_be_renumbered(own, table.index):
                raise InputError(
                    "the index of y has rows of X in another order. Match them by index with "
                    "y.loc[X.index], or by place with y.to_numpy()"
                )

    def column(self) -> Texts:
        values = self.classes.tolist()
        plain = [int(v) if isinstance(v, float) and v.is_integer() else v for v in values]
        return Texts(self.codes, [spell(value) for value in plain])


def labels_like(y: Any, classes: NDArray[Any]) -> Labels:
    """In them, -1 means what it meant in the fit."""
    return Labels(y, "class" if {-1, "-1"}.intersection(classes.tolist()) else "unlabelled")


def labelled_rows(estimator: Any, X: Any, y: Any) -> tuple[NDArray[Any], NDArray[Any]]:
    """Their places and their labels."""
    labels = labels_like(y, estimator.classes_)
    rows = X.shape[0] if hasattr(X, "shape") else len(X)
    labels.check_rows(X, rows, getattr(estimator, "id", None))
    known = np.flatnonzero(labels.codes >= 0)
    return known, labels.classes[labels.codes[known]]
