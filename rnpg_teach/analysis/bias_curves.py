"""The length of each estimate's bias through a run, without the vectors behind it."""

from dataclasses import dataclass, replace

import numpy as np

from ..algorithm.experiment import Experiment
from ..algorithm.settings import Settings
from ..model.checks import Array
from ..model.problem import Problem
from .bias import Norm, PooledBias, binned_bias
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


def measure(problem: Problem, settings: Settings, steps: int, replications: int, seed: int) -> Measured:
    return _lengths(
        settings, replications, binned_bias(Experiment(problem, settings, steps, replications, seed))
    )


def measure_the_end(
    problem: Problem, settings: Settings, steps: int, replications: int, seed: int
) -> Measured:
    """The last bin, from half the replications. The rest are added if ĝ's bias is nearly clear."""
    half = Experiment(problem, settings, steps, thinned(replications, 1 / 2), seed)
    bins = binned_bias(half, last_only=True)
    found = bins.gradient_norm
    nearly_clear = found.enough[0] and not found.clear[0] and found.value[0] > 2 * found.error[0]
    if not nearly_clear or half.replications == replications or is_huge(problem):
        return _lengths(settings, half.replications, bins)
    more = binned_bias(replace(half, seed=seed + 2**32), last_only=True)  # far from any seed that is typed
    both = replace(
        bins,
        gradient=(bins.gradient + more.gradient) / 2,
        gradient_se=np.hypot(bins.gradient_se, more.gradient_se) / 2,
        fisher_blocks=(bins.fisher_blocks + more.fisher_blocks) / 2,
        fisher_se_blocks=np.hypot(bins.fisher_se_blocks, more.fisher_se_blocks) / 2,
    )
    return _lengths(settings, 2 * half.replications, both)


def _lengths(settings: Settings, replications: int, bins: PooledBias) -> Measured:
    norms = {"gradient": bins.gradient_norm, "fisher": bins.fisher_norm}
    return Measured(settings.K, replications, bins.start, bins.stop, norms)
