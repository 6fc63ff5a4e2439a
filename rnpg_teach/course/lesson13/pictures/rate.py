"""How fast the error falls on `corridor` when the steps decay."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from matplotlib.axes import Axes

from rnpg_teach.algorithm.run import run, standard_error
from rnpg_teach.algorithm.settings import Settings
from rnpg_teach.analysis.at_rest import limit_of
from rnpg_teach.analysis.cache import remembered
from rnpg_teach.model import gallery
from rnpg_teach.model.checks import Array
from rnpg_teach.model.numerals import number, with_error
from rnpg_teach.views.controls import Control, Slider
from rnpg_teach.views.effort import Effort
from rnpg_teach.views.panel import Axis, Panel
from rnpg_teach.views.style import EXACT, GUIDE, band, k_colour, k_name
from rnpg_teach.views.view import Row, View, tabulate

STEPS, REPLICATIONS = 600, 500
OPENING = Settings(K=1, B=64, alpha=0.02, decay=0.5, fisher="exact")
SHOWN = np.unique(np.geomspace(1, STEPS, 60).round().astype(int))  # iterations


@dataclass(frozen=True)
class RateNumbers:
    """Each is [iteration shown]."""

    error: Array  # the root mean square of θ − θ*
    error_se: Array
    step_size: Array
    draws: Array
    predicted: Array  # √(α_n C)
    best_tuned: Array  # √(Q / λ²n), which steps of 1 / λn approach


def measure(settings: Settings, replications: int, seed: int) -> RateNumbers:
    problem = gallery.corridor()
    limit = limit_of(problem, settings)
    runs = run(problem, settings, steps=STEPS, replications=replications, seed=seed)
    squares = (runs.theta[:, SHOWN, 0] - limit.theta) ** 2
    error, step_size = np.sqrt(squares.mean(0)), settings.step_sizes(STEPS + 1)[SHOWN]
    return RateNumbers(
        error,
        standard_error(squares) / (2 * error),
        step_size,
        runs.samples[SHOWN],
        np.sqrt(step_size * limit.covariance.item()),
        np.sqrt(limit.noise.item() / SHOWN) / -limit.jacobian.item(),
    )


@dataclass(frozen=True)
class RateView(View[RateNumbers]):
    settings: Settings = OPENING
    seed: int = 0

    controls: ClassVar[Mapping[str, Control]] = {
        "alpha": Slider("First step α", (0.01, 0.02, 0.05, 0.08, 0.125)),
        "decay": Slider("Step decay", (0.0, 0.25, 0.5, 0.75, 1.0)),
    }

    def compute(self, effort: Effort) -> RateNumbers:
        return remembered(measure, self.settings, effort.allow(REPLICATIONS, 16), self.seed)

    def panels(self, numbers: RateNumbers) -> tuple[Panel, Panel]:
        draws = Axis("draws so far", numbers.draws[0], numbers.draws[-1], log=True)
        error = Axis("root mean square of θ − θ*", 0.003, 2, log=True)
        return (
            Panel("The error", draws, error),
            Panel("The steps", draws, Axis("step size αₙ", 3e-6, 0.3, log=True)),
        )

    def draw(self, left: Axes, right: Axes, numbers: RateNumbers) -> None:
        draws, K = numbers.draws, self.settings.K
        band(left, draws, numbers.error, numbers.error_se, color=k_colour(K), label=k_name(K))
        left.plot(draws, numbers.predicted, label="√(αₙC)", **EXACT)
        left.plot(draws, numbers.best_tuned, label="limit of the best-tuned steps", **GUIDE)
        right.plot(draws, numbers.step_size, color=k_colour(K), linewidth=2)

    def describe(self, numbers: RateNumbers) -> str:
        return (
            f"The error ends at {with_error(numbers.error[-1], numbers.error_se[-1])}, after "
            f"{numbers.draws[-1]:,} draws. The formula √(αₙC) gives {number(numbers.predicted[-1])}, "
            f"and the best-tuned steps would give {number(numbers.best_tuned[-1])}."
        )

    def rows(self, numbers: RateNumbers) -> list[Row]:
        return tabulate(n=SHOWN, **vars(numbers))
