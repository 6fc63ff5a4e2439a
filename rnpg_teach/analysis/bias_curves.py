"""The length of each estimate's bias through a run, without the vectors behind it."""

from dataclasses import dataclass

import numpy as np

from ..algorithm.experiment import Experiment
from ..algorithm.settings import Settings
from ..model.checks import Array
from ..model.problem import Problem
from .bias import Norm, binned_bias
from .budget import is_huge, thinned


@dataclass(frozen=True)
class Measured:
    """The length of each estimate's bias, in bins of iterations start ≤ n < stop."""

    K: int
    replications: int
    start: Array
    stop: Array
    norms: dict[str, Norm]

    @property
    def middle(self) -> Array:
        return np.sqrt(self.start * (self.stop - 1))

    def span(self, j: int) -> str:
        first, last = self.start[j], self.stop[j] - 1
        return f"iteration {first}" if first == last else f"iterations {first}–{last}"


def measure(
    problem: Problem, settings: Settings, steps: int, replications: int, seed: int, last_only: bool = False
) -> Measured:
    bins = binned_bias(Experiment(problem, settings, steps, replications, seed), last_only=last_only)
    norms = {"gradient": bins.gradient_norm, "fisher": bins.fisher_norm}
    return Measured(settings.K, replications, bins.start, bins.stop, norms)


def measure_the_end(
    problem: Problem, settings: Settings, steps: int, replications: int, seed: int
) -> Measured:
    """The last bin, from half the replications, unless all of them might lift ĝ's bias out of the noise."""
    half = measure(problem, settings, steps, thinned(replications, 1 / 2), seed, True)
    found = half.norms["gradient"]
    nearly_clear = found.enough[0] and not found.clear[0] and found.value[0] > 2 * found.error[0]
    if nearly_clear and half.replications < replications and not is_huge(problem):
        return measure(problem, settings, steps, replications, seed, True)
    return half
