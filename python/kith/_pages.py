"""The report and the patient browser, in a notebook and on disk."""

import html
import os
import tempfile
from pathlib import Path

from ._errors import OutputError
from ._job import Outcome, StrPath


def save(path: StrPath, content: bytes, *, confidential: bool) -> None:
    """The file appears whole or not at all. A confidential one is readable by its owner alone."""
    target = Path(path).resolve()
    try:
        with tempfile.TemporaryDirectory(prefix=".kith-", dir=target.parent) as folder:
            draft = Path(folder, target.name)
            draft.touch(0o600 if confidential else 0o666)
            with draft.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
    except OSError as error:  # which would name the draft
        raise OutputError(f"cannot write {os.fspath(path)}: {error.strerror}") from error


class Page:
    """A page that a notebook shows in a frame, which shares no style, script or origin with it."""

    def __init__(self, content: bytes, *, confidential: bool = False) -> None:
        self.html = content.decode()
        self._confidential = confidential

    def save(self, path: StrPath) -> None:
        save(path, self.html.encode(), confidential=self._confidential)

    def _repr_html_(self) -> str:
        return (
            f'<iframe sandbox="allow-scripts" title="kith" srcdoc="{html.escape(self.html)}" '
            'style="width:100%;height:44rem;border:1px solid #ccc;background:#fff"></iframe>'
        )

    def __repr__(self) -> str:
        return "<kith page: .save(path) writes it>"


class PatientBrowser:
    """It holds patients' values, and a notebook's file keeps what it shows. So it stays closed."""

    def __init__(self, content: bytes) -> None:
        self._page = Page(content, confidential=True)

    def save(self, path: StrPath) -> None:
        """Writes it, readable by its owner alone."""
        self._page.save(path)

    def show(self) -> Page:
        """The page, for a notebook. Saving the notebook then saves the patients' values."""
        return self._page

    def __repr__(self) -> str:
        return "<kith's confidential patient browser: .save(path), or .show() in a notebook>"


class Report(Page):
    """report.html. `figures` are its SVG texts by name, and `patients` is the browser or None."""

    def __init__(self, run: Outcome) -> None:
        files = run.files
        super().__init__(files["report.html"], confidential="report.html" in run.confidential)
        self.figures = {
            name.removesuffix(".svg"): content.decode()
            for name, content in files.items()
            if name.endswith(".svg")
        }
        browser = files.get("patients.html")
        self.patients = PatientBrowser(browser) if browser else None
