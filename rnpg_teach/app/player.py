"""A button that steps a knob through its values."""

import time
from asyncio import TimerHandle

import ipywidgets as widgets

from .background import running_loop
from .knob import Knob
from .page import styled
from .picture import Picture

FRAME = 1 / 20  # seconds, at least


class Player:
    """The kernel keeps the time, so that a slow picture slows the film and drops no frame."""

    def __init__(self, knob: Knob, picture: Picture) -> None:
        self._knob, self._picture = knob, picture
        self._due: TimerHandle | None = None
        self.button = styled(widgets.Button(description="Play"), "rt-play")
        self.button.on_click(lambda _: self.stop() if self._due else self._start())

    def stop(self) -> None:
        if self._due:
            self._due.cancel()
        self._due, self.button.description = None, "Play"
        self._picture.set_film(False)

    def _start(self) -> None:
        values = self._knob.control.values
        self.button.description = "Pause"
        self._picture.set_film(True)
        self._show(values[0] if self._knob.value >= values[-1] else self._knob.value + 1)

    def _show(self, value: int) -> None:
        began, loop = time.monotonic(), running_loop()
        self._knob.widget.value = value
        if loop and self.button.description == "Pause" and value < self._knob.control.values[-1]:
            # Some rest is always left, in which the kernel hears of the reader's moves.
            self._due = loop.call_later(max(FRAME - (time.monotonic() - began), 0.01), self._advance)
        else:
            self.stop()

    def _advance(self) -> None:
        self._show(min(self._knob.value + 1, self._knob.control.values[-1]))
