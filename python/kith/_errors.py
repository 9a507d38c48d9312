"""What kith raises, and what it warns with."""

import sys
import warnings
from pathlib import Path
from types import FrameType

_PACKAGE = str(Path(__file__).parent)


class KithError(Exception):
    """A call failed. The message is the C library's, and spells options as the command does."""


class UsageError(KithError, ValueError):
    """An argument or an option is out of range."""


class InputError(KithError, ValueError):
    """The data cannot be used. The message says where."""


class OutputError(KithError, OSError):
    """A result could not be written."""


class KithWarning(UserWarning):
    """Something that may make the results wrong."""


def warn(message: str) -> None:
    """Warns at the first line outside this package."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, KithWarning, stacklevel=level)
