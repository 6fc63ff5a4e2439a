"""One seeded set of replications: checked against the size limits, and run a block at a time."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..model import checks
from ..model.checks import Array
from ..model.problem import Problem, check_problem
from .loop import Step, iterate
from .progress import progress
from .settings import Settings

MAX_STEPS = 10**7
MAX_WORK = 1e11  # pairs updated or environment steps walked: about an hour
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
        pairs, settings = self.problem.mdp.R.size, self.settings
        fewer = "Use fewer steps or replications."
        checks.within_limit("B, the walks in a batch,", self._walkers, MAX_WALKERS, "Use a smaller B.")
        work = self.replications * policy_work(self.problem)
        if self.path is not None:  # the replications share each solve, and a path that rests needs none
            solved = 1 + np.diff(self.path[: self.steps], axis=0).any(1).sum()
            blocks = math.ceil(self.replications / self._block)
            work = self.replications * pairs + blocks * solved * policy_work(self.problem) / max(
                self.steps, 1
            )
        if self._walkers:
            length = 1 / (1 - self.problem.mdp.gamma)
            checks.within_limit(
                "A walk's length, 1/(1 − gamma),",
                length,
                MAX_WALK,
                'Use sampler="direct" and advantage="exact".',
            )
            # Moving a few walkers costs NumPy as much as moving a few thousand.
            work += max(self.replications * settings.walks_per_step, 3000) * length
        if settings.clip is not None:
            work += self.replications * pairs * min(settings.K, self.steps) / 10
        checks.within_limit("steps × replications × the work of a step", self.steps * work, MAX_WORK, fewer)
        arrays = (2 + (settings.advantage == "rollout")) * (1 if settings.clip is None else 2)
        window = arrays * min(settings.K, self.steps) * pairs * min(self._block, self.replications)
        checks.within_limit("The window's size, in numbers,", window, MAX_FLOATS, "Use a smaller K.")

    def watch(self, label: str) -> Iterator[tuple[slice, Step]]:
        """Each step of each block of replications, with the block's place among them."""
        blocks = math.ceil(self.replications / self._block)
        rng = np.random.default_rng(self.seed)
        with progress(label) as report:
            for k in range(blocks):
                rows = slice(k * self.replications // blocks, (k + 1) * self.replications // blocks)
                size = rows.stop - rows.start
                for step in iterate(self.problem, self.settings, self.steps, size, rng, self.path):
                    yield rows, step
                    report((k + (step.n + 1) / self.steps) / blocks)

    @property
    def _walkers(self) -> int:
        return self.settings.B if self.settings.walking else 0

    @property
    def _block(self) -> int:
        """Does not depend on K, so that every K gets the same random numbers."""
        return max(1, min(self.problem.block, 2**19 // max(self._walkers, 1)))


def policy_work(problem: Problem) -> float:
    """One replication's step, in pairs updated. Dense algebra does about 100 flops in the time of one."""
    pairs = problem.mdp.R.size
    fisher = 0 if problem.features is None else max(pairs, problem.size) * problem.size**2
    return pairs + (problem.bellman.flops_per_policy + fisher) / 100


def check_arguments(problem: Problem, settings: Settings) -> None:
    check_problem(problem)
    checks.instance("settings", settings, Settings, "Settings(K=5)")
