"""The mean squared error of ĝ on a frozen path, E‖ĝ − ∇η‖², as its squared bias and its variance."""

import math
from dataclasses import dataclass, replace

from ..algorithm.run import standard_error
from ..algorithm.settings import Settings
from ..model.checks import Array
from ..model.exact import exact
from ..model.problem import Problem
from .simulated_variance import Spread, redraw_window
from .variance import exact_variances


@dataclass(frozen=True, eq=False)
class FrozenError:
    mean: Array  # E[ĝ] as [i]
    squared_bias: float
    variance: float
    error: float = 0.0  # the standard error of the total, or 0 if it is exact

    @property
    def total(self) -> float:
        return self.squared_bias + self.variance

    @property
    def bias(self) -> float:
        """‖E[ĝ] − ∇η‖."""
        return math.sqrt(self.squared_bias)

    @property
    def noise(self) -> float:
        return math.sqrt(self.variance)


def frozen_error(
    problem: Problem, settings: Settings, window: Array, replications: int = 4096, seed: int = 0
) -> FrozenError:
    """With the batches drawn at window[m, i], oldest first. It is simulated only where no formula holds."""
    gradient, K = exact(problem, window[-1]).gradient, len(window)
    if formulas := exact_variances(problem, settings, window, [K]):
        covariance = formulas[0]["frozen_path"]
        mean = covariance.means.mean(1)
        squared_bias = float(((mean - gradient) ** 2).sum())
        is_rounding = squared_bias < 1e-20 * covariance.total
        return FrozenError(mean, 0.0 if is_rounding else squared_bias, covariance.total)
    estimates = redraw_window(problem, replace(settings, K=K), window, replications, seed)[0]
    squares, variance = ((estimates - gradient) ** 2).sum(1), Spread(estimates).total
    squared_bias = max(float(squares.mean()) - variance, 0.0)
    return FrozenError(estimates.mean(0), squared_bias, variance, float(standard_error(squares)))
