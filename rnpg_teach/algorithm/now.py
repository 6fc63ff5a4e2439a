"""What an update is given.

Axes: i is a parameter, r a replication.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..model.checks import Array
from .estimate import Estimate
from .metric import Metric


@dataclass(frozen=True, eq=False)
class Trial:
    """A move that is only being considered."""

    theta: Array  # [i, r]: where it ends, within the box
    kl: Array  # [r], with the states weighted as in F̂
    gain: Array  # [r]: how far the surrogate of η has risen


@dataclass(eq=False)
class Now:
    """Iteration n. `theta`, `gradient` and `natural` are [i, r], and are the caller's to write in."""

    n: int
    alpha: float | Array  # these two are [r] among rivals
    estimate: Estimate
    metric: Metric
    damping: float | Array

    @property
    def theta(self) -> Array:
        return np.broadcast_to(self.estimate.truth.theta, self.estimate.gradient.shape).copy()

    @property
    def gradient(self) -> Array:
        """ĝ."""
        return self.estimate.gradient.copy()

    @cached_property
    def natural(self) -> Array:
        """(F̂ + εI)⁻¹ĝ."""
        return self.metric.direction(self.estimate, self.damping)

    def after(self, move: Array) -> Array:
        """θ + move, clipped to the box."""
        truth = self.estimate.truth
        return truth.problem.project(truth.theta + move)

    def trial(self, move: Array) -> Trial:
        truth, theta = self.estimate.truth, self.after(move)
        policy, horizon = truth.problem.policy(theta), 1 / (1 - truth.problem.mdp.gamma)
        kl = truth.policy.divergence(policy, self.metric.occupancy(self.estimate).sum(1))
        relative_rise = np.expm1(
            np.minimum(policy.log_pi - truth.policy.log_pi, 300)
        )  # π′/π − 1, kept finite
        return Trial(theta, kl, horizon * (self.estimate.weighted_advantage * relative_rise).sum((0, 1)))
