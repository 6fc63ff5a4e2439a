"""The metric: which Fisher matrix turns ĝ into a direction.

Axes: s is a state, a an action, i a parameter, r a replication.
"""

from collections.abc import Callable
from typing import Literal

import numpy as np

from ..model.checks import Array
from .estimate import Estimate
from .window import Batch, Pool

FisherName = Literal["shared", "independent", "fresh", "exact", "none"]
Draw = Callable[[], tuple[Batch, Array | float]]  # a new batch, and the environment steps [r] that it took


class Metric:
    """F̂ from the same batches as ĝ."""

    own_batches = 0  # drawn at each step, besides the gradient's
    reused = True
    is_exact = False  # the step does not use F̂
    natural = True

    @property
    def without_noise(self) -> "Metric":
        return self if self.is_exact else ExactFisher()

    def sample(self, new: Batch, pooled: Batch, draw: Draw, pool: Pool) -> tuple[Batch, Batch, Array | float]:
        """F̂'s new batch, its whole window, and the environment steps [r] spent on them."""
        return new, pooled, 0.0

    def occupancy(self, estimate: Estimate) -> Array:
        """[s, a, r]: the weights of ψψᵀ in the matrix that the step uses."""
        return estimate.fisher_occupancy

    def direction(self, estimate: Estimate, damping: float | Array) -> Array:
        """[i, r]: (F̂ + εI)⁻¹ĝ."""
        return estimate.truth.policy.natural(self.occupancy(estimate), estimate.gradient, damping)


class IndependentFisher(Metric):
    """F̂ from B more draws a step, which are reused in the same way."""

    own_batches = 1

    def sample(self, new: Batch, pooled: Batch, draw: Draw, pool: Pool) -> tuple[Batch, Batch, Array | float]:
        own, spent = draw()
        return own, pool.push(own), spent


class FreshFisher(Metric):
    """F̂ from B more draws a step, which are never reused."""

    own_batches, reused = 1, False

    def sample(self, new: Batch, pooled: Batch, draw: Draw, pool: Pool) -> tuple[Batch, Batch, Array | float]:
        own, spent = draw()
        return own, own, spent


class NoFisher(Metric):
    """The direction is ĝ itself: plain policy gradient."""

    is_exact, natural = True, False

    def direction(self, estimate: Estimate, damping: float | Array) -> Array:
        return estimate.gradient.copy()


class ExactFisher(Metric):
    """The true F. F̂ is still formed from the gradient's batches, for whoever is watching."""

    is_exact = True

    def occupancy(self, estimate: Estimate) -> Array:
        return np.broadcast_to(estimate.truth.occupancy, estimate.occupancy.shape)


METRICS: dict[FisherName, Metric] = {
    "shared": Metric(),
    "independent": IndependentFisher(),
    "fresh": FreshFisher(),
    "exact": ExactFisher(),
    "none": NoFisher(),
}
