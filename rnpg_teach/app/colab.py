"""Colab's page misses a change to a widget that is made while the kernel is serving no request.

A refined picture and a film's next frame are such changes. While page.js expects one, it keeps pressing a
hidden button, and the answer to each press holds whatever the page has missed.
"""

import sys
from collections import defaultdict
from functools import cache
from typing import Any

import ipywidgets as widgets
from IPython import get_ipython


class Missed:
    """The changes that were made between two requests. They are sent again at the end of the second."""

    def __init__(self, events: Any) -> None:
        self._names: defaultdict[widgets.Widget, set[str]] = defaultdict(set)
        self._serving = True  # this is made while a cell runs
        events.register("pre_execute", self._begin)  # these fire for a widget's message as for a cell
        events.register("post_execute", self._end)

    def watch(self, widget: widgets.Widget) -> None:
        widget.observe(self._changed, widget.keys)
        for child in getattr(widget, "children", ()):
            self.watch(child)

    def _changed(self, change: Any) -> None:
        if not self._serving:
            self._names[change.owner].add(change.name)

    def _begin(self) -> None:
        self._serving = True

    def _end(self) -> None:
        while self._names:
            widget, names = self._names.popitem()
            widget.send_state(names)
        self._serving = False


def keep_in_step(box: widgets.Box) -> None:
    """In Colab, give `box` its hidden button. Anywhere else, do nothing."""
    if "google.colab" not in sys.modules or not get_ipython() or hasattr(box, "nudge"):
        return
    box.nudge = widgets.Button(description="0").add_class("rt-nudge")
    box.nudge.on_click(_count)
    box.children = (*box.children, box.nudge)
    _missed().watch(box)


def _count(nudge: widgets.Button) -> None:
    """page.js waits for this before it presses again, so that no presses queue behind a long cell."""
    nudge.description = str(int(nudge.description) + 1)


@cache
def _missed() -> Missed:
    shell: Any = get_ipython()
    return Missed(shell.events)
