"""kith learns from graphs of patients: calibrated risks and their reasons, from few labels."""

from . import _library
from ._commands import rank, study, synth
from ._errors import InputError, KithError, KithWarning, OutputError, UsageError
from ._options import Option, options
from ._pages import Page, PatientBrowser, Report
from ._results import Explanation, Result

__version__: str = _library.version().decode()
__all__ = [
    "Explanation",
    "InputError",
    "KithError",
    "KithWarning",
    "Option",
    "OutputError",
    "Page",
    "PatientBrowser",
    "Report",
    "Result",
    "UsageError",
    "options",
    "rank",
    "study",
    "synth",
]
