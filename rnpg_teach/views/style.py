"""One look for each idea, in every picture. Labels are plain Unicode, which draws fast and stays text."""

import math
from typing import Any, TypeAlias

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from numpy.typing import ArrayLike

from ..algorithm.settings import Settings
from ..analysis.bias import Norm
from ..model.names import short_names
from ..model.numerals import number
from ..model.problem import Problem
from .controls import MAX_K

INK, MUTED, FAINT = "#1c2127", "#59636e", "#e4e7eb"
ACCENT = "#c2500a"  # what is neither exact nor a K: the mean field, a tuned rival, a learner's answer
FONT_SIZE = 10.0
SCENERY = 1  # what has a zorder below this is the ground, not data, and may run off the axes

Look: TypeAlias = dict[str, Any]  # keyword arguments for Matplotlib

EXACT: Look = {"color": "black", "linestyle": (0, (4, 2.5)), "linewidth": 1.4, "zorder": 4}
MEAN_FIELD: Look = {"color": ACCENT, "linestyle": (0, (5, 1.5, 1, 1.5)), "linewidth": 1.7, "zorder": 5}
PLAIN: Look = {"color": "#1f6fb5", "linewidth": 1.8, "zorder": 3}  # the plain gradient, beside the natural
GUIDE: Look = {"color": MUTED, "linestyle": (0, (1, 2)), "linewidth": 1.2}
YOURS: Look = {"color": ACCENT, "marker": "D", "linestyle": ""}  # a learner's answer
YOURS_HOLLOW: Look = YOURS | {"fillstyle": "none"}  # where it would hide the mark that it should match
NOTE: Look = {"color": MUTED, "fontsize": FONT_SIZE - 1, "parse_math": False}
K_TICKS = tuple((K, str(K)) for K in (1, 2, 5, 10, 20, MAX_K))

_SUBSCRIPT = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def k_colour(K: float) -> str:
    """Viridis along log K, short of the yellow that vanishes on white."""
    return to_hex(colormaps["viridis"](0.74 * min(math.log(K) / math.log(MAX_K), 1.0)))


def k_name(K: int) -> str:
    return "VNPG, K = 1" if K == 1 else f"RNPG, K = {K}"


def method_name(settings: Settings) -> str:
    return "TRPO" if settings.trust_region else "NPG"


def band(
    ax: Axes,
    x: ArrayLike,
    mean: ArrayLike,
    error: ArrayLike,
    *,
    color: str,
    most: float = math.inf,
    **line: Any,
) -> None:
    """A simulated curve, in a band of two standard errors each way, but no higher than it can be."""
    centre, half = np.asarray(mean), 2 * np.asarray(error)
    ax.fill_between(
        np.asarray(x),
        centre - half,
        np.minimum(centre + half, np.maximum(centre, most)),
        color=color,
        alpha=0.18,
        linewidth=0,
    )
    ax.plot(x, centre, color=color, **{"linewidth": 2.0, "zorder": 3, **line})


def points(
    ax: Axes,
    x: ArrayLike,
    mean: ArrayLike,
    error: ArrayLike,
    *,
    color: Any,
    least: float = -math.inf,
    **marks: Any,
) -> None:
    """Simulated points, with bars of two standard errors each way, but no lower than they can be.

    `color` may be one for each.
    """
    centre, half = np.asarray(mean), 2 * np.asarray(error)
    ax.vlines(x, np.maximum(centre - half, least), centre + half, colors=color, linewidth=1.2, zorder=5)
    ax.scatter(x, centre, **{"color": color, "s": 30, "zorder": 6, "linewidths": 1.2, **marks})


def mark_k(ax: Axes, K: int) -> None:
    """The reader's K, on a logarithmic axis of K."""
    ax.axvspan(K / 1.07, K * 1.07, color=k_colour(K), alpha=0.2, linewidth=0, label=f"K = {K}")


def key(ax: Axes, label: str, **line: Any) -> None:
    """A legend entry for something that was drawn in several pieces."""
    ax.plot([], [], label=label, **line)


def length_or_bound(norm: Norm, j: int) -> str:
    """Entry j of a measured length, or "at most …" where it is lost in the noise."""
    if not norm.enough[j]:
        return "unknown"
    if norm.clear[j] or norm.upper_bound[j] == 0:
        return number(norm.value[j])
    return f"at most {number(norm.upper_bound[j])}"


def parameter_name(problem: Problem, i: int) -> str:
    """θ, θ₂, or for a tabular policy θ[state, action]."""
    if problem.features is None:
        s, a = divmod(i, len(problem.mdp.actions))
        return f"θ[{short_names(problem.mdp.labels, 20)[s]}, {short_names(problem.mdp.actions, 10)[a]}]"
    return "θ" if problem.size == 1 else f"θ{str(i + 1).translate(_SUBSCRIPT)}"
