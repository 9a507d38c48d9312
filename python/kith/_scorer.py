"""Scoring where only some rows have a label."""

from typing import Any

from sklearn.metrics import get_scorer
from sklearn.utils import _safe_indexing

from ._labels import labelled_rows


class LabelledScorer:
    """One of scikit-learn's scorers, such as "roc_auc", that passes over unlabelled rows."""

    def __init__(self, scoring: Any) -> None:
        self.scorer = get_scorer(scoring)

    def __call__(self, estimator: Any, X: Any, y: Any) -> float:
        rows, labels = labelled_rows(estimator, X, y)
        return float(self.scorer(estimator, _safe_indexing(X, rows), labels))
