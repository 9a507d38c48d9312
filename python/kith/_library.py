"""The declarations of include/kith, for ctypes, which releases the GIL during each call."""

import ctypes
from collections.abc import Callable, Iterator
from ctypes import POINTER, c_bool, c_char, c_char_p, c_double, c_int, c_int32, c_size_t, c_void_p
from itertools import count, takewhile
from pathlib import Path
from typing import Any

import numpy as np

from ._errors import InputError, KithError, OutputError, UsageError

# kith_column_data, as NumPy lays it out: all of a wide table's columns are then filled at once.
COLUMN = np.dtype(
    [
        ("name", np.uintp),
        ("numbers", np.uintp),
        ("texts", np.uintp),
        ("codes", np.uintp),
        ("text_count", np.int32),
        ("whole", np.bool_),
    ],
    align=True,
)


class TableData(ctypes.Structure):
    _fields_ = (("rows", c_int32), ("column_count", c_int32), ("columns", c_void_p))


class SparseData(ctypes.Structure):
    _fields_ = (
        ("rows", c_int32),
        ("columns", c_int32),
        ("offsets", c_void_p),
        ("indices", c_void_p),
        ("values", c_void_p),
    )


class Output(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("confidential", c_bool),
        ("table", POINTER(TableData)),
        ("bytes", c_void_p),
        ("size", c_size_t),
    )


class OptionInfo(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("letter", c_char),
        ("value_name", c_char_p),
        ("fallback", c_char_p),
        ("help", c_char_p),
        ("kind", c_int),
    )


class ProgressInfo(ctypes.Structure):
    _fields_ = (("stage", c_char * 64), ("fraction", c_double))


class RunResult(ctypes.Structure):
    _fields_ = (
        *((name, c_int32) for name in ("run", "layers", "labels_used")),
        *((name, c_double) for name in ("auc", "accuracy", "seconds")),
    )


Start = ctypes.CFUNCTYPE(None, c_void_p, c_void_p, c_size_t, c_int32)
Collect = ctypes.CFUNCTYPE(c_bool, c_void_p, POINTER(RunResult))


class Cluster(ctypes.Structure):
    _fields_ = (("start", Start), ("collect", Collect), ("user", c_void_p))


_Error = c_char * 1024
_FAILURES = {1: UsageError, 2: InputError, 3: OutputError, 4: MemoryError}
_library = ctypes.CDLL(str(Path(__file__).with_name("libkith.so")))


def _function(name: str, result: Any, *arguments: Any) -> Callable[..., Any]:
    function = _library[f"kith_{name}"]
    function.restype, function.argtypes = result, arguments
    return function


def _raising(name: str, *arguments: Any) -> Callable[..., None]:
    """A function that returns a status, and takes a kith_error last."""
    function = _function(name, c_int, *arguments, c_char_p)

    def call(*values: object) -> None:
        error = _Error()
        if status := function(*values, error):
            raise _FAILURES.get(status, KithError)(error.value.decode(errors="replace"))

    return call


def each(item_at: Callable[..., Any], owner: object) -> Iterator[Any]:
    """The items of a list that is read by counting up until NULL."""
    return takewhile(bool, (item_at(owner, index) for index in count()))


version = _function("version", c_char_p)
job_new = _raising("job_new", c_char_p, POINTER(c_void_p))
job_free = _function("job_free", None, c_void_p)
job_add_input = _raising("job_add_input", c_void_p, c_char_p)
job_set = _raising("job_set", c_void_p, c_char_p, c_char_p)
job_give_table = _raising("job_give_table", c_void_p, c_char_p, POINTER(TableData))
job_give_sparse = _raising("job_give_sparse", c_void_p, c_char_p, POINTER(SparseData))
job_give_fitted = _raising("job_give_fitted", c_void_p, c_char_p, c_void_p)
job_keep_outputs = _function("job_keep_outputs", None, c_void_p)
job_run = _raising("job_run", c_void_p, c_void_p)
job_cancel = _function("job_cancel", None, c_void_p)
job_progress = _function("job_progress", None, c_void_p, POINTER(ProgressInfo))
job_text = _function("job_text", c_char_p, c_void_p)
job_summary = _function("job_summary", c_char_p, c_void_p)
job_output_at = _function("job_output_at", POINTER(Output), c_void_p, c_int)
job_option_at = _function("job_option_at", POINTER(OptionInfo), c_void_p, c_int)
option_choice_at = _function(
    "option_choice_at", c_char_p, POINTER(OptionInfo), c_int, POINTER(c_char_p)
)
fitted_read = _raising("fitted_read", c_char_p, c_size_t, c_char_p, POINTER(c_void_p))
fitted_summary = _function("fitted_summary", c_char_p, c_void_p)
fitted_free = _function("fitted_free", None, c_void_p)
job_use_cluster = _function("job_use_cluster", None, c_void_p, POINTER(Cluster))
study_open = _raising("study_open", c_char_p, c_size_t, POINTER(c_void_p))
study_run = _raising("study_run", c_void_p, c_int32, c_int32, POINTER(RunResult))
study_cancel = _function("study_cancel", None, c_void_p)
study_free = _function("study_free", None, c_void_p)
