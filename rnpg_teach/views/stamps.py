"""Lettering is the slowest thing to draw, and it seldom changes. So its pixels are kept, and stamped on."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.container import Container
from matplotlib.text import Text
from matplotlib.transforms import Bbox, IdentityTransform

from ..analysis.cache import Store
from ..model.checks import Array
from .panel import Place, legend_above

# What tells one text from another, besides its font, and one entry of a legend, besides its label.
TEXT_LOOK = "text", "color", "alpha", "rotation", "rotation_mode", "horizontalalignment", "verticalalignment"
LINE_LOOK = "color", "alpha", "linestyle", "linewidth", "marker", "markersize", "markerfacecolor"
ENTRY_LOOK = *LINE_LOOK, "markeredgecolor", "facecolor", "edgecolor", "hatch", "sizes"
MARGIN = 8  # pixels around a text's box, which an accent may stand out of


class Stamp(NamedTuple):
    pixels: Array  # [row, column, rgba], from the bottom
    corner: Array  # [xy] of its bottom left, from the point that it is stamped at


class Stamps:
    """Draws on an Agg renderer what Matplotlib would, but with each text moved to the nearest whole pixel."""

    def __init__(self, renderer: Any) -> None:
        self._renderer = renderer
        self._sheet = type(renderer)(renderer.width, renderer.height, renderer.dpi)  # where stamps are made
        self._texts: Store[Stamp] = Store(capacity=400)  # about 10 kB each
        self._legends: Store[Stamp] = Store(capacity=12)  # about 300 kB each

    def text(self, text: Text) -> None:
        if not _is_plain(text):
            text.draw(self._renderer)
            return
        point = text.get_transform().transform(text.get_unitless_position())
        if text.get_text() and self._renderer.bbox.contains(*point):
            key = hash(text.get_fontproperties()), text.get_parse_math(), *_look(text, TEXT_LOOK)
            self._press(self._texts.get(key) or self._texts.put(key, self._letter(text)), point.round())

    def legend(self, ax: Axes, place: Place) -> None:
        """A legend that was seen before is not even built."""
        handles, labels = ax.get_legend_handles_labels()
        if not (handles and place.legend_rows):
            return
        key = place, *labels, *(_look(handle, ENTRY_LOOK) for handle in handles)
        if not (stamp := self._legends.get(key)):
            legend_above(ax, place)
            legend: Any = ax.get_legend()
            above = Bbox.from_extents(0, ax.bbox.y1 - MARGIN, *self._sheet.bbox.max)
            stamp = self._legends.put(key, self._cut(legend, above))
        self._press(stamp, np.zeros(2))

    def _letter(self, text: Text) -> Stamp:
        """In the middle of the sheet, so that a stamp is the same wherever it was first needed."""
        middle = self._sheet.bbox.max // 2
        copy = Text(text=text.get_text(), parse_math=text.get_parse_math())
        copy.update_from(text)
        copy.set(figure=text.figure, position=middle, transform=IdentityTransform())
        copy.set(rotation_mode=text.get_rotation_mode())
        pixels, corner = self._cut(copy, copy.get_window_extent(self._sheet).padded(MARGIN))
        return Stamp(pixels, corner - middle)

    def _cut(self, artist: Artist, box: Bbox) -> Stamp:
        """What `artist` draws within `box`, less the blank around it."""
        left, bottom, right, top = np.maximum(box.extents, 0).astype(int)
        region = np.asarray(self._sheet.buffer_rgba())[::-1][bottom:top, left:right]
        ink = region.view(np.uint32)[..., 0]
        ink[:] = 0
        artist.draw(self._sheet)
        rows, columns = np.flatnonzero(ink.any(1)), np.flatnonzero(ink.any(0))
        if not len(rows):
            return Stamp(region[:0].copy(), np.zeros(2))
        pixels = region[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1].copy()
        return Stamp(pixels, np.array([left + columns[0], bottom + rows[0]]))

    def _press(self, stamp: Stamp, point: Array) -> None:
        if stamp.pixels.size:
            self._renderer.draw_image(self._renderer.new_gc(), *(point + stamp.corner), stamp.pixels)


def _is_plain(text: Text) -> bool:
    """Whether it is letters alone, all in sight: no arrow, box or outline, and nothing to clip it."""
    clipped = text.get_clip_on() and text.get_clip_box() is not None
    decorated = type(text) is not Text or text.get_bbox_patch() or text.get_path_effects()
    return text.get_visible() and not (clipped or decorated)


def _look(artist: Any, names: tuple[str, ...]) -> tuple[Hashable, ...]:
    """Those of these properties that it has, in a form that can be a key."""
    if isinstance(artist, Container):  # of bars, say
        return tuple(_look(child, names) for child in artist.get_children())
    values = (getter() for name in names if (getter := getattr(artist, f"get_{name}", None)))
    return tuple(value.tobytes() if isinstance(value, np.ndarray) else str(value) for value in values)
