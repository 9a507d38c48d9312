"""A progress bar for a terminal or a notebook. Elsewhere it shows nothing."""

import html
import sys
from typing import Any

_WIDTH = 24


def _notebook_display() -> Any:
    ipython = sys.modules.get("IPython")
    in_kernel = ipython and hasattr(ipython.get_ipython(), "kernel")
    return sys.modules["IPython.display"].display if in_kernel else None


class Bar:
    def __init__(self) -> None:
        self._display = _notebook_display()
        self._handle: Any = None
        self._drawn = False

    def show(self, stage: str, fraction: float) -> None:
        if self._display:
            bar = f'<progress value="{fraction:.3f}"></progress> {html.escape(stage)}'
            content = {"text/html": bar, "text/plain": f"{stage} {fraction:.0%}"}
            if self._handle:
                self._handle.update(content, raw=True)
            else:
                self._handle = self._display(content, raw=True, display_id=True)
        elif sys.stderr and sys.stderr.isatty():
            bar = "#" * round(_WIDTH * fraction)
            print(f"\r[{bar:{_WIDTH}}] {fraction:4.0%} {stage}\033[K", end="", file=sys.stderr)
            sys.stderr.flush()
            self._drawn = True

    def clear(self) -> None:
        if self._handle:
            self._handle.update({"text/html": "", "text/plain": ""}, raw=True)
        if self._drawn:
            print("\r\033[K", end="", file=sys.stderr, flush=True)
