"""The three variances of ĝ once more, this time measured by running the loop along a frozen path.

Axes: m is a batch of the window, i a parameter, r a replication.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..algorithm.experiment import Experiment
from ..algorithm.run import standard_error
from ..algorithm.settings import Settings
from ..model.checks import Array
from ..model.problem import Problem

LONG = 10  # windows in a long run


@dataclass(frozen=True)
class Spread:
    """The trace of a sample covariance, and its standard error."""

    total: float
    error: float

    @classmethod
    def of(cls, samples: Array) -> "Spread":
        """From samples[r, i]."""
        squares = ((samples - samples.mean(0)) ** 2).sum(1) * len(samples) / (len(samples) - 1)
        return cls(float(squares.mean()), float(standard_error(squares)))


def redraw_window(
    problem: Problem, settings: Settings, window: Array, replications: int, seed: int
) -> tuple[Array, Array]:
    """ĝ[r, i] with every batch of window[m, i] drawn afresh, and the newest batch's part of each.

    Given the past, that part is all that varies.
    """
    K = len(window)
    gradient, newest = np.empty((2, replications, problem.size))
    experiment = Experiment(problem, replace(settings, K=K), K, replications, seed, window)
    for rows, step in experiment.watch("variance"):
        if step.n == K - 1:
            truth = step.truth
            own = truth.policy.score_sum(step.batch_advantages) / (1 - problem.mdp.gamma)
            gradient[rows], newest[rows] = step.gradient.T, own.T / K
    return gradient, newest


def piled_up_noise(problem: Problem, settings: Settings, theta: Array, replications: int, seed: int) -> Array:
    """[r, i]: Σ_n (ĝ_n − ∇η) with a full window while θ rests, scaled to the variance of one step."""
    filling, steps = settings.K - 1, LONG * settings.K
    total = np.zeros((replications, problem.size))
    path = np.broadcast_to(theta, (filling + steps, len(theta)))
    for rows, step in Experiment(problem, settings, len(path), replications, seed, path).watch("long run"):
        if step.n >= filling:
            total[rows] += (step.gradient - step.truth.gradient).T
    # The batches at the two ends are used fewer than K times, which takes this much off the variance.
    return total / np.sqrt(steps - (settings.K**2 - 1) / (3 * settings.K))
