"""Columns on their way between pandas and the C library."""

import bisect
import ctypes
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from . import _library as c
from ._errors import InputError

_NUMERIC_OBJECTS = ("floating", "integer", "mixed-integer-float", "decimal")
_CELLS_AT_ONCE = 100_000


class Texts(NamedTuple):
    """Row i holds texts[codes[i]]. The code -1 is missing."""

    codes: NDArray[np.integer[Any]]
    texts: Sequence[str]

    def cells(self) -> NDArray[np.object_]:
        return np.array([*self.texts, None], dtype=object).take(self.codes)

    def translated(self, meanings: Mapping[str, Any]) -> NDArray[Any]:
        """Each row's object, or NaN."""
        objects = pd.Series([meanings.get(text, np.nan) for text in self.texts] or [np.nan])
        return np.asarray(pd.api.extensions.take(objects.to_numpy(), self.codes, allow_fill=True))


Column = NDArray[Any] | Texts


@dataclass
class Table:
    """A column is in `others` by its place, or else is the row of `numbers` for that place."""

    rows: int
    names: list[str] = field(default_factory=list)
    numbers: NDArray[np.float64] = field(default_factory=lambda: np.empty((0, 0)))
    number_places: list[int] = field(default_factory=list)  # of each row of `numbers`, rising
    others: dict[int, Column] = field(default_factory=dict)

    def column(self, place: int) -> Column:
        if place in self.others:
            return self.others[place]
        numbers: NDArray[np.float64] = self.numbers[bisect.bisect_left(self.number_places, place)]
        return numbers

    def __getitem__(self, name: str) -> Any:
        return self.column(self.names.index(name))

    def add(self, name: str, column: Column) -> str:
        """Appends a column under a name that no other has, and returns that name."""
        while name in self.names:
            name += "_"
        self.others[len(self.names)] = column
        self.names.append(name)
        return name

    def part(self, names: Container[str], rows: NDArray[Any]) -> "Table":
        """A copy of these rows, in those of the named columns that it has."""
        wanted = [place for place, name in enumerate(self.names) if name in names]
        part = Table(len(rows), [self.names[place] for place in wanted])
        for new, place in enumerate(wanted):
            if (column := self.others.get(place)) is None:
                part.number_places.append(new)
            else:
                part.others[new] = (column.cells() if isinstance(column, Texts) else column)[rows]
        chosen = np.searchsorted(self.number_places, [wanted[new] for new in part.number_places])
        part.numbers = self.numbers[np.ix_(chosen, rows)]
        return part

    def frame(self, index: "pd.Index[Any] | None" = None) -> pd.DataFrame:
        """It shares `numbers`. An `index` takes the place of the first column."""
        first = 0 if index is None else 1
        frame = pd.DataFrame(self.numbers.T, index, copy=False)
        for place, column in sorted(self.others.items())[first:]:
            cells = column.cells() if isinstance(column, Texts) else column
            frame.insert(place - first, -1 - place, cells)
        frame.columns = pd.Index(self.names[first:])
        return frame

    def lay_out(self, keep: list[object]) -> c.TableData:
        """The kith_table_data, which points into what it adds to `keep`."""
        columns = np.zeros(len(self.names), c.COLUMN)
        columns["name"] = _lay_out_texts(self.names, keep)
        first = address(self.numbers, np.float64, keep)
        columns["numbers"][self.number_places] = first + 8 * self.rows * np.arange(
            len(self.numbers)
        )
        for place, column in self.others.items():
            if isinstance(column, Texts):
                texts = address(_lay_out_texts(column.texts, keep), np.uintp, keep)
                codes = address(column.codes, np.int32, keep)
                columns[place] = (columns["name"][place], 0, texts, codes, len(column.texts), False)
            else:
                columns["numbers"][place] = address(column, np.float64, keep)
        return c.TableData(self.rows, len(columns), address(columns, c.COLUMN, keep))


def address(values: Any, dtype: Any, keep: list[object]) -> int:
    array = np.ascontiguousarray(values, dtype)
    keep.append(array)
    return array.ctypes.data


def _lay_out_texts(texts: Sequence[str], keep: list[object]) -> NDArray[Any]:
    """The address of each text. Half a surrogate pair is left for the library to refuse."""
    joined = np.frombuffer("\0".join(["", *texts, ""]).encode(errors="surrogatepass"), np.uint8)
    starts: NDArray[Any] = (joined == 0).nonzero()[0][:-1] + 1
    if len(starts) != len(texts):
        raise InputError("a text or a column's name holds the character NUL; remove it")
    starts += address(joined, np.uint8, keep)
    return starts


def spell(value: object) -> str:
    return value.decode(errors="surrogateescape") if isinstance(value, bytes) else str(value)


def spell_each(objects: "pd.Index[Any]") -> list[str]:
    plain = objects.inferred_type in ("integer", "string")
    return list(map(str if plain else spell, objects.tolist()))


def in_pandas(data: Any) -> Any:
    """Converts a table of Polars or Arrow, and leaves all else."""
    return data.to_pandas() if hasattr(type(data), "to_pandas") else data


def unmasked(cells: Any) -> Any:
    """NumPy's conversions would drop a mask, and show what lies under it."""
    if not isinstance(cells, np.ma.MaskedArray) or not cells.mask.any():
        return cells
    gap: Any = np.nan if cells.dtype.kind == "f" else None
    return np.where(cells.mask, gap, cells.data)


def _as_printed(singles: NDArray[np.float64]) -> NDArray[np.float64]:
    """A float32's 5.7 is 5.6999998, which would fail hba1c>=5.7. Six digits always survive it."""
    with np.errstate(all="ignore"):
        scale = 10.0 ** np.clip(5 - np.floor(np.log10(abs(singles))), 0, 22)
        short = np.round(singles * scale) / scale
        return np.where(short.astype(np.float32) == singles, short, singles)


def _column_of(name: str, kind: str, values: Any) -> Column:
    """Of an array that holds no plain numbers."""
    if kind == "c":
        raise InputError(f"Complex data not supported, and column '{name}' holds some")
    if kind == "m":
        return np.asarray(pd.to_timedelta(values) / pd.Timedelta(days=1), np.float64)
    try:
        codes, distinct = pd.factorize(values)
    except TypeError as error:
        message = f"column '{name}': each cell of this argument must be a string or a number"
        raise TypeError(f"{message} ({error})") from None
    distinct = np.asarray(distinct, object)
    if pd.api.types.infer_dtype(distinct) in _NUMERIC_OBJECTS:
        return np.asarray(np.append(distinct.astype(np.float64), np.nan)[codes])
    return Texts(codes, [spell(value) for value in distinct])


def table_of(frame: pd.DataFrame) -> Table:
    """A copy. Truth values and dates become the texts that to_csv would write."""
    names = [str(name) for name in frame.columns.tolist()]
    dtypes = frame.dtypes.tolist()
    kinds = np.array([dtype.kind for dtype in dtypes], "U1")
    numeric = (kinds == "f") | (kinds == "i") | (kinds == "u")
    places, other_places = numeric.nonzero()[0], (~numeric).nonzero()[0].tolist()
    if len(frame) == 1:  # Python objects then cost less than pandas' work on each column
        cells = frame.iloc[0].to_numpy(object)[None]
        block = cells[:, places]
        block[pd.isna(block)] = np.nan
        others: list[Any] = [cells[:, place] for place in other_places]
    else:
        part = frame.take(places, axis=1) if other_places else frame
        block = part.to_numpy(np.float64, copy=True, na_value=np.nan)
        others = [frame.iloc[:, place].array for place in other_places]
    columns = {
        place: _column_of(names[place], kinds[place], values)
        for place, values in zip(other_places, others, strict=True)
    }
    numbers = np.ascontiguousarray(block.T, np.float64)
    sizes = np.array([getattr(dtypes[place], "itemsize", 8) for place in places.tolist()])
    if len(singles := ((kinds[places] == "f") & (sizes == 4)).nonzero()[0]):
        for some in np.array_split(singles, 1 + len(singles) * len(frame) // _CELLS_AT_ONCE):
            numbers[some] = _as_printed(numbers[some])
    return Table(len(frame), names, numbers, places.tolist(), columns)


def coded_columns(frame: pd.DataFrame) -> list[str]:
    """The columns of unordered categories that the library would take for measurements."""
    return [
        str(name)
        for name, dtype in frame.dtypes.items()
        if isinstance(dtype, pd.CategoricalDtype)
        and not dtype.ordered
        and dtype.categories.inferred_type not in ("boolean", "datetime64", "empty")
        and pd.to_numeric(pd.Series(dtype.categories.astype(str)), errors="coerce").notna().all()
    ]


def _copy(start: int, dtype: Any, count: int) -> NDArray[Any]:
    array = np.empty(count, dtype)
    ctypes.memmove(array.ctypes.data, start, array.nbytes)
    return array


def copy_of_result(data: c.TableData) -> Table:
    """Counts and places become integers."""
    columns = _copy(data.columns, c.COLUMN, data.column_count)
    real = (columns["numbers"] != 0) & ~columns["whole"]
    numbers = np.empty((real.sum(), data.rows))
    first, size = numbers.ctypes.data, 8 * data.rows
    for row, start in enumerate(columns["numbers"][real].tolist()):
        ctypes.memmove(first + row * size, start, size)
    others: dict[int, Any] = {}
    for place in (~real).nonzero()[0].tolist():
        _, start, texts, codes, text_count, _ = columns[place].tolist()
        if start:
            whole = _copy(start, np.float64, data.rows)
            gaps = np.isnan(whole).any()
            others[place] = pd.array(whole, "Int64") if gaps else whole.astype(np.int64)
        else:
            others[place] = Texts(_copy(codes, np.int32, data.rows), _texts_at(texts, text_count))
    names = np.ascontiguousarray(columns["name"])
    places = real.nonzero()[0].tolist()
    return Table(data.rows, _texts_at(names.ctypes.data, len(names)), numbers, places, others)


def _texts_at(start: int, count: int) -> list[str]:
    return list(map(bytes.decode, ctypes.cast(start, ctypes.POINTER(ctypes.c_char_p))[:count]))
