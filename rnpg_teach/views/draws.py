"""A window's draws, as dots on the drawing of the MDP."""

import math

import numpy as np
from matplotlib.axes import Axes

from ..model.checks import Array
from .diagram import Spots
from .style import Look, k_colour, key

GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))  # successive seeds of a sunflower, which never pile up
ROOMIEST, TIGHTEST = 0.008, 0.0008  # the square inches that one dot takes
NEWEST: Look = {"color": k_colour(1), "marker": "D", "markeredgewidth": 0, "linestyle": "", "zorder": 4.6}


def draw_draws(ax: Axes, spots: Spots, newest: Array, older: Array) -> None:
    """`newest` and `older` count the draws of each [s, a]. In each cluster the newest batch is innermost."""
    seen = spots.of_pair >= 0
    new, old = (np.bincount(spots.of_pair[seen], each[seen], len(spots.centres)) for each in (newest, older))
    area, most = np.pi * np.prod(spots.radii) * (1 - spots.hole**2), (new + old).max()
    draws_per_dot = max(math.ceil(most / max(area / TIGHTEST, 2)), 1)
    new, dots = np.ceil(new / draws_per_dot), np.ceil((new + old) / draws_per_dot).astype(int)
    capacity = max(dots.max(), area / ROOMIEST, 1)
    spot = np.repeat(np.arange(len(dots)), dots)
    rank = np.arange(len(spot)) - (dots.cumsum() - dots)[spot]
    reach = np.sqrt(spots.hole**2 + (1 - spots.hole**2) * (rank + 0.3) / capacity)
    angle = GOLDEN_ANGLE * rank
    places = spots.centres[spot] + spots.radii * (reach * [np.cos(angle), np.sin(angle)]).T
    size, is_new = 72 * 0.85 * np.sqrt(area / capacity), rank < new[spot]
    looks = [("drawn just now", is_new, NEWEST, 0.8 * size)]
    if older.any():
        faint = NEWEST | {"color": k_colour(6), "marker": "o", "alpha": 0.75, "zorder": 4.5}
        looks.append(("drawn earlier, and reused", ~is_new, faint, size))
    for label, which, look, diameter in looks:
        ax.plot(*places[which].T, markersize=diameter, clip_on=False, **look)
        key(ax, label, markersize=5, **look)
    if draws_per_dot > 1:
        key(ax, f"a dot is up to {draws_per_dot:,} draws", linestyle="")
