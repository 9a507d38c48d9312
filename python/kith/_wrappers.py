"""scikit-learn's tools that number the labels anew before an estimator sees them."""

import sys
from types import FrameType

import numpy as np
from sklearn.preprocessing import LabelEncoder

from ._errors import InputError
from ._labels import Labels, MinusOne


def _classes_in_use(frame: FrameType) -> list[object]:
    """Those of an encoder among a call's variables, and of the wrapper that it fits."""
    return [
        vars(value).get("classes_")
        for name, value in list(frame.f_locals.items())
        if isinstance(value, LabelEncoder) or (name == "self" and frame.f_code.co_name == "fit")
    ]


def refuse_unlabelled_class(minus_one: MinusOne) -> None:
    """Raises if such a tool is among the callers, and has made a class of "not diagnosed".

    The numbers that it hands to `fit` cannot be told from true classes, and `fit` may run in
    another process. So this is for the moment when the tool clones the estimator.
    """
    frame: FrameType | None = sys._getframe()
    while frame := frame and frame.f_back:
        if not frame.f_globals.get("__name__", "").startswith("sklearn."):
            continue
        for classes in _classes_in_use(frame):
            if not isinstance(classes, np.ndarray) or classes.ndim != 1:
                continue
            if marks := classes[Labels(classes, minus_one).codes < 0].tolist():
                owner = frame.f_locals.get("self")
                tool = frame.f_code.co_name if owner is None else type(owner).__name__
                raise InputError(
                    f"{tool} takes {marks[0]!r} in y for a class, and it means not diagnosed. Give "
                    "it the diagnosed rows only. For cross-validated risks that learn from all "
                    "rows, see a fit's predictions_. If -1 is a class, say minus_one='class'"
                )
