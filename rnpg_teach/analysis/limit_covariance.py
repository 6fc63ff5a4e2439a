"""How far θ scatters around the point θ* where the mean field rests.

As α → 0, (θ − θ*)/√α becomes normal, with a covariance C that solves JC + CJᵀ + Q = 0. J is the mean field's
Jacobian at θ*. Q is the covariance of the direction D = Mĝ, where M = (F̂ + εI)⁻¹, summed over lags |ℓ| < K.

Axes: c is a class of pairs, o an outcome of the draws, and i and j are parameters.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from ..algorithm.experiment import check_arguments
from ..algorithm.progress import progress
from ..algorithm.run import standard_error
from ..algorithm.settings import Settings
from ..model import checks
from ..model.checks import Array
from ..model.display import Shown
from ..model.exact import Truth
from ..model.optimum import best_in_box
from ..model.problem import Problem
from .direction_noise import Draws, chances_of, enumerated_lags, sampled_lags
from .mean_field import has_formula
from .outcomes import all_outcomes

MAX_PARAMETERS = 40
MAX_TABLE = 4e6  # numbers, over all outcomes
GROUPS = 8  # independent simulations, whose spread gives the error
NO_LIMIT = "θ's scatter has no normal limit here"


@dataclass(frozen=True, eq=False, repr=False)
class Scatter(Shown):
    """θ*[i], and C, J and Q as [i, j]. The standard errors are 0 when every outcome could be enumerated."""

    theta: Array
    covariance: Array
    jacobian: Array
    noise: Array
    theta_se: Array
    covariance_se: Array

    def facts(self) -> Mapping[str, object]:
        errors = {"covariance_se[i, j]": self.covariance_se} if self.covariance_se.any() else {}
        return {"theta[i]": self.theta, "covariance[i, j]": self.covariance, **errors}


def scatter(problem: Problem, settings: Settings, *, seed: int = 0) -> Scatter:
    """Where the mean field rests, near the best point of the box, and the limit covariance of (θ − θ*)/√α."""
    check_arguments(problem, settings)
    rng, start = np.random.default_rng(checks.whole("seed", seed, 0)), _summit(problem, settings)
    at, per_outcome = Draws(problem, settings, start), problem.size * (problem.size + 1)
    draws, classes = at.fisher_draws, len(at.chance)
    if (classes - 1) * math.log(draws + 1) <= math.log(min(MAX_TABLE, 3e8 / (draws + 1)) / per_outcome):
        theta, J = _settle(problem, settings, start, lambda theta: all_outcomes(draws, classes), 1e-9)
        Q = sum(enumerated_lags(Draws(problem, settings, theta)), np.zeros(()))
        return Scatter(theta, _lyapunov(J, Q), J, Q, np.zeros_like(theta), np.zeros_like(J))
    samples = int(np.clip(5e5 / (per_outcome + classes), 200, 20_000))

    def sampled(theta: Array) -> tuple[Array, Array]:
        """They are reweighted as θ moves, so that the drift is smooth nearby."""
        chance = Draws(problem, settings, theta).chance
        counts = rng.multinomial(draws, chance, samples).T
        return counts, -np.log(chance) @ counts

    def one_group(near: Array) -> tuple[Array, Array, Array, Array]:
        """θ*, C, J and Q from one set of outcomes, which stays fixed so that Newton's method can settle."""
        outcomes = sampled(near)
        theta, J = _settle(problem, settings, near, lambda theta: outcomes, 1e-5)
        Q = sum(sampled_lags(Draws(problem, settings, theta), samples, rng), np.zeros(()))
        return theta, _lyapunov(J, Q), J, (Q + Q.T) / 2

    start, groups = _settle(problem, settings, start, sampled, 0.1)[0], []
    with progress("scatter") as report:
        for group in range(GROUPS):
            groups.append(one_group(start))
            report((group + 1) / GROUPS)
    theta, C, J, Q = map(np.array, zip(*groups, strict=True))
    return Scatter(theta.mean(0), C.mean(0), J.mean(0), Q.mean(0), standard_error(theta), standard_error(C))


def _summit(problem: Problem, settings: Settings) -> Array:
    if problem.features is None:
        raise ValueError(
            f"{NO_LIMIT}: a tabular policy has no resting point inside its box. Give it features."
        )
    checks.within_limit("The number of parameters", problem.size, MAX_PARAMETERS, "Use fewer features.")
    if not (update := settings.parts.update).follows_ode:
        raise ValueError(f"{NO_LIMIT}: that is a limit as α → 0, and {update.why_no_limit}.")
    theta = best_in_box(problem).theta
    if not has_formula(Truth(problem, theta[:, None]), settings):
        raise ValueError(
            "No formula gives the scatter with a critic, or weights that are not 1 at rest. Use run."
        )
    _refuse_on_a_wall(problem, theta)
    return theta


def _refuse_on_a_wall(problem: Problem, theta: Array) -> None:
    low, high = problem.box
    if (theta <= low + 1e-6).any() or (theta >= high - 1e-6).any():
        raise ValueError(f"{NO_LIMIT}: it comes to rest on a wall of the box.")


def _settle(
    problem: Problem,
    settings: Settings,
    theta: Array,
    outcomes_at: Callable[[Array], tuple[Array, Array]],
    tolerance: float,
) -> tuple[Array, Array]:
    """θ* and J, by Newton's method. Outcomes are counts[c, o], and the log of each one's weight in a mean."""
    assert problem.features is not None
    unit = 1 / np.maximum(np.ptp(problem.features, axis=(0, 1)), 1e-30)  # moves a logit by at most 1

    def drift(theta: Array, counts: Array, log_weights: Array) -> Array:
        at = Draws(problem, settings, theta)
        return chances_of(at, counts, log_weights) @ at.terms(counts)[..., -1]

    for _ in range(100):
        outcomes = outcomes_at(theta)
        slopes = [drift(theta + e, *outcomes) - drift(theta - e, *outcomes) for e in np.diag(1e-5 * unit)]
        J, velocity = np.transpose(slopes) / (2e-5 * unit), drift(theta, *outcomes)
        rates = -np.linalg.eigvals(J).real
        pulls_back = rates.min() > 1e-7 * abs(rates).max()
        # Where nothing pulls back, Newton would head for a point that θ runs away from.
        step = -np.linalg.solve(J, velocity) if pulls_back else velocity / max(abs(rates).max(), 1e-300)
        size = np.abs(step / unit).max()
        theta = theta + step * 0.3 / max(size, 0.3)
        _refuse_on_a_wall(problem, theta)
        if size < tolerance and pulls_back:
            return theta, J
        if size < 1e-7 and not pulls_back:
            break
    raise ValueError(f"{NO_LIMIT}: no point near the best one pulls θ back from every side.")


def _lyapunov(J: Array, Q: Array) -> Array:
    from scipy.linalg import solve_continuous_lyapunov

    return solve_continuous_lyapunov(J, -(Q + Q.T) / 2)
