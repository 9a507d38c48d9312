"""The library knows patients and nodes by texts. This keeps the user's own objects beside them."""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ._errors import UsageError
from ._tables import spell_each

_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")


def index_of(objects: Iterable[Any]) -> "pd.Index[Any]":
    """An index that changes no object: neither a tuple to levels, nor 1 beside 2.5 to 1.0."""
    index: pd.Index[Any] = pd.Index(list(objects), dtype=object, tupleize_cols=False)
    return index.infer_objects() if index.inferred_type in ("integer", "string") else index


def factorized(column: "pd.Series[Any]") -> "tuple[NDArray[Any], pd.Index[Any]]":
    """Each cell's place among the distinct ones, or -1 if it is missing; and those."""
    # pandas would size its hash table for all the cells, and a graph's ids recur.
    cells = column.to_numpy() if column.dtype == np.int64 else column
    places, distinct = pd.factorize(cells, size_hint=1024)
    objects = pd.Index(distinct, tupleize_cols=False)
    # A column of a float array, or one that once had a gap, has integers as floats.
    if objects.dtype.kind == "f" and ((whole := objects.to_numpy(float)) % 1 == 0).all():
        objects = pd.Index(whole.astype(np.int64)) if (abs(whole) < 2**53).all() else objects
    return places, objects


def _survive_reading(texts: list[str]) -> bool:
    return (
        "".join(texts).isprintable()
        and list(map(str.strip, texts)) == texts
        and all(texts)
        and "\n'" not in "\n".join(["", *texts])
    )


class Ids:
    """A distinct text for each object: as it prints, or else its repr and its place."""

    def __init__(self, objects: "pd.Index[Any]", texts: list[str] | None = None) -> None:
        self.objects = objects
        self.texts = texts or spell_each(objects)
        self._as_they_print = not texts
        if texts or objects.dtype.kind in "iu":
            return
        taken = set(self.texts)
        if len(taken) == len(self.texts) and _survive_reading(self.texts):
            return
        seen = set()
        for place, text in enumerate(self.texts):
            if text in seen or not _survive_reading([text]):
                text = f"({objects[place]!a}) #{place}".replace("\n", " ")
                while text in taken:
                    text += "#"
                self.texts[place] = text
            seen.add(text)

    @cached_property
    def _by_text(self) -> "pd.Index[Any]":
        return pd.Index(self.texts, dtype=object)

    def places(self, texts: Any) -> NDArray[np.intp]:
        if isinstance(texts, list) and texts == self.texts:  # as in most results
            return np.arange(len(texts))
        return np.asarray(self._by_text.get_indexer(pd.Index(texts, dtype=object)))

    def at(self, places: NDArray[np.intp]) -> "pd.Index[Any]":
        objects = self.objects.take(places)
        plain = objects.dtype == object and objects.nlevels == 1
        return index_of(objects).rename(objects.name) if plain else objects

    def texts_of(self, objects: "pd.Index[Any]") -> list[str]:
        """An object that is not here goes as it prints, and the library will name it."""
        texts = spell_each(objects)
        if self._as_they_print and objects.dtype == self.objects.dtype == np.int64:
            return texts
        known = dict(zip(self.objects.tolist(), self.texts, strict=True))
        return list(map(known.get, objects.tolist(), texts))

    def including(self, objects: "pd.Index[Any]") -> "Ids":
        """With those of `objects` whose texts are new."""
        texts = pd.Index(self.texts_of(objects), dtype=object)
        new = (self.places(texts) < 0) & ~texts.duplicated()
        if not new.any():
            return self
        return Ids(index_of([*self.objects, *objects[new]]), [*self.texts, *texts[new]])

    def texts_of_option(self, chosen: Any) -> list[str] | None:
        """For an option that takes one id or several. A tuple is one id, if there is such an id."""
        if chosen is None:
            return None
        several = pd.api.types.is_list_like(chosen) and not (
            isinstance(chosen, tuple) and chosen in self.objects.tolist()
        )
        wanted = index_of(chosen if several else [chosen])
        if wanted.empty:  # an option without a value would stand for all
            raise UsageError("the list of ids is empty; name at least one")
        texts = self.texts_of(wanted)
        if not self.objects.is_unique:
            named = set(wanted.tolist())
            pairs = zip(self.objects.tolist(), self.texts, strict=True)
            texts += [text for item, text in pairs if item in named]
        return list(dict.fromkeys(texts))


def texts_among(ids: Ids | None, objects: "pd.Index[Any]") -> list[str]:
    """`ids` is None where the library has them from a file."""
    return ids.texts_of(objects) if ids else spell_each(objects)


def objects_among(ids: Ids | None, texts: Any) -> "pd.Index[Any]":
    return ids.at(ids.places(texts)) if ids else from_file(texts)


def from_file(texts: Iterable[Any]) -> "pd.Index[Any]":
    """A file's ids become integers if that loses nothing, as it would of 007."""
    listed = list(texts)
    plain = all(map(_INTEGER.fullmatch, map(str, listed)))
    return pd.Index(np.array(list(map(int, listed)), np.int64) if plain else listed)
