"""One seeded set of replications: checked against the size limits, and run a block at a time."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..model import checks
from ..model.checks import Array
from ..model.problem import Problem, check_problem
from .cost import refuse_if_endless, step_seconds
from .loop import Step, iterate
from .progress import progress
from .rivals import Rivals
from .settings import Settings

MAX_STEPS = 10**7
MAX_FLOATS = 1.5e8  # in a result, or in one block's window: 1.2 GB
MAX_WALKERS = 10**7
MAX_WALK = 2e5  # the mean length of a walk, 1/(1 − γ)


@dataclass(frozen=True, eq=False)
class Experiment:
    problem: Problem
    settings: Settings
    steps: int
    replications: int
    seed: int
    path: Array | None = None

    def __post_init__(self) -> None:
        check_arguments(self.problem, self.settings)
        vars(self).update(
            steps=checks.whole("steps", self.steps, 0, MAX_STEPS),
            replications=checks.whole("replications", self.replications, 1, 10**9),
            seed=checks.whole("seed", self.seed, 0),
        )
        problem, settings, block = self.problem, self.settings, min(self.block, self.replications)
        if settings.simulated_walks:
            checks.within_limit("B, the walks in a batch,", settings.B, MAX_WALKERS, "Use a smaller B.")
            remedy = 'Use sampler="direct" and advantage="exact".'
            checks.within_limit(
                "A walk's length, 1/(1 − gamma),", 1 / (1 - problem.mdp.gamma), MAX_WALK, remedy
            )
        batches, frozen = min(settings.K, self.steps), self.path is not None
        seconds = self.steps * step_seconds(problem, settings, block, frozen=frozen, batches=batches)
        if self.path is not None:  # a path is solved wherever it moves
            moves = np.diff(self.path[: self.steps], axis=0).any(1).sum()
            seconds += moves * step_seconds(problem, Settings(), 1)
        refuse_if_endless(seconds * self.replications / block, "Use fewer steps or replications.")
        parts = settings.parts
        arrays = parts.weights.arrays_per_batch * (1 + parts.metric.own_batches * parts.metric.reused)
        held = (
            (arrays * problem.mdp.R.size + parts.advantages.floats_per_batch(problem.mdp)) * batches * block
        )
        checks.within_limit("The window's size, in numbers,", held, MAX_FLOATS, "Use a smaller K.")

    def watch(self, label: str, rivals: Sequence[Settings] = ()) -> Iterator[tuple[slice, Step]]:
        """Each step of each block of replications, with the block's place among them.

        Any `rivals` run in the same batch, each with as many replications again. See `rivals.py`.
        """
        blocks = math.ceil(self.replications / self.block)
        rng = np.random.default_rng(self.seed)
        with progress(label) as report:
            for k in range(blocks):
                rows = slice(k * self.replications // blocks, (k + 1) * self.replications // blocks)
                size = rows.stop - rows.start
                settings = Rivals([self.settings, *rivals], size) if rivals else self.settings
                for step in iterate(
                    self.problem, settings, self.steps, size * (1 + len(rivals)), rng, self.path
                ):
                    yield rows, step
                    report((k + (step.n + 1) / self.steps) / blocks)

    @property
    def block(self) -> int:
        """How many replications advance together. K plays no part, so that every K gets the same luck."""
        walkers = self.settings.B if self.settings.simulated_walks else 1
        learnt = self.settings.parts.advantages.solve_cost(self.problem)[1]
        return max(1, min(self.problem.block, 2**19 // max(walkers, learnt)))


def check_arguments(problem: Problem, settings: Settings) -> None:
    check_problem(problem)
    checks.instance("settings", settings, Settings, "Settings(K=5)")
