"""TRPO's step (Schulman et al., 2015), made from the window's estimates.

With u = (F̂ + εI)⁻¹ĝ, the step √(2δ / uᵀĝ) · u has a KL of about δ. It is halved until the KL really is at
most δ and the surrogate of η has not fallen. Axes: i is a parameter, r a replication.
"""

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
    work: ClassVar[float] = 2.0

    def next_theta(self, now: Now, memory: dict[Any, Any]) -> Array:
        return line_search(now, self.delta)


def line_search(now: Now, delta: float | Array) -> Array:
    """The θ of the first trial that passes, or the old θ if none does."""
    step = full_step(now, delta)
    trial, replications = now.trial(step), step.shape[-1]
    passed, delta = passes(trial, delta), np.broadcast_to(delta, replications)
    theta, searching, tried = np.where(passed, trial.theta, now.theta), np.flatnonzero(~passed), 1
    # Trials that share a call. As fewer replications are left, each tries more of its halvings at once.
    at_once = max(replications, 2**13 // now.estimate.truth.problem.mdp.R.size)
    while len(searching) and tried <= HALVINGS:
        halvings = np.arange(tried, HALVINGS + 1)[: at_once // len(searching)]
        among, shares = np.concatenate([searching] * len(halvings)), (0.5**halvings).repeat(len(searching))
        trial = now.trial(shares * step.take(among, 1), among)
        passed = passes(trial, delta[among]).reshape(len(halvings), -1)
        done, first = passed.any(0), passed.argmax(0) * len(searching) + np.arange(len(searching))
        theta[:, searching[done]] = trial.theta.take(first[done], 1)
        searching, tried = searching[~done], tried + len(halvings)
    return theta


def passes(trial: Trial, delta: float | Array) -> Array:
    return (trial.kl <= delta) & (trial.gain >= 0)


def full_step(now: Now, delta: float | Array) -> Array:
    """[i, r]: the first step to try."""
    estimate, truth = now.estimate, now.estimate.truth
    slope = (now.natural * estimate.gradient).sum(0)
    # The step's length does not depend on ĝ's, so a ĝ that is only rounding must count as 0.
    largest_term = np.abs(truth.V).max(0) + np.abs(estimate.weighted_advantage).sum((0, 1))
    rounding = 1e-14 * largest_term / (1 - truth.problem.mdp.gamma)
    moving = (slope > 1e-250) & (np.abs(estimate.gradient).max(0) > rounding)
    return now.natural * np.sqrt(2 * delta / np.where(moving, slope, np.inf))
