"""Which of the labels are diagnoses, and which say "not diagnosed"."""

from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ._errors import InputError, UsageError
from ._tables import Texts, spell, unmasked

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


class Labels:
    """Row i has classes[codes[i]], or no label if its code is -1."""

    def __init__(self, y: Any, minus_one: MinusOne = "auto") -> None:
        if minus_one not in ("auto", "unlabelled", "class"):
            raise UsageError(f"minus_one is {minus_one!r}; choose 'auto', 'unlabelled' or 'class'")
        if isinstance(y, pd.DataFrame) and y.shape[1] == 1:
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

    def check_order(self, table: Any, id: Any = None) -> None:
        """Labels match rows by place. Refuses an index that would match them otherwise."""
        own = self._index
        if own is None or not isinstance(table, pd.DataFrame) or own.equals(table.index):
            return
        ids = table[id] if id is not None and id in table else None
        keys = [table.index, *([pd.Index(ids)] if isinstance(ids, pd.Series) else [])]
        if len(own) != len(table) or any(map(own.equals, keys)):
            return
        for key in keys:
            mine, theirs = set(own.tolist()), set(key.tolist())
            # Row numbers that were reset on one side overlap by chance, and names do not.
            if mine == theirs or (own.dtype.kind not in "iuf" and mine & theirs):
                raise InputError(
                    "y has the rows of X in another order. Match them by index with "
                    "y.loc[X.index], or by place with y.to_numpy()"
                )

    def column(self) -> Texts:
        values = self.classes.tolist()
        plain = [int(v) if isinstance(v, float) and v.is_integer() else v for v in values]
        return Texts(self.codes, [spell(value) for value in plain])


def labels_like(y: Any, classes: NDArray[Any]) -> Labels:
    """In them, -1 means what it meant in the fit."""
    return Labels(y, "class" if {-1, "-1"}.intersection(classes.tolist()) else "unlabelled")


def labelled_rows(X: Any, y: Any, classes: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Their places and their labels."""
    labels = labels_like(y, classes)
    labels.check_order(X)
    rows = np.flatnonzero(labels.codes >= 0)
    return rows, labels.classes[labels.codes[rows]]
