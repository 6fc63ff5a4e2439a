"""Tune a method's batch size, damping and step length together, at one budget of draws.

The candidates race in rounds, and few go through from each. Every round has a seed of its own, and the
winner is scored on a seed that no round has seen.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from ..algorithm.experiment import Experiment
from ..algorithm.run import standard_error
from ..algorithm.settings import Settings
from ..model.checks import Array
from ..model.problem import Problem
from .race import final_returns, share_left
from .tuning import with_length

ROUNDS = ((12, 16), (48, 4), (384, 1))  # runs of each candidate, and how many candidates go through
SCORING_RUNS = 256, 2048  # the fewest and the most, for the winner
USUAL_PAIRS = 12  # a problem with more pairs gets that many times fewer of its costly runs
SHORT_RUN = 15  # iterations


@dataclass(frozen=True)
class Candidates:
    """What is tried, in every combination. B is the budget divided by the iterations."""

    iterations: Sequence[int] = (1, 2, 3, 6, 15, 60)
    dampings: Sequence[float] = (1e-5, 1e-3, 0.1)
    alphas: Sequence[float] = (0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0, 1000.0)
    deltas: Sequence[float] = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0)

    def of(self, method: Settings, draws: int) -> list[Settings]:
        """A `method` with K > 1 keeps the whole run in its window."""
        dampings = self.dampings if method.natural else [method.damping]
        lengths = self.deltas if method.trust_region else self.alphas
        return [
            with_length(replace(method, K=1 if method.K == 1 else n, B=draws // n, damping=damping), length)
            for n, damping, length in product(self.iterations, dampings, lengths)
        ]


@dataclass(frozen=True, eq=False)
class Progress:
    """The share of the gap from θ0 to the best η that these settings leave after each iteration."""

    settings: Settings
    gap: Array  # [n]
    error: Array


def tune_jointly(problem: Problem, field: Sequence[Settings], draws: int, seed: int) -> Progress:
    """The progress of the best in `field`. A candidate is ranked by all its runs so far."""
    gaps = {place: np.empty(0) for place in range(len(field))}  # of each run, for those still in the race
    size = max(problem.mdp.R.size / USUAL_PAIRS, 1)
    for stage, (runs, go_through) in enumerate(ROUNDS, start=1):
        for B in {field[place].B for place in gaps}:
            places, steps = [place for place in gaps if field[place].B == B], draws // B
            # Finalists get equal runs, or else the one with the fewest would win by luck too often.
            costly = steps > SHORT_RUN or stage == len(ROUNDS)
            rivals, replications = [field[k] for k in places], math.ceil(runs / size) if costly else runs
            final = final_returns(problem, rivals, steps, replications, seed + stage)
            for place, found in zip(places, share_left(problem, final), strict=True):
                gaps[place] = np.append(gaps[place], found)
        # Of those that differ only by rounding, the first in the field wins.
        ranked = sorted(gaps, key=lambda place: (round(float(gaps[place].mean()), 9), place))
        gaps = {place: gaps[place] for place in ranked[:go_through]}
    winner, runs = field[ranked[0]], _scoring_runs(gaps[ranked[0]])
    if draws // winner.B > SHORT_RUN:
        runs = min(runs, max(math.ceil(SCORING_RUNS[1] / size), SCORING_RUNS[0]))
    return _progress(problem, winner, draws, runs, seed)


def _scoring_runs(gaps: Array) -> int:
    """Enough, going by these runs, for a standard error of a thirtieth of the gap, or else of 0.001."""
    return int(np.clip(gaps.var() / max(gaps.mean() / 30, 0.001) ** 2, *SCORING_RUNS))


def _progress(problem: Problem, settings: Settings, draws: int, replications: int, seed: int) -> Progress:
    steps = draws // settings.B
    eta = np.empty((replications, steps + 1))
    for rows, step in Experiment(problem, settings, steps, replications, seed).watch("run"):
        if step.n == 0:
            eta[rows, 0] = problem.own_start @ step.truth.V
        eta[rows, step.n + 1] = problem.own_start @ step.after.V
    gap = share_left(problem, eta)
    return Progress(settings, gap.mean(0), standard_error(gap))
