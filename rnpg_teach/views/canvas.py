"""Turn a view into pixels fast: one lasting figure, whose axes are drawn again only when they change."""

import io
import threading
from dataclasses import dataclass
from functools import cache
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from .effort import Effort
from .panel import Panel, new_figure, set_up
from .view import View

DPI = 200  # twice the page's, for sharp text

_drawing = threading.Lock()  # a kernel can serve cells and widgets from different threads


@dataclass(frozen=True)
class Frame:
    jpeg: bytes
    caption: str
    titles: str  # with the caption, for a reader who cannot see the picture
    complete: bool
    finding: str  # the caption, less any verdict on a learner's answer


def render(view: View[Any], *, hurried: bool = False) -> Frame:
    effort = Effort(hurried=hurried)
    return frame_of(view, view.compute(effort), complete=effort.complete)


def frame_of(view: View[Any], numbers: Any, *, complete: bool) -> Frame:
    """Draw what `view.compute` gave. This is where a learner's answer runs."""
    numbers, caption = view.answered(numbers)
    panels = view.panels(numbers)
    with _drawing:
        jpeg = _canvas().jpeg(view, panels, numbers)
    finding = caption if view.answer_version() is None else view.describe(numbers)
    return Frame(jpeg, caption, f"{panels[0].title}. {panels[1].title}.", complete, finding)


class Half:
    """One panel's pixels with nothing drawn in its axes."""

    def __init__(self, ax: Axes, agg: Any, column: int) -> None:
        self._ax, self._agg = ax, agg
        self._box = agg.figure.bbox.splitx(0.5)[column]
        self._blank = self._backdrop = agg.copy_from_bbox(self._box)
        self._panel: Panel | None = None

    def reset(self, panel: Panel) -> None:
        if panel == self._panel:
            self._agg.restore_region(self._backdrop)
            return
        self._panel = None
        self._agg.restore_region(self._blank)
        set_up(self._ax, panel)
        self._ax.draw(self._agg.get_renderer())
        self._panel, self._backdrop = panel, self._agg.copy_from_bbox(self._box)


class Canvas:
    def __init__(self) -> None:
        figure, self.axes = new_figure(DPI)
        self.agg: Any = FigureCanvasAgg(figure)
        figure.draw_artist(figure.patch)
        self._halves = [Half(ax, self.agg, column) for column, ax in enumerate(self.axes)]

    def jpeg(self, view: View[Any], panels: tuple[Panel, Panel], numbers: Any) -> bytes:
        for half, panel in zip(self._halves, panels, strict=True):
            half.reset(panel)
        try:
            view.paint(self.axes, numbers)
            for ax in self.axes:
                for artist in sorted(_added(ax), key=Artist.get_zorder):
                    ax.draw_artist(artist)
        finally:
            for ax in self.axes:
                for artist in _added(ax):
                    artist.remove()
                ax.containers.clear()
        pixels, file = self.agg.buffer_rgba(), io.BytesIO()
        image = Image.frombuffer("RGBX", self.agg.get_width_height(), pixels, "raw", "RGBX", 0, 1)
        image.save(file, "JPEG", quality=90, subsampling=0)
        return file.getvalue()


@cache
def _canvas() -> Canvas:
    return Canvas()


def _added(ax: Axes) -> list[Artist]:
    """What a view drew, in the order that it was drawn."""
    drawn = {*ax.lines, *ax.collections, *ax.patches, *ax.texts, *ax.images, *ax.artists, ax.get_legend()}
    return [artist for artist in ax.get_children() if artist in drawn]
