"""The part of a picture that holds still: titles, axes and their limits."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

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


@dataclass(frozen=True)
class Panel:
    """Without axes of its own, a panel is a blank sheet of AXES_WIDTH × AXES_HEIGHT inches."""

    title: str
    x: Axis | None = None
    y: Axis | None = None
    grid: bool = True


def window_axis(longest: int = MAX_K) -> Axis:
    return Axis("window K", 0.85, longest * 1.2, log=True, ticks=K_TICKS)


def new_figure(dpi: float) -> tuple[Figure, list[Axes]]:
    """A figure that pyplot knows nothing of, so that none can leak. Its layout is fixed."""
    figure = Figure(figsize=(2 * PANEL_WIDTH, HEIGHT), dpi=dpi, facecolor="white")
    figure.set_layout_engine("none")
    axes = []
    for column in range(2):
        left = (column * PANEL_WIDTH + LEFT) / (2 * PANEL_WIDTH)
        ax = figure.add_axes((left, BOTTOM / HEIGHT, AXES_WIDTH / (2 * PANEL_WIDTH), AXES_HEIGHT / HEIGHT))
        ax.set(facecolor="white", axisbelow=True)
        ax.spines[["top", "right"]].set_visible(False)
        ax.spines[:].set_color(MUTED)
        ax.tick_params(colors=MUTED, labelsize=FONT_SIZE - 1, length=3)
        # Fixed places spare Matplotlib from measuring every tick label.
        ax.xaxis.set_label_coords(0.5, -0.3 / AXES_HEIGHT)
        ax.yaxis.set_label_coords(-0.58 / AXES_WIDTH, 0.5)
        axes.append(ax)
    return figure, axes


def set_up(ax: Axes, panel: Panel) -> None:
    title_height = 1 + 0.58 / AXES_HEIGHT  # leaves three rows for the legend
    ax.set_title(panel.title, loc="left", y=title_height, **_text(FONT_SIZE + 1), fontweight="bold")
    x, y = panel.x or Axis("", 0, AXES_WIDTH), panel.y or Axis("", 0, AXES_HEIGHT)
    ax.set(xscale="linear", yscale="linear", xlim=(x.low, x.high), ylim=(y.low, y.high))
    for set_scale, axis in (ax.set_xscale, x), (ax.set_yscale, y):
        if axis.stretch:
            set_scale("function", functions=(axis.stretched, axis.unstretched))
        elif axis.log:
            set_scale("log")
    ax.axison = panel.x is not None
    for drawn, axis in ((ax.xaxis, x), (ax.yaxis, y)):
        _set_ticks(drawn, axis)
    ax.grid(color=FAINT, linewidth=0.6)
    ax.grid(panel.grid)


def add_legend(ax: Axes) -> None:
    """Above the axes, where it covers nothing, and within their half of the picture."""
    handles, labels = ax.get_legend_handles_labels()
    if not handles:
        return
    size, room = FONT_SIZE - 1, PANEL_WIDTH - LEFT - 0.1
    for rows in 2, 3:
        columns = np.array_split([_ems(label) for label in labels], math.ceil(len(labels) / rows))
        inches = (sum(column.max() + 3.6 for column in columns) - 1.1) * size / 72  # with handles and gaps
        if inches <= room:
            break
    overhang = float(np.clip(inches - room, 0, LEFT - 0.1))  # into the margin on the left
    legend = ax.legend(
        handles,
        labels,
        loc="lower left",
        bbox_to_anchor=(-overhang / AXES_WIDTH, 1.015),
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


@lru_cache(maxsize=512)
def _ems(label: str) -> float:
    """A label's width, in units of its font's size."""
    return text_to_path.get_text_width_height_descent(label, FontProperties(size=1), ismath=False)[0]


def _set_ticks(drawn: MatplotlibAxis, axis: Axis) -> None:
    ticks, label = ticks_of(axis)
    drawn.set_label_text(label, **_text(FONT_SIZE))
    drawn.set_major_locator(FixedLocator(list(ticks)))
    drawn.set_major_formatter(FuncFormatter(lambda value, _: ticks.get(value, "").replace("$", r"\$")))
    drawn.set_minor_locator(NullLocator())


def _text(size: float) -> dict[str, Any]:
    return {"fontsize": size, "color": INK, "parse_math": False}
