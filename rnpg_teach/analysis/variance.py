"""Three exact variances of ĝ, which differ in what is held fixed. With Σ = Cov_d[G] at the newest θ:

    given_past    all but the newest batch                    Σ / (K²B)
    frozen_path   the window's θ_m, all batches drawn again   Σ_m Cov_{d_m}[ωG] / (K²B)
    long_run      θ: the noise that piles up over many steps  Σ / B

Axes: m is a batch of the window, oldest first; i and j are parameters.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ..algorithm.experiment import MAX_FLOATS, check_arguments
from ..algorithm.loop import density_of
from ..algorithm.settings import Settings
from ..model import checks
from ..model.checks import Array
from ..model.display import Shown
from ..model.exact import Truth, full_matrices
from ..model.problem import Problem
from .rarity import advantage_power, draw_moments, telling

KINDS = ("given_past", "frozen_path", "long_run")
RAREST = 1e-100  # an old d counts as at least this, so that ω² cannot overflow


@dataclass(frozen=True, eq=False)
class Covariance:
    """scale · (E[xxᵀ] − Σ_m mean_m mean_mᵀ), kept in parts since the full matrix can be huge."""

    second_moment: Array  # [block, i, j]
    means: Array  # [i, m]
    scale: float
    telling: float  # the draws of one estimate that carry this variance; see `rarity`

    def matrix(self, name: str) -> Array:
        second_moment = full_matrices(name, self.second_moment, instead=f"total[{name!r}], its trace")
        return self.scale * (second_moment - self.means @ self.means.T)

    def trace(self) -> float:
        return self.scale * max(float(np.einsum("bii->", self.second_moment) - (self.means**2).sum()), 0.0)


@dataclass(frozen=True, eq=False, repr=False)
class Variance(Shown):
    """Three covariance matrices [i, j] of ĝ, and their traces in `total`."""

    parts: Mapping[str, Covariance]

    @cached_property
    def given_past(self) -> Array:
        return self.parts["given_past"].matrix("given_past")

    @cached_property
    def frozen_path(self) -> Array:
        return self.parts["frozen_path"].matrix("frozen_path")

    @cached_property
    def long_run(self) -> Array:
        return self.parts["long_run"].matrix("long_run")

    @property
    def total(self) -> dict[str, float]:
        return {kind: part.trace() for kind, part in self.parts.items()}

    def facts(self) -> Mapping[str, object]:
        return {f"trace of {kind}": total for kind, total in self.total.items()}


def variance(problem: Problem, settings: Settings, window: ArrayLike) -> Variance:
    """The variances of ĝ when the last batches were drawn at window[m, i], oldest first.

    The window's own length is the K of the formulas: early in a run it is shorter than settings.K.
    G holds the weights, the clip and the advantage of `settings`. The rest only decides where the window is.
    """
    check_arguments(problem, settings)
    thetas = checks.finite("window", window, ("batches", problem.size))
    return variance_by_length(problem, settings, thetas, [len(thetas)])[0]


def variance_by_length(
    problem: Problem, settings: Settings, thetas: Array, lengths: list[int]
) -> list[Variance]:
    """`variance` of the last K rows of thetas[m, i], for each K of `lengths`, solving each policy once."""
    held = 2 * len(thetas) * (problem.mdp.R.size + problem.size)
    checks.within_limit("The numbers that variance must hold", held, MAX_FLOATS, "Use a shorter window.")
    newest = Truth(problem, thetas[-1][:, None])
    blocks = range(0, len(thetas), problem.block)
    terms = [_one_draw(newest, Truth(problem, thetas[k : k + problem.block].T), settings) for k in blocks]
    squares, means, moments = (np.concatenate(term, axis=-1) for term in zip(*terms, strict=True))

    def covariance(batches: int, scale: float) -> Covariance:
        second_moment = newest.policy.fisher(squares[..., -batches:].sum(-1, keepdims=True))[..., 0]
        draws = settings.B * float(telling(moments[:, -batches:].sum(1)))
        return Covariance(second_moment, means[:, -batches:], scale / settings.B, draws)

    return [
        Variance(
            dict(zip(KINDS, (covariance(1, K**-2), covariance(K, K**-2), covariance(1, 1)), strict=True))
        )
        for K in map(int, lengths)
    ]


def _one_draw(newest: Truth, old: Truth, settings: Settings) -> tuple[Array, Array, Array]:
    """For x = ωG drawn from each old d_m: the weights [s, a, m] of ψψᵀ in E[xxᵀ], and E[x] as [i, m].

    Last come the moments that say how hard that variance is to simulate.
    """
    then = np.maximum(density_of(old, settings), RAREST)
    omega = np.minimum(density_of(newest, settings) / then, settings.clip or np.inf)
    mass = omega * (then if settings.weights == "occupancy" else old.occupancy)
    judged_at = newest if settings.advantage == "exact" else old
    horizon = 1 / (1 - newest.problem.mdp.gamma)
    return (
        mass * omega * horizon**2 * advantage_power(judged_at, settings, 2),
        newest.policy.score_sum(mass * horizon * judged_at.advantage),
        draw_moments(newest, old, omega, settings),
    )
