"""TRPO's step (Schulman et al., 2015), made from the window's estimates.

With u = (F̂ + εI)⁻¹ĝ, the step √(2δ / uᵀĝ) · u has a KL of about δ. It is halved until the KL really is at
most δ and the surrogate of η has not fallen. Axes: i is a parameter, r a replication.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from ..model.checks import Array
from .now import Now, Trial

HALVINGS = 10


@dataclass(frozen=True)
class TrustRegion:
    delta: float | Array

    name: ClassVar[str] = "TRPO"
    follows_ode: ClassVar[bool] = False
    natural: ClassVar[bool] = True
    why_no_limit: ClassVar[str] = "a trust region's steps do not shrink"
    work: ClassVar[float] = 1.0

    def next_theta(self, now: Now, memory: dict[Any, Any]) -> Array:
        """That of the first trial that passes, or the old θ if none does."""
        theta, searching = now.estimate.truth.theta, np.ones(now.natural.shape[-1], bool)
        for trial in line_search(now, self.delta):
            passed = self.passes(trial)
            theta = np.where(searching & passed, trial.theta, theta)
            searching &= ~passed
            if not searching.any():
                break
        return theta

    def passes(self, trial: Trial) -> Array:
        return (trial.kl <= self.delta) & (trial.gain >= 0)


def line_search(now: Now, delta: float | Array) -> Iterator[Trial]:
    """The steps to try, longest first."""
    estimate, truth = now.estimate, now.estimate.truth
    slope = (now.natural * estimate.gradient).sum(0)
    # The step's length does not depend on ĝ's, so a ĝ that is only rounding must count as 0.
    largest_term = np.abs(truth.V).max(0) + np.abs(estimate.weighted_advantage).sum((0, 1))
    rounding = 1e-14 * largest_term / (1 - truth.problem.mdp.gamma)
    moving = (slope > 1e-250) & (np.abs(estimate.gradient).max(0) > rounding)
    full_step = now.natural * np.sqrt(2 * delta / np.where(moving, slope, np.inf))
    return (now.trial(full_step / 2**j) for j in range(HALVINGS + 1))
