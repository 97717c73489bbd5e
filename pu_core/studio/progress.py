"""Showing how far training is: a bar in a terminal, and in a notebook the curves as well."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from html import escape
from typing import Any

from tqdm import tqdm

from pu_core.runs.events import Event

_REDRAW_SECONDS = 2  # drawing takes a core from training
Show = Callable[[float, str, list[Event]], None]  # the share that is done, in words too, and any run's events


@contextmanager
def showing_progress() -> Iterator[Show]:
    ipython = sys.modules.get("IPython")
    if ipython and hasattr(ipython.get_ipython(), "kernel"):
        yield from _in_notebook(ipython.display.display)
        return
    layout, interval = "{percentage:3.0f}% |{bar:24}| {desc}", 0.1 if sys.stderr.isatty() else 2
    with tqdm(total=1.0, bar_format=layout, leave=False, mininterval=interval, miniters=0) as bar:

        def show(fraction: float, words: str, _: list[Event]) -> None:
            bar.set_description_str(words, refresh=False)
            bar.update(fraction - bar.n)

        yield show


def _in_notebook(display: Any) -> Iterator[Show]:
    from pu_core.runs.plots import CURVES, run_figure

    bar, curves = (display({"text/plain": ""}, raw=True, display_id=True) for _ in range(2))
    latest: list[Event] = []
    drawn = 0.0

    def draw() -> None:
        nonlocal drawn
        if figure := run_figure(latest, CURVES):
            curves.update({"application/vnd.plotly.v1+json": json.loads(figure.to_json())}, raw=True)
            drawn = time.monotonic()

    def show(fraction: float, words: str, events: list[Event]) -> None:
        latest[:] = events
        bar.update({"text/html": f'<progress value="{fraction:.3f}"></progress> {escape(words)}'}, raw=True)
        if time.monotonic() - drawn > _REDRAW_SECONDS:
            draw()

    try:
        yield show
    finally:
        draw()
        bar.update({"text/plain": ""}, raw=True)
