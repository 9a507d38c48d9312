"""kith learns from graphs of patients: calibrated risks and their reasons, from few labels."""

from typing import TYPE_CHECKING

from . import _library
from ._commands import advise, study, synth
from ._errors import InputError, KithError, KithWarning, OutputError, UsageError
from ._networks import embed, links, rank
from ._options import Option, options
from ._pages import Page, PatientBrowser, Report
from ._results import Explanation, Result

if TYPE_CHECKING:
    from ._classifier import Classifier
    from ._scorer import LabelledScorer

__version__: str = _library.version().decode()
__all__ = [
    "Classifier",
    "Explanation",
    "InputError",
    "KithError",
    "KithWarning",
    "LabelledScorer",
    "Option",
    "OutputError",
    "Page",
    "PatientBrowser",
    "Report",
    "Result",
    "UsageError",
    "advise",
    "embed",
    "links",
    "options",
    "rank",
    "study",
    "synth",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """scikit-learn takes a second to import, so that waits until it is needed."""
        if name not in __all__:
            raise AttributeError(f"module 'kith' has no attribute {name!r}")
        from . import _classifier, _scorer

        return getattr(_classifier if name == "Classifier" else _scorer, name)

    def __dir__() -> list[str]:
        return __all__
