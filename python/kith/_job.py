"""The handles of the C API: a job, and a loaded model."""

import ctypes
import json
import os
import threading
import weakref
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeGuard

import numpy as np

from . import _library as c
from ._errors import warn
from ._options import options, spell_name, spell_values
from ._progress import Bar
from ._tables import Table, address, copy_of_result

StrPath = str | os.PathLike[str]

_QUIET_SECONDS = 0.5  # a shorter job shows no bar
_TICK_SECONDS = 0.1


def is_path(source: object) -> TypeGuard[StrPath]:
    return isinstance(source, str | os.PathLike)


def free_with(owner: object, free: Callable[..., None], handle: ctypes.c_void_p) -> None:
    # Not at exit, when a thread may still be at work on it.
    weakref.finalize(owner, free, handle).atexit = False


class Fitted:
    """A loaded model.kith. Any number of threads may use it at once."""

    def __init__(self, content: bytes, name: str = "the model") -> None:
        self.content = content
        self.handle = ctypes.c_void_p()
        c.fitted_read(content, len(content), os.fsencode(name), self.handle)
        free_with(self, c.fitted_free, self.handle)
        self.facts: dict[str, Any] = json.loads(c.fitted_summary(self.handle))

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return Fitted, (self.content,)


@dataclass
class Outcome:
    """All that one run gave, copied out of its job. Tables and files go by their files' names."""

    summary: dict[str, Any]
    text: str
    tables: dict[str, Table] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)
    confidential: set[str] = field(default_factory=set)


class Job:
    """One command, with its inputs and options. Its results stay in memory."""

    def __init__(self, command: str) -> None:
        self.command = command
        self.handle = ctypes.c_void_p()
        self._given: list[object] = []  # the library copies none of it
        self._output: StrPath | None = None
        self._quiet = False
        c.job_new(command.encode(), self.handle)
        free_with(self, c.job_free, self.handle)
        c.job_keep_outputs(self.handle)

    def give(self, name: str, source: Any) -> StrPath:
        """What to call a path, Table, Fitted or SciPy matrix in an input or an option."""
        if is_path(source):
            return source
        keep = self._given
        if isinstance(source, Table):
            keep.append(table := source.lay_out(keep))
            c.job_give_table(self.handle, name.encode(), table)
        elif isinstance(source, Fitted):
            keep.append(source)
            c.job_give_fitted(self.handle, name.encode(), source.handle)
        else:
            rows = source.tocsr()
            matrix = c.SparseData(
                *rows.shape,
                address(rows.indptr, np.int64, keep),
                address(rows.indices, np.int32, keep),
                address(rows.data, np.float64, keep),
            )
            keep.append(matrix)
            c.job_give_sparse(self.handle, name.encode(), matrix)
        return name

    def add_input(self, name: str, source: Any) -> None:
        c.job_add_input(self.handle, os.fsencode(self.give(name, source)))

    def set(self, chosen: Mapping[str, Any]) -> None:
        """Sets options by their keywords. None leaves one as it is."""
        for name, value in chosen.items():
            texts = spell_values(value)
            option = options(self.command).get(name)
            if len(texts) > 1 and option and option.kind is not list:
                texts = [b",".join(texts)]
            for text in texts:
                c.job_set(self.handle, spell_name(name), text)
        self._output = chosen.get("output") or self._output
        self._quiet = chosen.get("quiet", self._quiet)

    def run(self, *, brief: bool = False) -> Outcome:
        """Runs it, and repeats its warnings. A `brief` one is not worth a thread."""
        if brief or threading.current_thread() is not threading.main_thread():
            c.job_run(self.handle, None)
        else:
            self._run_watched()
        outcome = self._copy_outcome()
        for sentence in outcome.summary["warnings"]:
            warn(sentence)
        return outcome

    def _run_watched(self) -> None:
        """Python handles Ctrl-C on its main thread, and only between calls. So another works."""
        future: Future[None] = Future()

        def work() -> None:
            try:
                c.job_run(self.handle, None)
                future.set_result(None)
            except Exception as error:
                future.set_exception(error)

        worker = threading.Thread(target=work, name="kith", daemon=True)
        bar, progress = Bar(), c.ProgressInfo()
        try:
            worker.start()
            wait([future], _QUIET_SECONDS)
            while not wait([future], _TICK_SECONDS).done:
                c.job_progress(self.handle, progress)
                if not self._quiet:
                    bar.show(progress.stage.decode(errors="replace"), progress.fraction)
        except BaseException:
            c.job_cancel(self.handle)
            raise
        finally:
            if worker.is_alive():
                worker.join()
            bar.clear()
        future.result()

    def _copy_outcome(self) -> Outcome:
        outcome = Outcome(
            json.loads(c.job_summary(self.handle)),
            c.job_text(self.handle).decode(errors="replace"),
        )
        for pointer in c.each(c.job_output_at, self.handle):
            output = pointer.contents
            name = output.name.decode()
            if output.confidential:
                outcome.confidential.add(name)
            if output.table:
                outcome.tables[name] = copy_of_result(output.table.contents)
            elif output.bytes:
                outcome.files[name] = bytes(
                    (ctypes.c_char * output.size).from_address(output.bytes)
                )
            elif self._output:
                outcome.files[name] = Path(self._output, name).read_bytes()
        return outcome
