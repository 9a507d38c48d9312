"""The patients of one call: their table, labels, ids, links and sparse features."""

import copy
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from ._errors import InputError, UsageError
from ._graphs import graph_of
from ._ids import Ids, factorized, texts_among
from ._job import Job, is_path
from ._labels import Labels
from ._options import options
from ._tables import Column, Table, Texts, coded_columns, table_of, unmasked

_WIDEST_TABLE = 1000
_FILLED = 0.9


def dense_if_measurements(data: Any) -> Any:
    """A ColumnTransformer packs measurements and one-hot codes into a sparse matrix. Scaling its
    rows, as suits counts of words, would spoil the measurements."""
    matrix: Any = data
    if not sparse.issparse(data) or matrix.ndim != 2 or matrix.shape[1] > _WIDEST_TABLE:
        return data
    filled = np.bincount(matrix.nonzero()[1], minlength=1).max()
    return matrix.toarray() if filled > _FILLED * matrix.shape[0] else data


def frame_of_array(array: Any) -> pd.DataFrame:
    cells = np.asarray(unmasked(array))
    if cells.ndim != 2:
        raise InputError(f"a table has rows and columns, and this has the shape {cells.shape}")
    return pd.DataFrame(cells, columns=[f"x{i}" for i in range(cells.shape[1])], copy=False)


class Cohort:
    """It holds copies, and can be pickled. The ids are the column `id`, or else the index."""

    def __init__(
        self,
        data: Any,
        label: str | Labels | None = None,
        *,
        id: str | None = None,
        edges: Any = None,
        features: Any = None,
        anonymous: bool = False,
    ) -> None:
        """An `anonymous` one spares the work on ids and categories, where only the order counts."""
        self.ids: Ids | None = None
        self._options: dict[str, Any] = {"id": id}
        if sparse.issparse(data):
            if features is not None:
                raise UsageError("the table is a sparse matrix, so it takes no other features")
            features = data
            data = pd.DataFrame(index=pd.RangeIndex(np.shape(features)[0]))
        self._features = self._own_features(features)
        paths = list(data) if isinstance(data, list | tuple) else [data]
        if paths and all(map(is_path, paths)):
            if isinstance(label, Labels):
                raise UsageError("with a file, name the column of labels")
            self._inputs: list[Any] = paths
        else:
            frame = data if isinstance(data, pd.DataFrame) else frame_of_array(data)
            table = table_of(frame)
            # A bare array that needs this is a toy problem, and no clinic's table.
            self._options["allow_separation"] = frame is not data or None
            self._inputs = [table]
            if not anonymous or edges is not None or not table.names:
                self._options["id"] = self._name_rows(frame, table, id)
            else:
                self._options["id"] = None
            if not anonymous:
                self._options["categorical"] = coded_columns(frame)
            if isinstance(label, Labels):
                label.check_rows(data, table.rows, id)
                label = table.add(label.name, label.column())
        self._options["label"] = label
        self._edges = edges if edges is None or is_path(edges) else self._edge_table(edges)

    @staticmethod
    def _own_features(features: Any) -> Any:
        if features is None or is_path(features):
            return features
        if np.iscomplexobj(features):
            raise InputError("Complex data not supported")
        return sparse.csr_array(features, dtype=np.float64, copy=True)

    def _name_rows(self, frame: pd.DataFrame, table: Table, id: str | None) -> str:
        if id in table.names:
            place = table.names.index(id)
            codes, distinct = factorized(frame.iloc[:, place])
            self.ids = Ids(distinct.rename(id))
            # Only its texts are new: the library judges repeats, once --exclude has had its turn.
            table.others[place] = Texts(codes, self.ids.texts)
            return str(id)
        if id is not None and id != frame.index.name:
            raise InputError(f"id is {id!r}, and the table has no such column")
        numbers = None if frame.index.is_unique else [str(row + 1) for row in range(table.rows)]
        self.ids = Ids(frame.index, numbers)
        return table.add(id or "index", Texts(np.arange(table.rows), self.ids.texts))

    def _edge_table(self, edges: Any) -> Table:
        graph = graph_of(edges)
        if self.ids is None:
            if sparse.issparse(edges):
                raise UsageError("a matrix of edges needs the table as a DataFrame, not as a file")
            return graph.table(texts_among(None, graph.nodes))
        if sparse.issparse(edges):
            rows = self._inputs[0].rows
            if len(graph.nodes) != rows or not self.has_distinct_ids():
                raise InputError(
                    f"the matrix of edges has {len(graph.nodes)} rows, and needs one for each of "
                    f"the table's {rows}, whose ids must be distinct"
                )
            return graph.table(self.ids.texts)
        if not self.ids.objects.is_unique:
            raise InputError("edges name rows by the index, which repeats; reset it, or give id=")
        return graph.table(self.ids.texts_of(graph.nodes))

    def unlabelled(self) -> "Cohort":
        same = copy.copy(self)
        same._options = {**self._options, "label": None}
        return same

    def has_distinct_ids(self) -> bool:
        """They may repeat where `exclude` leaves one row of each."""
        return self.ids is not None and len(self.ids.texts) == self._inputs[0].rows

    def rows_of(self, ids: Column) -> NDArray[Any]:
        """Where the ids of a result lie in the table. Of those that repeat, the last."""
        table = self._inputs[0]
        own = table[self._options["id"]]
        assert self.ids and isinstance(ids, Texts)
        rows = np.zeros(len(own.texts) + 1, np.intp)
        rows[own.codes] = np.arange(table.rows)
        return np.asarray(rows[self.ids.places(ids.texts)][ids.codes])

    def values_of(self, ids: Column, names: list[str]) -> Table:
        """These patients' values, in those of the named columns that the table has."""
        table: Table = self._inputs[0]
        return table.part(set(names), self.rows_of(ids))

    def give_to(self, job: Job) -> None:
        for source in self._inputs:
            job.add_input("the table", source)
        taken = options(job.command)
        job.set({name: value for name, value in self._options.items() if name in taken})
        for name, source in (("edges", self._edges), ("features", self._features)):
            if source is not None:
                job.set({name: job.give(f"the {name}", source)})
