"""Pictures at other values of K, sent to the page before they are asked for.

page.js decodes each as it comes, and shows it the moment that K's slider reaches it. The kernel's own answer
then brings the same picture, and its sentence.
"""

from base64 import b64encode
from html import escape
from typing import Any

import ipywidgets as widgets

from ..views.view import View
from .page import styled


class Previews:
    """The views of one series differ only in K. The widget holds the latest, and the page keeps them all."""

    def __init__(self) -> None:
        self.widget = styled(widgets.HTML(), "rt-previews")
        self._series = 0
        self._sent: dict[View[Any], bytes] = {}

    def send(self, view: View[Any], jpeg: bytes) -> None:
        if view not in self._sent:
            self._sent[view] = jpeg
            self._post(view)

    def send_again(self) -> None:
        """For a page that has just connected. The latest two are K's neighbours, if it has not moved."""
        for view in list(self._sent)[-2:]:
            self._post(view)
        if len(self._sent) < 2:  # the value has not changed, so the widget has sent nothing
            self.widget.send_state()

    def follow(self, view: View[Any] | None) -> None:
        """Start a new series, unless `view` belongs to this one."""
        if self._sent and view not in self._sent:
            self._sent.clear()
            self._series += 1
            self.widget.value = f'<data data-series="{self._series}"></data>'

    def _post(self, view: View[Any]) -> None:
        slider = f'data-label="{escape(view.control("K").label)}" data-k="{view.value("K")}"'
        source = f"data:image/jpeg;base64,{b64encode(self._sent[view]).decode()}"
        self.widget.value = f'<data data-series="{self._series}" {slider} value="{source}"></data>'
