"""The agents of lesson 11's contests: what each reuses, and how it steps."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from rnpg_teach.algorithm.settings import Parts, Settings
from rnpg_teach.algorithm.weights import WEIGHTS, Weights
from rnpg_teach.algorithm.window import Pool, Window
from rnpg_teach.model.checks import Array


@dataclass(frozen=True)
class NewestOnly(Weights):
    """ĝ and F̂ see today's batch alone. A critic ignores weights, and still sees the whole window."""

    one_at_rest = False

    def formula(self, window: Window) -> Array:
        batches = window.shape[0]
        omega = np.zeros((batches, 1, 1, 1))
        omega[-1] = batches  # the estimates divide by the number of batches
        return omega

    def pool(self, K: int, B: int) -> Pool:
        return WEIGHTS["none"].pool(1, B)


@dataclass(frozen=True, kw_only=True, eq=False)
class Agent(Settings):
    """Settings in which the window can be kept for the critic alone."""

    actor_reuses: bool = True

    @cached_property
    def parts(self) -> Parts:
        parts = super().parts
        return parts if self.actor_reuses else parts._replace(weights=NewestOnly())


AGENT = Agent(K=1, weights="policy", advantage="critic")
ALONE, CRITIC, WHOLE = "no reuse", "critic reuses", "both reuse"
WINDOWS = {ALONE: AGENT, CRITIC: replace(AGENT, K=2, actor_reuses=False), WHOLE: replace(AGENT, K=2)}
METHODS: dict[str, dict[str, Any]] = {
    "PG": {"fisher": "none"},
    "NPG": {},
    "TRPO": {"trust_region": 0.01},
    "PPO": {"fisher": "none", "update": "ppo"},
}


def entrant(method: str, window: str) -> Settings:
    """Tuning sets its B and step, and stretches any K above 1 to the whole run."""
    return replace(WINDOWS[window], **METHODS[method])
