"""The commands' options, read from the C library's one table of them."""

import inspect
import keyword
import os
import textwrap
from collections.abc import Callable, Iterable, Mapping
from ctypes import c_char_p, c_void_p
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

import numpy as np

from . import _library as c

# By kith_option_kind.
_KINDS: tuple[type, ...] = (bool, int, float, str, list)

_Documented = TypeVar("_Documented")


@dataclass(frozen=True)
class Option:
    """One option of a command. `name` is its keyword in Python, and `kind` its type."""

    name: str
    kind: type
    default: object
    help: str
    choices: tuple[str, ...]


def _read_option(pointer: Any) -> Option:
    info = pointer.contents
    kind = _KINDS[info.kind]
    name = info.name.decode().replace("-", "_")
    default: object = False if kind is bool else None
    if info.fallback:
        default = (str if kind is list else kind)(info.fallback.decode())
    choices = c.each(lambda option, i: c.option_choice_at(option, i, c_char_p()), pointer)
    return Option(
        name + "_" * keyword.iskeyword(name),
        kind,
        default,
        info.help.decode(),
        tuple(choice.decode() for choice in choices),
    )


@cache
def options(command: str) -> Mapping[str, Option]:
    """The options of a command such as "fit", by their keywords."""
    job = c_void_p()
    c.job_new(command.encode(), job)
    try:
        return {option.name: option for option in map(_read_option, c.each(c.job_option_at, job))}
    finally:
        c.job_free(job)


def spell_name(name: str) -> bytes:
    return name.rstrip("_").replace("_", "-").encode()


def spell_values(value: object) -> list[bytes]:
    """What the command line would be given, once for each item. {"bmi": 999} is bmi=999."""
    if value is None:
        return []
    if isinstance(value, bool | np.bool_):
        return [b"true" if value else b"false"]
    if isinstance(value, str | bytes | os.PathLike):
        return [os.fsencode(value)]
    if isinstance(value, Mapping):
        return [
            f"{k}=".encode() + code for k, codes in value.items() for code in spell_values(codes)
        ]
    if isinstance(value, Iterable):
        return [text for item in value for text in spell_values(item)]
    return [str(value).encode()]


def describe(listed: Iterable[Option]) -> str:
    """A docstring's list of parameters."""
    lines = []
    for option in listed:
        kind = ", ".join(map(repr, option.choices)) or option.kind.__name__
        lines.append(f"{option.name} : {kind}, default={option.default!r}")
        lines += textwrap.wrap(option.help, 92, initial_indent="    ", subsequent_indent="    ")
    return "\n".join(lines)


def with_options_of(command: str) -> Callable[[_Documented], _Documented]:
    """Adds the command's options to a docstring."""

    def add(function: _Documented) -> _Documented:
        listed = describe(options(command).values())
        function.__doc__ = f"{inspect.getdoc(function)}\n\nOptions\n-------\n{listed}"
        return function

    return add
