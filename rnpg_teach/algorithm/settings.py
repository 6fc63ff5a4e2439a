"""The knobs of the algorithm."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..model import checks
from ..model.checks import Array
from .advantages import ADVANTAGES, AdvantageName, Advantages
from .metric import METRICS, FisherName, Metric
from .own import identity, name_of
from .samplers import SAMPLERS, Sampler, SamplerName
from .update import UPDATES, Update, UpdateFunction, UpdateName, update_part
from .weights import WEIGHTS, Weights, WeightsFunction, WeightsName, weights_part

MAX_K = 10**6
MAX_B = 10**9
OPTIONS: dict[str, Mapping[Any, object]] = {
    "fisher": METRICS,
    "sampler": SAMPLERS,
    "weights": WEIGHTS,
    "advantage": ADVANTAGES,
    "update": UPDATES,
}
PLUGGABLE = ("weights", "update")


class Parts(NamedTuple):
    """Each does one job in the loop, and says what it costs and which exact formulas hold for it."""

    sampler: Sampler
    weights: Weights
    advantages: Advantages
    metric: Metric
    update: Update


@dataclass(frozen=True, kw_only=True, eq=False)
class Settings:
    """How RNPG runs. K = 1 is VNPG, which reuses nothing.

    K: how many batches the window holds.
    B: draws in a batch.
    alpha, decay: step n has size alpha / (1 + n)^decay.
    damping: the ε of (F̂ + εI)⁻¹.
    fisher: F̂ comes from the gradient's batches ("shared"), from B more draws a step, reused alike
        ("independent") or never reused ("fresh"). Or it is the true F ("exact"), or left out ("none").
    sampler: draw from the exact d ("direct"), or walk the environment until a (1 − γ) coin stops it.
    weights: ω is d_n / d_m ("occupancy"), or π_n / π_m, all that a model-free agent has ("policy"),
        or 1 ("none"), or d_n / d_m over its mean in the window ("normalised"), or d_n over the window's mean
        d_m ("mixture"), or what your own function(window) returns.
    clip: a cap on ω, of at least 1.
    advantage: the true A at today's θ ("exact"), or an estimate from two coin-stopped returns, made
        when the sample is drawn and kept as it ages ("rollout"), or one such return ("return"), or A solved
        on the window's own transitions ("critic").
    trust_region: δ, the KL that a step may reach. It takes the place of alpha and decay.
    update: θ moves by α_n (F̂ + εI)⁻¹ĝ ("step"), by several clipped plain steps ("ppo"), or by what your
        own function(now, memory) returns.
    """

    K: int = 5
    B: int = 8
    alpha: float = 0.05
    decay: float = 0.0
    damping: float = 0.01
    fisher: FisherName = "shared"
    sampler: SamplerName = "direct"
    weights: WeightsName | WeightsFunction = "occupancy"
    clip: float | None = None
    advantage: AdvantageName = "exact"
    trust_region: float | None = None
    update: UpdateName | UpdateFunction = "step"

    def __post_init__(self) -> None:
        vars(self).update(
            K=checks.whole("K", self.K, 1, MAX_K),
            B=checks.whole("B", self.B, 1, MAX_B),
            alpha=checks.real("alpha", self.alpha, 0),
            decay=checks.real("decay", self.decay, 0),
            damping=checks.real("damping", self.damping, 0),
        )
        if self.clip is not None:
            vars(self)["clip"] = checks.real("clip", self.clip, 1)
        if self.trust_region is not None:
            vars(self)["trust_region"] = checks.real("trust_region", self.trust_region, 0, strict=True)
        for name, options in OPTIONS.items():
            if name not in self.own_functions:
                checks.one_of(name, getattr(self, name), options, "a function" * (name in PLUGGABLE))
        update_part(self.update, self.trust_region)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Settings) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    @property
    def _identity(self) -> tuple[Any, ...]:
        return tuple(identity(getattr(self, name)) for name in self.__dataclass_fields__)

    @cached_property
    def parts(self) -> Parts:
        return Parts(
            SAMPLERS[self.sampler],
            weights_part(self.weights, self.clip),
            ADVANTAGES[self.advantage],
            METRICS[self.fisher],
            update_part(self.update, self.trust_region),
        )

    @property
    def own_functions(self) -> dict[str, Any]:
        """Those that the reader has plugged in, by their setting."""
        return {name: getattr(self, name) for name in PLUGGABLE if callable(getattr(self, name))}

    @property
    def vnpg(self) -> "Settings":
        """The rival to beat: no reuse, and none of the reader's functions."""
        usual: dict[str, Any] = {name: getattr(Settings, name) for name in self.own_functions}
        return replace(self, K=1, **usual)

    @property
    def direct(self) -> "Settings":
        """With no walk to draw a pair. The runs have the same law, and are far quicker to simulate."""
        return replace(self, sampler="direct")

    @property
    def algorithm(self) -> str:
        """NPG, PG, TRPO, PPO, or the name of the reader's update."""
        return self.parts.update.name or ("NPG" if self.natural else "PG")

    @property
    def natural(self) -> bool:
        """Whether a Fisher matrix, and so the damping, can shape the step."""
        return self.parts.metric.natural and self.parts.update.natural

    def described(self) -> dict[str, Any]:
        """Each field as a table shows it: a function goes by its name."""
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        return values | {name: name_of(function) for name, function in self.own_functions.items()}

    def step_sizes(self, steps: int) -> Array:
        """α_n for n < steps."""
        return self.alpha * (1.0 + np.arange(steps)) ** -self.decay

    def clock(self, steps: int) -> Array:
        """t_n = α_0 + … + α_{n−1} for n ≤ steps: the ODE's time at iteration n."""
        if self.trust_region:
            raise ValueError(
                "With a trust_region the steps have no size α, and so the ODE's clock has no meaning."
            )
        return np.concatenate([[0.0], self.step_sizes(steps).cumsum()])

    @property
    def draws_per_step(self) -> int:
        return self.B * (1 + self.parts.metric.own_batches)

    def environment_steps(self, gamma: float) -> float:
        """What one iteration spends on average. Each draw is a walk, of 1/(1 − γ) steps."""
        advantages = self.parts.advantages
        walks = self.draws_per_step + self.B * advantages.walks_per_draw
        return walks / (1 - gamma) + self.B * advantages.steps_per_draw

    @property
    def simulated_walks(self) -> int:
        """For each of the gradient's draws, those that are really taken and not only charged for."""
        return self.parts.sampler.walks_per_draw + self.parts.advantages.walks_per_draw
