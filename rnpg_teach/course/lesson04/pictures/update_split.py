"""The natural gradient, the noise and the bias in RNPG's update: in one step, and summed."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from matplotlib.axes import Axes

from rnpg_teach.algorithm.settings import Settings
from rnpg_teach.analysis.cache import remembered
from rnpg_teach.analysis.update_split import Split, split
from rnpg_teach.course.stage import OnAnyProblem
from rnpg_teach.model import checks
from rnpg_teach.views.controls import Control, Slider
from rnpg_teach.views.effort import Effort
from rnpg_teach.views.panel import Axis, Panel
from rnpg_teach.views.style import ACCENT, INK, k_colour, key, length_or_bound, points
from rnpg_teach.views.view import Row, View

STEPS, REPLICATIONS = 512, 256
WINDOWS = range(2, 21)  # at K = 1 there is no bias to draw
STOPS = 2 ** np.arange(1, STEPS.bit_length())  # bin j holds STOPS[j] / 2 ≤ n < STOPS[j]


@dataclass(frozen=True)
class SplitView(OnAnyProblem, View[Split]):
    decay: float = 0.0
    K: int = 5
    seed: int = 0

    controls: ClassVar[Mapping[str, Control]] = {"K": Slider("Window K", WINDOWS)}

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.whole("K", self.K, WINDOWS[0], WINDOWS[-1])

    @property
    def settings(self) -> Settings:
        return self.fitted(Settings(K=self.K, B=8, alpha=0.02, decay=self.decay, fisher="exact"))

    def compute(self, effort: Effort) -> Split:
        runs = effort.allow(self.runs(self.settings, STEPS, REPLICATIONS), 32)
        return remembered(split, self.problem, self.settings, STEPS, runs, self.seed)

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
