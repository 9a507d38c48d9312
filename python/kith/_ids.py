"""The library knows patients and nodes by texts. This keeps the user's own objects beside them."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ._errors import UsageError
from ._tables import spell


def index_of(objects: Iterable[Any]) -> "pd.Index[Any]":
    """An index that changes no object: neither a tuple to levels, nor 1 beside 2.5 to 1.0."""
    index: pd.Index[Any] = pd.Index(list(objects), dtype=object, tupleize_cols=False)
    return index.infer_objects() if index.inferred_type in ("integer", "string") else index


def factorized(column: "pd.Series[Any]") -> "tuple[NDArray[Any], pd.Index[Any]]":
    """Each cell's place among the distinct ones, or -1 if it is missing; and those."""
    places, distinct = column.factorize()
    objects = pd.Index(distinct, tupleize_cols=False)
    # A column of a float array, or one that once had a gap, has integers as floats.
    if objects.dtype.kind == "f" and ((whole := objects.to_numpy(float)) % 1 == 0).all():
        objects = pd.Index(whole.astype(np.int64)) if (abs(whole) < 2**53).all() else objects
    return places, objects


def _survives_reading(text: str) -> bool:
    return text.isprintable() and text == text.strip() and text[:1] not in ("", "'")


class Ids:
    """A distinct text for each object: as it prints, or else its repr and its place."""

    def __init__(self, objects: "pd.Index[Any]", texts: list[str] | None = None) -> None:
        self.objects = objects
        self.texts = texts or [spell(item) for item in objects.tolist()]
        if texts or objects.dtype.kind in "iu":
            return
        taken = set(self.texts)
        seen = set()
        for place, text in enumerate(self.texts):
            if text in seen or not _survives_reading(text):
                text = f"({objects[place]!a}) #{place}".replace("\n", " ")
                while text in taken:
                    text += "#"
                self.texts[place] = text
            seen.add(text)

    @cached_property
    def _by_text(self) -> "pd.Index[Any]":
        return pd.Index(self.texts, dtype=object)

    def places(self, texts: Any) -> NDArray[np.intp]:
        return np.asarray(self._by_text.get_indexer(texts))

    def objects_of(self, texts: Any) -> "pd.Index[Any]":
        objects = self.objects.take(self.places(texts))
        plain = objects.dtype == object and objects.nlevels == 1
        return index_of(objects).rename(objects.name) if plain else objects

    def texts_of(self, objects: "pd.Index[Any]") -> list[str]:
        """An object that is not here goes as it prints, and the library will name it."""
        known = dict(zip(self.objects.tolist(), self.texts, strict=True))
        return [known.get(item) or spell(item) for item in objects.tolist()]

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
    return ids.texts_of(objects) if ids else [spell(item) for item in objects.tolist()]


def objects_among(ids: Ids | None, texts: "pd.Series[Any]") -> "pd.Index[Any]":
    return ids.objects_of(texts) if ids else pd.Index(from_file(texts))


def from_file(texts: "pd.Series[Any]") -> "pd.Series[Any]":
    """A file's ids become integers if that loses nothing, as it would of 007."""
    plain = texts.notna().all() and texts.str.fullmatch(r"0|-?[1-9][0-9]{0,17}").all()
    return texts.astype("int64") if plain else texts
