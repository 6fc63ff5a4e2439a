"""Reuse against VNPG at one budget, with every method at its own best step size."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..algorithm.run import standard_error
from ..algorithm.settings import Settings
from ..model.checks import Array
from ..model.problem import Problem
from .race import final_returns
from .scales import pace_of
from .sweep import steps_for

KS = (1, 2, 5, 10, 30)  # each divides the iterations that the opening budget buys with exact advantages
ALPHAS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0, 2.0, 5.0)


@dataclass(frozen=True)
class Score:
    settings: Settings
    eta: float
    error: float


@dataclass(frozen=True)
class Contest:
    """Each α is chosen on one seed, and each score comes from another."""

    tuning: Array  # [K, α]: η on the seed that chooses
    cells: list[list[Score]]  # [K][α]
    reuse: dict[int, Score]  # by K
    big_batch: dict[int, Score]  # VNPG with KB draws a step, wherever the budget pays for a step


def step_sizes(problem: Problem) -> tuple[float, ...]:
    """ALPHAS, moved by whole decades to where this problem needs them."""
    decades = round(np.log10(pace_of(problem)))
    return tuple(float(f"{alpha}e{decades}") for alpha in ALPHAS)


def scores(
    problem: Problem, rivals: Sequence[Settings], budget: float, replications: int, seed: int
) -> list[Score]:
    """The mean η that each rival ends at, once it has spent `budget` environment steps."""
    steps = [steps_for(problem, each, budget) for each in rivals]
    final = final_returns(problem, rivals, steps, replications, seed)
    return [
        Score(each, float(ends.mean()), float(standard_error(ends)))
        for each, ends in zip(rivals, final, strict=True)
    ]


def hold_contest(problem: Problem, base: Settings, budget: float, replications: int, seed: int) -> Contest:
    """Tuning gets half the replications: it can only confuse step sizes that do about as well."""

    def tune(rivals: Sequence[Settings]) -> list[float]:
        return [each.eta for each in scores(problem, rivals, budget, max(replications // 2, 2), seed + 1)]

    def report(rivals: Sequence[Settings]) -> list[Score]:
        return scores(problem, rivals, budget, replications, seed)

    def big_batch(K: int) -> Score:
        """With K times fewer steps, it needs steps K times as long to get as far."""
        rivals = [replace(base, K=1, B=K * base.B, alpha=K * alpha) for alpha in alphas]
        return report([rivals[np.argmax(tune(rivals))]])[0]

    alphas, steps = step_sizes(problem), steps_for(problem, base, budget)
    grid = [[replace(base, K=K, alpha=alpha) for alpha in alphas] for K in KS]
    tuning, cells = np.array([tune(row) for row in grid]), [report(row) for row in grid]
    reuse = {K: row[chosen] for K, row, chosen in zip(KS, cells, tuning.argmax(1), strict=True)}
    return Contest(tuning, cells, reuse, {K: big_batch(K) for K in KS[1:] if steps >= K})
