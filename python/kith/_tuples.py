"""Tables of tuples, for hyper=True. Each column has ids of its own."""

import csv
import io
from typing import Any

import pandas as pd

from ._graphs import frame_of
from ._ids import Ids, factorized, index_of, objects_among, texts_among
from ._job import is_path
from ._options import spell_values
from ._tables import Table, Texts, spell


def _named_frame(source: Any) -> pd.DataFrame:
    frame = frame_of(source)
    unnamed = isinstance(frame.columns, pd.RangeIndex)
    names = [f"column{i + 1}" if unnamed else str(name).strip() for i, name in enumerate(frame)]
    return frame.set_axis(names, axis=1)


class Tuples:
    """`source` is what the job is given. `ids` is empty if that is a path."""

    def __init__(self, source: Any, columns: Any) -> None:
        self.source = source
        self.ids: dict[str, Ids] = {}
        self._in_use: list[str] = []
        if is_path(source):
            return
        frame = _named_frame(source)
        self.source = Table(len(frame))
        for place, name in enumerate(frame):
            codes, objects = factorized(frame.iloc[:, place])
            ids = Ids(objects)
            self.ids[self.source.add(str(name), Texts(codes, ids.texts))] = ids
        names = [text.decode() for text in spell_values(columns)] or list(self.ids)
        if set(names) <= self.ids.keys():
            self._in_use = names

    def _name_at(self, place: int) -> str:
        return self._in_use[place] if place < len(self._in_use) else ""

    def _text_of(self, column: str, item: object) -> str:
        return texts_among(self.ids.get(column), index_of([item]))[0]

    def more(self, source: Any) -> Any:
        """Other tuples of the same columns, which match by name or else by place."""
        if is_path(source):
            return source
        frame = _named_frame(source)
        table = Table(len(frame))
        for place, name in enumerate(map(str, frame)):
            codes, objects = factorized(frame.iloc[:, place])
            known = name if name in self.ids else self._name_at(place)
            if known in self.ids:
                self.ids[known] = self.ids[known].including(objects)
            table.add(name, Texts(codes, texts_among(self.ids.get(known), objects)))
        return table

    def node_texts(self, nodes: "pd.Index[Any]") -> list[str]:
        """A node is (column, id), or an id that only one column has."""
        return [
            f"{node[0]}:{self._text_of(*node)}"
            if isinstance(node, tuple) and len(node) == 2
            else spell(node)
            for node in nodes.tolist()
        ]

    def pattern_text(self, pattern: Any) -> str:
        """A tuple with None in its open places, as --complete takes it."""
        if isinstance(pattern, str):
            return pattern
        line = io.StringIO()
        csv.writer(line, lineterminator="").writerow(
            "?" if item is None else self._text_of(self._name_at(place), item)
            for place, item in enumerate(pattern)
        )
        return line.getvalue()

    def nodes_of(self, texts: Any, counts: dict[str, int]) -> pd.MultiIndex:
        """The index of an embedding, which lists each column's ids in turn as column:id."""
        nodes: list[tuple[str, Any]] = []
        for name, count in counts.items():
            prefix = len(name) + name.count(":") + 1
            own = [text[prefix:] for text in texts[len(nodes) : len(nodes) + count]]
            nodes += [(name, item) for item in objects_among(self.ids.get(name), own).tolist()]
        return pd.MultiIndex.from_tuples(nodes, names=["column", "id"])
