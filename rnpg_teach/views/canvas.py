"""Turn a view into pixels fast: one lasting figure, whose axes are drawn again only when they change."""

import io
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text
from PIL import Image

from .overflow import mark_overflow
from .panel import HEIGHT, PANEL_WIDTH, Layout, Panel, new_figure, set_up
from .stamps import Stamps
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
    tall: bool


def frame_of(view: View[Any], numbers: Any, *, complete: bool, coarse: bool = False) -> Frame:
    """Draw what `view.compute` gave. This is where a learner's answer runs.

    A `coarse` frame has only the page's own resolution, so a browser decodes it in a quarter of the time.
    """
    numbers, caption = view.answered(numbers)
    panels = view.panels(numbers)
    with _drawing:
        image, jpeg = _canvas(view.layout).image(view, panels, numbers), io.BytesIO()
        (image.reduce(2) if coarse else image).save(jpeg, "JPEG", quality=90)
    finding = caption if view.answer_version() is None else view.describe(numbers)
    return Frame(
        jpeg.getvalue(),
        caption,
        " ".join(f"{panel.title}." for panel in panels),
        complete,
        finding,
        view.layout.height > HEIGHT,
    )


class Half:
    """The pixels of one half of the picture, with nothing drawn in its axes."""

    def __init__(self, agg: Any, stamps: Stamps, layout: Layout, column: int) -> None:
        self._agg, self._stamps, self._box = agg, stamps, agg.figure.bbox.splitx(0.5)[column]
        self._places = {k: each for k, each in enumerate(layout.places) if each.left // PANEL_WIDTH == column}
        self._blank = self._backdrop = agg.copy_from_bbox(self._box)
        self._panels: dict[int, Panel] = {}

    def reset(self, panels: Sequence[Panel]) -> None:
        """Leave only the empty axes of this half, given all of the picture's panels."""
        own = {k: panels[k] for k in self._places}
        if own == self._panels:
            self._agg.restore_region(self._backdrop)
            return
        before, self._panels = self._panels, {}  # so that an error halfway leaves nothing to be trusted
        self._agg.restore_region(self._blank)
        for k, place in self._places.items():
            ax = self._agg.figure.axes[k]
            if own[k] != before.get(k):
                set_up(ax, own[k], place.header)
            self._draw_empty(ax)
        self._panels, self._backdrop = own, self._agg.copy_from_bbox(self._box)

    def _draw_empty(self, ax: Axes) -> None:
        if ax.axison:
            self._draw_axis(ax.xaxis, upright=False)
            self._draw_axis(ax.yaxis, upright=True)
            for spine in ax.spines.values():
                ax.draw_artist(spine)
        for child in ax.get_children():
            if isinstance(child, Text):  # the title
                self._stamps.text(child)

    def _draw_axis(self, axis: Any, *, upright: bool) -> None:
        """Matplotlib would make five artists for each tick. Here those of the first serve for them all."""

        def xy(along: Any, across: Any) -> tuple[Any, Any]:
            return (across, along) if upright else (along, across)

        scaled, values = axis.get_transform().transform, np.asarray(axis.get_majorticklocs())
        low, high = scaled(axis.get_view_interval())
        values = values[np.abs((scaled(values) - low) / (high - low) - 0.5) < 0.5 + 1e-10]  # those in sight
        tick = axis.majorTicks[0]
        tick.gridline.set_data(*xy(np.repeat(values, 3), np.tile([0, 1, np.nan], len(values))))
        tick.tick1line.set_data(*xy(values, np.zeros(len(values))))
        for line in tick.gridline, tick.tick1line:
            axis.axes.draw_artist(line)
        for value in values:
            tick.label1.set_position(xy(value, 0))
            tick.label1.set_text(axis.get_major_formatter()(value))
            self._stamps.text(tick.label1)
        self._stamps.text(axis.label)


class Canvas:
    """Gives the picture of `View.figure`, from as few of Matplotlib's artists as it can."""

    def __init__(self, layout: Layout) -> None:
        figure, self._axes = new_figure(layout, DPI)
        agg: Any = FigureCanvasAgg(figure)
        figure.draw_artist(figure.patch)
        self._agg, self._places, self._stamps = agg, layout.places, Stamps(agg.get_renderer())
        self._halves = [Half(self._agg, self._stamps, layout, column) for column in range(2)]

    def image(self, view: View[Any], panels: Sequence[Panel], numbers: Any) -> Image.Image:
        """It shares this canvas's pixels, so it lasts only until the next."""
        for half in self._halves:
            half.reset(panels)
        try:
            view.draw_all(self._axes, numbers)
            for ax, place in zip(self._axes, self._places, strict=True):
                mark_overflow(ax)
                for artist in sorted(_added(ax), key=Artist.get_zorder):
                    if isinstance(artist, Text):
                        self._stamps.text(artist)
                    else:
                        ax.draw_artist(artist)
                self._stamps.legend(ax, place)
        finally:
            for ax in self._axes:
                for artist in _added(ax):
                    artist.remove()
                ax.containers.clear()
        size, pixels = self._agg.get_width_height(), self._agg.buffer_rgba()
        return Image.frombuffer("RGBX", size, pixels, "raw", "RGBX", 0, 1)


@cache
def _canvas(layout: Layout) -> Canvas:
    return Canvas(layout)


def _added(ax: Axes) -> list[Artist]:
    """What a view drew, in the order that it was drawn."""
    drawn = {*ax.lines, *ax.collections, *ax.patches, *ax.texts, *ax.images, *ax.artists, ax.get_legend()}
    return [artist for artist in ax.get_children() if artist in drawn]
