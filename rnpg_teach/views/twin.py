"""What the pictures of `twin` share: its variants, and the labels of its states and pairs."""

import numpy as np
from matplotlib.axes import Axes

from ..model import checks, gallery
from ..model.checks import Array
from ..model.mdp import MDP
from ..model.problem import Problem
from .controls import Slider
from .numerals import number
from .panel import Axis
from .style import NOTE, Look

GAMMA = Slider("Discount γ", [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.98, 0.99, 0.999])
PAIRS = [f"{corridor}{cell}{arrow}" for corridor in "AB" for cell in "123" for arrow in "←→"]
PAIR_AXIS = Axis("", -0.6, len(PAIRS) - 0.4, ticks=tuple(enumerate(f"{x[:2]}\n{x[2]}" for x in PAIRS)))


def twin_with(gamma: float, right_in_a: float, right_in_b: float) -> Problem:
    """`twin` under this discount, starting from these chances of "right" in its two corridors."""
    twin = gallery.twin()
    named = {"right_in_a": right_in_a, "right_in_b": right_in_b}
    right = np.array([checks.real(name, chance, 0, 1, strict=True) for name, chance in named.items()])
    return Problem(twin.mdp.with_gamma(gamma), twin.features, np.log(right / (1 - right)), (-np.inf, np.inf))


def state_axis(mdp: MDP, label: str) -> Axis:
    ticks = tuple(enumerate(name.replace("reversed", "rev.") for name in mdp.states))
    return Axis(label, -0.55, len(ticks) - 0.45, ticks=ticks)


def note_each_pair(ax: Axes, values: Array) -> None:
    """A row of numbers along the top of PAIR_AXIS."""
    look: Look = NOTE | {
        "fontsize": 8,
        "zorder": 7,
        "bbox": {"color": "white", "pad": 2},
        "ha": "center",
        "va": "top",
    }
    for place, value in enumerate(values):
        text = f"{value:.{3 if value < 0.01 else 2}f}".lstrip("0") if value < 1 else number(value)
        ax.text(place, 0.99, text, transform=ax.get_xaxis_transform(), **look)
