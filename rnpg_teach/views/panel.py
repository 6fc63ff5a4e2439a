"""The part of a picture that holds still: titles, axes and their limits."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis as MatplotlibAxis
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.ticker import FixedLocator, FuncFormatter, NullLocator

from .axis import Axis as Axis
from .controls import MAX_K
from .style import FAINT, FONT_SIZE, INK, K_TICKS, MUTED
from .ticks import ticks_of

# In inches. Two panels stand side by side, so a narrow page can show the halves one above the other.
PANEL_WIDTH, HEIGHT = 5.2, 4.3
LEFT, BOTTOM, AXES_WIDTH, AXES_HEIGHT = 0.78, 0.55, 4.22, 2.95
LEGEND_ROW = 0.17
SHORT = 1.2  # an axis under this has room for fewer ticks and a shorter label


class Place(NamedTuple):
    """Where a panel's axes are, in inches from the picture's bottom left."""

    left: float
    bottom: float = BOTTOM
    width: float = AXES_WIDTH
    height: float = AXES_HEIGHT
    header: float = 0.58  # between the axes and their title, for the legend

    @property
    def legend_rows(self) -> int:
        return int(self.header / LEGEND_ROW)


@dataclass(frozen=True)
class Layout:
    """No panel crosses the middle."""

    places: tuple[Place, ...] = (Place(LEFT), Place(PANEL_WIDTH + LEFT))
    height: float = HEIGHT


@dataclass(frozen=True)
class Panel:
    """Without axes of its own, a panel is a blank sheet of AXES_WIDTH × AXES_HEIGHT inches."""

    title: str
    x: Axis | None = None
    y: Axis | None = None
    grid: bool = True


def window_axis(longest: int = MAX_K) -> Axis:
    return Axis("window K", 0.85, longest * 1.2, log=True, ticks=K_TICKS)


def new_figure(layout: Layout, dpi: float) -> tuple[Figure, list[Axes]]:
    """A figure that pyplot knows nothing of, so that none can leak. Its layout is fixed."""
    size = np.array([2 * PANEL_WIDTH, layout.height])
    figure = Figure(figsize=(size[0], size[1]), dpi=dpi, facecolor="white")
    figure.set_layout_engine("none")
    for place in layout.places:
        ax = figure.add_axes(tuple(place[:4] / np.tile(size, 2)))
        dress(ax)
        # Fixed places spare Matplotlib from measuring every tick label.
        ax.xaxis.set_label_coords(0.5, -min(0.3, place.bottom - 0.2) / place.height)
        ax.yaxis.set_label_coords(-0.58 / place.width, 0.5)
    return figure, figure.axes


def dress(ax: Axes) -> None:
    ax.set(facecolor="white", axisbelow=True)
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[:].set_color(MUTED)
    ax.tick_params(colors=MUTED, labelsize=FONT_SIZE - 1, length=3)


def inches_of(ax: Axes) -> tuple[float, float]:
    return ax.bbox.width / ax.figure.dpi, ax.bbox.height / ax.figure.dpi


def set_title(ax: Axes, title: str, header: float) -> None:
    ax.set_title(title, loc="left", y=1, pad=6 + 72 * header, **_text(FONT_SIZE + 1), fontweight="bold")


def set_up(ax: Axes, panel: Panel, header: float) -> None:
    set_title(ax, panel.title, header)
    x, y = panel.x or Axis("", 0, AXES_WIDTH), panel.y or Axis("", 0, AXES_HEIGHT)
    for axis, set_scale, set_limits in (x, ax.set_xscale, ax.set_xlim), (y, ax.set_yscale, ax.set_ylim):
        set_scale("linear")  # a logarithmic scale would refuse the next axis's limits
        set_limits(axis.low, axis.high)
        if axis.stretch:
            set_scale("function", functions=(axis.stretched, axis.unstretched))
        elif axis.log:
            set_scale("log")
    ax.axison = panel.x is not None
    for drawn, axis, inches in zip((ax.xaxis, ax.yaxis), (x, y), inches_of(ax), strict=True):
        _set_ticks(drawn, axis, short=inches < SHORT)
    ax.grid(color=FAINT, linewidth=0.6)
    ax.grid(panel.grid)


def legend_above(ax: Axes, place: Place) -> None:
    add_legend(ax, place.legend_rows, place.width + 0.1, margin=LEFT - 0.1)


def add_legend(ax: Axes, most_rows: int, room: float, margin: float = 0.0) -> int:
    """Above the axes, where it covers nothing. It may take `room` inches, and a `margin` to their left.

    Gives the rows that it took.
    """
    handles, labels = ax.get_legend_handles_labels()
    if not handles or not most_rows:
        return 0
    size, (width, height) = FONT_SIZE - 1, inches_of(ax)
    for rows in range(min(2, most_rows), most_rows + 1):
        columns = np.array_split([_ems(label) for label in labels], math.ceil(len(labels) / rows))
        inches = (sum(column.max() + 3.6 for column in columns) - 1.1) * size / 72  # with handles and gaps
        if inches <= room:
            break
    overhang = float(np.clip(inches - room, 0, margin))
    legend = ax.legend(
        handles,
        labels,
        loc="lower left",
        bbox_to_anchor=(-overhang / width, 1 + 0.044 / height),
        ncols=len(columns),
        frameon=False,
        fontsize=size * min((room + overhang) / inches, 1),
        labelcolor=INK,
        borderpad=0,
        borderaxespad=0,
        labelspacing=0.3,
        columnspacing=1.1,
        handlelength=2,
        handletextpad=0.5,
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
    return len(columns[0])


@lru_cache(maxsize=512)
def _ems(label: str) -> float:
    """A label's width, in units of its font's size."""
    return text_to_path.get_text_width_height_descent(label, FontProperties(size=1), ismath=False)[0]


def _set_ticks(drawn: MatplotlibAxis, axis: Axis, *, short: bool) -> None:
    ticks, label = ticks_of(axis, 3 if short else 6)
    if short and len(label) > 10:
        drawn.set_label_text(
            label.replace(" in units of", " unit"), **_text(max(min(120 / len(label), 8), 5))
        )
    else:
        drawn.set_label_text(label, **_text(FONT_SIZE))
    drawn.set_major_locator(FixedLocator(list(ticks)))
    drawn.set_major_formatter(FuncFormatter(lambda value, _: ticks.get(value, "").replace("$", r"\$")))
    drawn.set_minor_locator(NullLocator())


def _text(size: float) -> dict[str, Any]:
    return {"fontsize": size, "color": INK, "parse_math": False}
