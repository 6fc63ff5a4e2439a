"""RNPG's update in three parts: the natural gradient, noise and bias.

With the exact Fisher and M = (F + εI)⁻¹, the update before the clip is α_n M ∇η + α_n M (ĝ − ∇η).
The bias is the mean of the second term, and the noise is the rest of it.

Axes: n is an iteration, j a bin of them, i a parameter, r a replication.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from matplotlib.axes import Axes

from ..algorithm.experiment import Experiment
from ..algorithm.run import standard_error
from ..algorithm.settings import Settings
from ..algorithm.window import SlidingMean
from ..analysis.bias import Norm
from ..model import checks
from ..model.checks import Array
from ..model.problem import Problem
from .controls import Control, Slider
from .effort import Effort, remembered
from .panel import Axis, Panel
from .stage import OnAnyProblem
from .style import ACCENT, INK, k_colour, key, length_or_bound, points
from .view import Row, View

STEPS, REPLICATIONS = 512, 512
WINDOWS = range(2, 21)  # at K = 1 there is no bias to draw
STOPS = 2 ** np.arange(1, STEPS.bit_length())  # bin j holds STOPS[j] / 2 ≤ n < STOPS[j]


@dataclass(frozen=True)
class Split:
    """Each part's length [j]: in one step of bin j, and summed over all steps up to its end."""

    each: dict[str, Norm]
    summed: dict[str, Norm]


def split(problem: Problem, settings: Settings, replications: int) -> Split:
    alphas = settings.step_sizes(STEPS)
    gradient, error, quiet = np.empty((3, STEPS, problem.size, replications))
    for rows, step in Experiment(problem, settings, STEPS, replications, 0).watch("split"):
        truth, n = step.truth, step.n
        if n == 0:
            own_errors = SlidingMean(settings.K)
        fresh = truth.policy.score_sum(step.batch * truth.advantage) / (1 - problem.mdp.gamma)
        true, reused, own = (
            truth.policy.natural(truth.occupancy, g, settings.damping)
            for g in (truth.gradient, step.gradient, fresh)
        )
        gradient[n, :, rows], error[n, :, rows] = alphas[n] * true, alphas[n] * (reused - true)
        # The control variate, with each batch under its own M: the same mean, and far less noise.
        quiet[n, :, rows] = alphas[n] * (reused - true - own_errors.push(own - true))
    parts = {"natural gradient": gradient, "noise": error - quiet.mean(-1, keepdims=True)}
    each = {name: _mean(_binned(np.linalg.norm(part, axis=1))) for name, part in parts.items()}
    summed = {name: _mean(np.linalg.norm(part.cumsum(0)[STOPS - 1], axis=1)) for name, part in parts.items()}
    each["bias"], summed["bias"] = _mean(_binned(quiet)), _mean(quiet.cumsum(0)[STOPS - 1])
    return Split(each, summed)


def _binned(values: Array) -> Array:
    return np.array([values[stop // 2 : stop].mean(0) for stop in STOPS])


def _mean(samples: Array) -> Norm:
    """The length of the mean of samples[j, ..., r]."""
    by_replication = np.moveaxis(samples.reshape(len(samples), -1, samples.shape[-1]), -1, 0)
    return Norm.of(by_replication.mean(0), standard_error(by_replication))


@dataclass(frozen=True)
class SplitView(OnAnyProblem, View[Split]):
    decay: float = 0.0
    K: int = 5

    controls: ClassVar[Mapping[str, Control]] = {"K": Slider("Window K", WINDOWS)}

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.whole("K", self.K, WINDOWS[0], WINDOWS[-1])

    @property
    def settings(self) -> Settings:
        return self.fitted(Settings(K=self.K, B=8, alpha=0.02, decay=self.decay, fisher="exact"))

    def compute(self, effort: Effort) -> Split:
        return remembered(
            split,
            self.problem,
            self.settings,
            effort.allow(self.runs(self.settings, STEPS, REPLICATIONS), 32),
        )

    def panels(self, numbers: Split) -> tuple[Panel, Panel]:
        iterations = Axis(
            "iteration n", 0.8, STEPS * 1.3, log=True, ticks=tuple((n, str(n)) for n in (1, *STOPS))
        )
        return (
            Panel("The parts of one update", iterations, Axis.decades("mean length", 1e-9, 1)),
            Panel("Each part, summed so far", iterations, Axis.decades("mean length of the sum", 1e-4, 10)),
        )

    def draw(self, left: Axes, right: Axes, numbers: Split) -> None:
        looks = {"natural gradient": (INK, "s"), "noise": (ACCENT, "^"), "bias": (k_colour(self.K), "o")}
        middle = np.sqrt(STOPS // 2 * (STOPS - 1))
        for ax, x, parts in (left, middle, numbers.each), (right, STOPS, numbers.summed):
            for name, (colour, marker) in looks.items():
                norm = parts[name]
                clear = norm.clear
                ax.plot(x, np.where(clear, norm.value, np.nan), color=colour, linewidth=1.2)
                points(ax, x[clear], norm.value[clear], norm.error[clear], color=colour, marker=marker, s=20)
                ax.plot(x[~clear], norm.upper_bound[~clear], "v", color=colour, fillstyle="none")
                key(ax, name, color=colour, marker=marker, markersize=4.5)
            if not parts["bias"].clear.all():
                key(ax, "at most this", color=looks["bias"][0], marker="v", fillstyle="none", linewidth=0)

    def describe(self, numbers: Split) -> str:
        each, summed = (
            [length_or_bound(parts[name], -1) for name in ("noise", "bias")]
            for parts in (numbers.each, numbers.summed)
        )
        return (
            f"Late in the run one update holds noise of length {each[0]} and bias of {each[1]}; over all "
            f"{STEPS} steps the noise sums to {summed[0]} and the bias to {summed[1]}."
        )

    def rows(self, numbers: Split) -> list[Row]:
        return [
            {"series": series, "part": name, "last_iteration": int(stop - 1)}
            | {"length": float(norm.value[j]), "standard_error": float(norm.error[j])}
            for series, parts in (("one update", numbers.each), ("summed", numbers.summed))
            for name, norm in parts.items()
            for j, stop in enumerate(STOPS)
        ]
