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
        new, (pi, log_pi, for_kl, for_gain) = problem.policy(theta), map(chosen, self._before)
        gain = np.einsum("sar,sar->r", for_gain, new.pi - pi)
        return Trial(theta, mean_fall(for_kl, new.log_pi - log_pi), gain)

    @cached_property
    def _before(self) -> tuple[Array, Array, Array, Array]:
        """π and log π, and the weights of the KL's fall in log π and of the surrogate's rise in π."""
        estimate, policy = self.estimate, self.estimate.truth.policy
        for_gain = estimate.weighted_advantage / (1 - estimate.truth.problem.mdp.gamma) / policy.divisor
        return policy.pi, policy.log_pi, over_actions(self.metric.occupancy(estimate)) * policy.pi, for_gain
