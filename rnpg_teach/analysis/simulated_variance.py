"""The three variances of ĝ once more, this time measured by running the loop along a frozen path.

Axes: m is a batch of the window, i a parameter, r a replication.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..algorithm.experiment import MAX_FLOATS, Experiment
from ..algorithm.run import standard_error
from ..algorithm.settings import Settings
from ..algorithm.window import Batch
from ..model import checks
from ..model.checks import MAX_DENSE, Array
from ..model.exact import Truth
from ..model.problem import Problem

LONG = 3  # windows in a long run; ten would take nearly three times as long, for a seventh less error


@dataclass(frozen=True, eq=False)
class Spread:
    """The sample covariance of samples[r, i], less that of `less`[r, i] from the same replications."""

    samples: Array
    less: Array | None = None

    @property
    def total(self) -> float:
        """Its trace."""
        return float(self._squares.mean())

    @property
    def error(self) -> float:
        return float(standard_error(self._squares))

    def matrix(self, name: str) -> Array:
        entries = self.samples.shape[1] ** 2
        checks.within_limit(f"The number of entries in {name}", entries, MAX_DENSE, f"Use total[{name!r}].")
        return np.atleast_2d(np.cov(self.samples.T) - (0 if self.less is None else np.cov(self.less.T)))

    @property
    def _squares(self) -> Array:
        def of(samples: Array) -> Array:
            return ((samples - samples.mean(0)) ** 2).sum(1) * len(samples) / (len(samples) - 1)

        return of(self.samples) - (0 if self.less is None else of(self.less))


def redraw_window(
    problem: Problem, settings: Settings, window: Array, replications: int, seed: int
) -> tuple[Array, Array]:
    """ĝ[r, i] with every batch of window[m, i] drawn afresh, and samples[r, i] of its spread given the past.

    Those are the change in ĝ when only the newest batch is drawn once more, divided by √2.
    """
    K, (_, weights, advantages, _, _) = len(window), settings.parts
    checks.within_limit(
        "replications × parameters", replications * problem.size, MAX_FLOATS / 4, "Use fewer."
    )
    # Where a draw's term owes nothing to the other draws, the past cancels from the change, and ω is 1.
    separate = weights.pairwise and advantages.independent

    def weighted(today: Truth, batches: list[Batch]) -> Array:
        pool = advantages.pool(weights.pool(K, settings.B), K)
        for batch in batches:
            pooled = pool.push(batch)
        return advantages.weighted(today, pooled)

    gradient, change = np.empty((2, replications, problem.size))
    path = np.vstack([window, window[-1:]])  # one step more, for the spare batch
    for rows, step in Experiment(problem, replace(settings, K=K), K + 1, replications, seed, path).watch(
        "variance"
    ):
        if step.n == 0:
            past = []
        if step.n < K - 1:
            past += [] if separate else [step.batch]
        elif step.n == K - 1:
            gradient[rows], newest = step.estimate.gradient.T, step
        else:
            first = weighted(step.truth, [newest.batch]) if separate else newest.estimate.weighted_advantage
            second = weighted(step.truth, [*past, step.batch])
            change[rows] = step.truth.gradient_from(first - second).T * (len(past) + 1) / K
    return gradient, change / np.sqrt(2)


def piled_up_noise(
    problem: Problem, settings: Settings, theta: Array, replications: int, seed: int
) -> Spread:
    """What one more step adds to the variance of Σ_n ĝ_n, with a full window while θ rests.

    The batches at the two ends of a sum are used fewer than K times. A short sum has the same two ends, so
    taking its variance away leaves only the steps in between.
    """
    filling, short, long = settings.K - 1, settings.K - 1, LONG * settings.K
    sums = np.zeros((2, replications, problem.size))
    path = np.broadcast_to(theta, (filling + long, len(theta)))
    for rows, step in Experiment(problem, settings, len(path), replications, seed, path).watch("long run"):
        if step.n >= filling:
            sums[: 1 + (step.n < filling + short), rows] += (step.estimate.gradient - step.truth.gradient).T
    return Spread(*sums / np.sqrt(long - short))
