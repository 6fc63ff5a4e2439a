"""A plain image of a live picture, saved with the notebook, for whenever no kernel is behind it.

JupyterLab cannot renew it once the notebook has been closed and opened again, until its cell runs. So it
names its own settings, and gives no verdict on an answer that may have changed.
"""

import io
from asyncio import TimerHandle
from base64 import b64encode
from collections.abc import Callable
from html import escape
from uuid import uuid4

from IPython.display import HTML, DisplayHandle
from PIL import Image

from .background import running_loop
from .picture import Picture

SETTLED = 1.0  # seconds without a move before the still is renewed
# The first rule needs no script, and holds in any front end that has the widget in the same document.
STILL = """<div class="rt-still" id="{name}">
<style class="rt-assets">
:root:has(.{name}:not(.jupyter-widgets-disconnected)) #{name} {{ display: none; }}
</style>
{figure}<p class="rt-revive"><b>This is a still from an earlier run.</b> To bring it to life, run all the
cells.</p></div>"""
FIGURE = """<img src="data:image/jpeg;base64,{jpeg}" alt="{titles}" width="1040">
<p>{settings}{caption}{rough}</p>"""


class Still:
    def __init__(self, picture: Picture, settings: Callable[[], str]) -> None:
        self._picture, self._settings = picture, settings
        self._name, self._handle = f"rt-{uuid4().hex[:12]}", DisplayHandle()
        self._due: TimerHandle | None = None
        picture.widget.add_class(self._name)

    def display(self) -> None:
        self._handle.display(self._html())
        self._picture.on_frame = self._renew_soon

    def _renew_soon(self) -> None:
        if self._due:
            self._due.cancel()
        if loop := running_loop():
            self._due = loop.call_later(SETTLED, lambda: self._handle.update(self._html()))

    def _html(self) -> HTML:
        figure = ""
        if frame := self._picture.frame:
            file, image = io.BytesIO(), Image.open(io.BytesIO(frame.jpeg))
            image.draft("RGB", (image.width // 2, image.height // 2))
            image.save(file, "JPEG", quality=88, subsampling=0)
            figure = FIGURE.format(
                jpeg=b64encode(file.getvalue()).decode(),
                titles=escape(frame.titles),
                settings=escape(self._settings()),
                # MathJax would take the dollars in a state's name for a formula.
                caption=escape(frame.finding).replace("$", "<span>$</span>"),
                rough=" (A rough picture, from fewer runs.)" * (not frame.complete),
            )
        return HTML(STILL.format(name=self._name, figure=figure))
