"""Runs that start where the mean field rests, to set beside the limit that `limit_covariance` computes.

Axes: r is a replication, t a moment at which θ is kept, and i a parameter.
"""

import math
from dataclasses import replace

import numpy as np

from ..algorithm.experiment import Experiment
from ..algorithm.settings import Settings
from ..model.checks import Array
from ..model.problem import Problem
from .cache import remembered
from .limit_covariance import Scatter, scatter

RECOVERIES = 2.5  # after this many recovery times, the variance is within e⁻⁵ of where it settles
# The most that a short step removes of the distance from θ*: where the pull is weakest, and where strongest.
SHORT = 0.006, 0.06
MOMENTS_IN_A_RECOVERY = 3


def limit_of(problem: Problem, settings: Settings) -> Scatter:
    """`scatter`, kept once for all step sizes, since they play no part in it."""
    return remembered(scatter, problem, replace(settings, alpha=1.0, decay=0.0))


def pulls(limit: Scatter) -> Array:
    """λ[direction]: the rates at which θ returns to θ*."""
    return -np.linalg.eigvals(limit.jacobian).real


def with_short_steps(problem: Problem, settings: Settings) -> Settings:
    """With about the longest α at which the limit still holds, since the runs then settle soonest."""
    rates = pulls(limit_of(problem, settings))
    return replace(settings, alpha=float(f"{min(SHORT[0] / rates.min(), SHORT[1] / rates.max()):.1g}"))


def settled(problem: Problem, settings: Settings, replications: int, seed: int, moments: int = 1) -> Array:
    """θ[r, t, i], once the scatter has built up and the first, short windows are forgotten."""
    limit = limit_of(problem, settings)
    recovery = 1 / (pulls(limit).min() * settings.alpha)
    first, gap = math.ceil(RECOVERIES * (recovery + settings.K)), math.ceil(recovery / MOMENTS_IN_A_RECOVERY)
    kept = range(first, first + gap * moments, gap)
    theta = np.empty((replications, moments, problem.size))
    experiment = Experiment(problem.starting_at(limit.theta), settings, kept[-1], replications, seed)
    for rows, step in experiment.watch("run"):
        if step.n + 1 in kept:
            theta[rows, kept.index(step.n + 1)] = step.after.theta.T
    return theta
