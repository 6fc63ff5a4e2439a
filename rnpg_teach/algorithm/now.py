"""What an update is given.

Axes: i is a parameter, r a replication.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..model.checks import Array
from ..model.policy import mean_fall, over_actions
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

    def trial(self, move: Array, among: Array | None = None) -> Trial:
        """`among` names the replication of each column of `move`, unless there is just one for each."""

        def chosen(array: Array) -> Array:
            return array if among is None else array.take(among, -1)

        truth, problem = self.estimate.truth, self.estimate.truth.problem
        theta = problem.project(chosen(truth.theta) + move)
        log_ratio = problem.policy(theta).log_pi - chosen(truth.policy.log_pi)
        relative_rise = np.expm1(np.minimum(log_ratio, 300))  # π′/π − 1, kept finite
        gain = np.einsum("sar,sar->r", chosen(self.estimate.weighted_advantage), relative_rise)
        return Trial(theta, mean_fall(chosen(self._kl_weights), log_ratio), gain / (1 - problem.mdp.gamma))

    @cached_property
    def _kl_weights(self) -> Array:
        return over_actions(self.metric.occupancy(self.estimate)) * self.estimate.truth.pi
