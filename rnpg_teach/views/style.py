"""One look for each idea, in every picture. Labels are plain Unicode, which draws fast and stays text."""

import math
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from ..algorithm.own import name_of
from ..algorithm.settings import Settings
from ..analysis.bias import Norm
from ..model import gallery
from ..model.checks import Array
from ..model.mdp import MDP
from ..model.names import short_names, shorten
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
# For settings that are set beside the reader's own. None is a colour of K, and each has its own marker.
RIVALS: list[Look] = [
    {"color": colour, "marker": marker, "markersize": size, "linewidth": 1.5}
    for colour, marker, size in [
        ("#c2358a", ">", 5.5),
        ("#9a7400", "P", 6),
        ("#2f8fe0", "X", 6),
        ("#6b4226", "*", 8),
        ("#d1242f", "p", 6),
        ("#6e7781", "h", 6),
    ]
]
SYMBOLS = {"alpha": "α", "damping": "ε", "trust_region": "δ", "clip": "cap"}
K_TICKS = tuple((K, str(K)) for K in (1, 2, 5, 10, 20, MAX_K))

_VIRIDIS = colormaps["viridis"]  # each look-up would make a copy
_ARROWS = {(-1, 0): "←", (1, 0): "→", (0, -1): "↑", (0, 1): "↓"}
_SUBSCRIPT = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


@lru_cache(maxsize=256)
def k_colour(K: float) -> str:
    """Viridis along log K, short of the yellow that vanishes on white."""
    return to_hex(_VIRIDIS(0.74 * min(math.log(K) / math.log(MAX_K), 1.0)))


def k_name(K: int) -> str:
    return method_and_k(Settings(K=K))


def method_name(settings: Settings) -> str:
    """VNPG, RNPG, a method that uses no Fisher matrix, or the names of the reader's own functions."""
    own = " and ".join(shorten(name_of(function), 24) for function in settings.own_functions.values())
    if own or settings.natural:
        return own or ("VNPG" if settings.K == 1 else "RNPG")
    return settings.algorithm + " with reuse" * (settings.K > 1)


def method_and_k(settings: Settings) -> str:
    return f"{method_name(settings)}, K = {settings.K}"


def subject(settings: Settings) -> str:
    """For a sentence: K = 5, or mixture at K = 5."""
    return f"{method_name(settings)} at " * bool(settings.own_functions) + f"K = {settings.K}"


def spelled(name: str, value: object) -> str:
    """α = 0.03, or without a name the value alone."""
    text = "off" if value is None else number(value, 3) if isinstance(value, float) else str(value)
    return f"{SYMBOLS.get(name, name)} = {text}" if name else text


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
    ax.add_line(Line2D([], [], label=label, **line))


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


def pair_ticks(mdp: MDP, pairs: Array, letters: int = 54) -> list[str]:
    """The state over the action, for pairs s·A + a that share a row of about this many letters."""
    width = min(letters // len(pairs), 9)
    states, actions = short_names(mdp.states, width), short_names(mdp.actions, width)
    states, actions = (
        [f"{kind}{name}" if name.isdigit() else name for name in names]
        for kind, names in (("s", states), ("a", actions))
    )
    if mdp.states == gallery.twin().mdp.states:
        states = [f"{corridor}{cell}" for corridor in "AB" for cell in "123"]
    if mdp.grid and len({*mdp.grid.moves} & _ARROWS.keys()) == len(actions):
        actions = [_ARROWS[move] for move in mdp.grid.moves]
    return [f"{states[s]}\n{actions[a]}" for s, a in zip(*np.divmod(pairs, len(actions)), strict=True)]
