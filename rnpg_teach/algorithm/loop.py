"""RNPG: Algorithm 1 of Lin (2023), for many replications at once. Everything else watches this loop.

    ĝ = mean of ω A ψ / (1 − γ)   and   F̂ = mean of ω ψψᵀ,   over the last min(K, n + 1) batches
    θ ← clip(θ + α_n (F̂ + εI)⁻¹ ĝ)

Axes: n is an iteration, i a parameter, r a replication.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from ..model.checks import Array
from ..model.exact import Truth
from ..model.problem import Problem
from .advantages import Advantages
from .estimate import Estimate
from .now import Now
from .rivals import Rivals
from .settings import Settings
from .window import WHOLE_RUN, Batch


class Step(NamedTuple):
    """Everything about iteration n."""

    n: int
    truth: Truth  # at θ_n
    batch: Batch  # the new one
    fisher_batch: Batch  # F̂'s new one
    estimating: "_Estimating"
    environment_steps: Array | float  # [r]
    after: Truth  # at θ_{n+1}

    @property
    def estimate(self) -> Estimate:
        """From the whole window."""
        return self.estimating.estimate


def iterate(
    problem: Problem,
    settings: Settings | Rivals,
    steps: int,
    replications: int,
    rng: Generator,
    path: Array | None = None,
) -> Iterator[Step]:
    """Run RNPG and yield each step. Given a path[n, i], θ follows that and ignores the estimates."""
    sampler, weights, advantages, metric, update = settings.parts
    K, B = settings.K if steps > settings.K else WHOLE_RUN, settings.B
    gradient_rng, fisher_rng = rng.spawn(2)
    window, fisher_window = advantages.pool(weights.pool(K, B), K), weights.pool(K, B)
    memory: dict[Any, Any] = {}
    start = np.tile(problem.theta0[:, None], replications) if path is None else path[0, :, None]
    truth = Truth(problem, start)

    for n, alpha in enumerate(settings.step_sizes(steps)):
        # 1. Draw B pairs from today's d.
        draw = partial(sampler.draw, truth, B, replications)
        batch, on_draws = draw(gradient_rng)
        batch, on_advantages = advantages.observe(truth, batch, B, gradient_rng)

        # 2. Reweight the last K batches to stand in for today's.
        pooled = window.push(batch)
        fisher_batch, fisher_pooled, on_fisher = metric.sample(
            batch, pooled, partial(draw, fisher_rng), fisher_window
        )

        # 3. Estimate ∇η and F from them.
        estimating = _Estimating(advantages, truth, pooled, fisher_pooled)

        # 4. Step, and solve the new policy.
        if path is None:
            now = Now(n, alpha, estimating.estimate, metric, settings.damping)
            after = Truth(problem, update.next_theta(now, memory))
        else:
            after = _along(path, n + 1, truth)

        yield Step(n, truth, batch, fisher_batch, estimating, on_draws + on_advantages + on_fisher, after)
        truth = after


@dataclass(eq=False)
class _Estimating:
    """On a frozen path, only a watcher that asks for the estimate pays for it."""

    advantages: Advantages
    truth: Truth
    pooled: Batch
    fisher_pooled: Batch

    @cached_property
    def estimate(self) -> Estimate:
        truth, pooled = self.truth, self.pooled
        weighted = self.advantages.weighted(truth, pooled)
        return Estimate(truth, pooled.share, weighted, self.fisher_pooled.share, pooled.favourable)


def _along(path: Array, n: int, before: Truth) -> Truth:
    """The truth at path[n], which all replications share. A path that rests is solved once."""
    if n == len(path) or np.array_equal(path[n], path[n - 1]):
        return before
    return Truth(before.problem, path[n, :, None])
