"""The ODE linearised at the optimum of `corridor`, which predicts how far θ strays from it."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from rnpg_teach.algorithm.settings import Settings
from rnpg_teach.analysis.variance import variance
from rnpg_teach.model import gallery
from rnpg_teach.model.checks import Array
from rnpg_teach.model.exact import exact
from rnpg_teach.model.optimum import best_in_box
from rnpg_teach.model.problem import Problem


@dataclass(frozen=True)
class Summit:
    """The corridor at its optimum θ*."""

    problem: Problem  # with θ0 = θ*
    H: float  # η″
    F: float
    Sigma: float  # Var_d[G]


@cache
def summit() -> Summit:
    theta, nudge = best_in_box(gallery.corridor()).theta, 1e-5
    problem = gallery.corridor().starting_at(theta)
    H = (exact(problem, theta + nudge).gradient - exact(problem, theta - nudge).gradient) / (2 * nudge)
    Sigma = variance(problem, Settings(B=1), [theta]).long_run
    return Summit(problem, H.item(), exact(problem).fisher.item(), Sigma.item())


def window_factor(tau: Array) -> Array:
    """The variance of a mean over a time τ/λ, as a share of the variance at one moment."""
    return 2 * (tau + np.expm1(-tau)) / tau**2
