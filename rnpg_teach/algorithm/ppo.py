"""PPO's update (Schulman et al., 2017): several plain steps up the clipped objective.

With r = π′/π_n, the objective is the window's mean of ω min(r Â, clip(r, 1 − WIDTH, 1 + WIDTH) Â) / (1 − γ).
A draw stops pushing once r has gone WIDTH the way that its own Â wants, so the two signs are kept apart.
"""

from dataclasses import dataclass
from typing import Any, ClassVar

from ..model.checks import Array
from ..model.exact import gradient_of
from .now import Now

EPOCHS, WIDTH = 5, 0.2


@dataclass(frozen=True)
class ClippedSteps:
    name: ClassVar[str] = "PPO"
    follows_ode: ClassVar[bool] = False
    natural: ClassVar[bool] = False
    why_no_limit: ClassVar[str] = "PPO takes several clipped steps on each estimate"
    work: ClassVar[float] = 0.4 * EPOCHS

    def next_theta(self, now: Now, memory: dict[Any, Any]) -> Array:
        estimate, truth, problem = now.estimate, now.estimate.truth, now.estimate.truth.problem
        up = estimate.weighted_advantage.clip(0) if estimate.favourable is None else estimate.favourable
        down, theta = estimate.weighted_advantage - up, now.after(now.alpha * estimate.gradient)
        for _ in range(EPOCHS - 1):
            policy = problem.policy(theta)
            ratio = policy.pi / truth.policy.divisor
            pushing = up * (ratio < 1 + WIDTH) + down * (ratio > 1 - WIDTH)
            theta = problem.project(theta + now.alpha * gradient_of(problem, policy, pushing * ratio))
        return theta
