"""One run of RNPG, an iteration at a time: where θ is, and which draws it is using."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from matplotlib.axes import Axes

from rnpg_teach.algorithm.settings import Settings
from rnpg_teach.algorithm.window import TINY
from rnpg_teach.analysis.cache import remembered
from rnpg_teach.analysis.trace import trace
from rnpg_teach.course.answer import Answer, AnswerView, WithAnswer
from rnpg_teach.course.stage import Ground, OnAnyProblem, pairs_of
from rnpg_teach.model import checks
from rnpg_teach.model.checks import Array
from rnpg_teach.model.exact import Truth
from rnpg_teach.model.numerals import number
from rnpg_teach.model.problem import Problem
from rnpg_teach.views.controls import Control, Slider
from rnpg_teach.views.effort import Effort
from rnpg_teach.views.panel import Axis, Panel
from rnpg_teach.views.style import EXACT, INK, MUTED, YOURS_HOLLOW, k_colour, key
from rnpg_teach.views.view import Row

STEPS = 20
DOT = 45  # the area of one draw at weight 1, in square points


@dataclass(frozen=True)
class Record:
    theta: Array  # [n, i]
    counts: Array  # [n, pair]
    occupancy: Array  # [n, pair]
    exact_step: Array  # [n, i]


@dataclass(frozen=True)
class WindowNumbers(WithAnswer):
    run: Record
    first: int  # the oldest batch in the window
    omega: Array  # [batch in the window, pair]


def record(problem: Problem, settings: Settings, seed: int) -> Record:
    """With a spare batch at the end, for an answer that draws after its last step as the paper does."""
    steps = trace(problem, settings, steps=STEPS + 1, seed=seed)
    theta = np.array([step.theta for step in steps])
    truth = Truth(problem, theta.T)
    return Record(
        theta,
        counts=np.array([step.counts.ravel() for step in steps]),
        occupancy=truth.occupancy.reshape(-1, len(steps)).T,
        exact_step=settings.alpha * truth.natural_gradient(settings.damping).T,
    )


@dataclass(frozen=True)
class WindowView(OnAnyProblem, AnswerView[WindowNumbers]):
    n: int = 0
    K: int = 8
    seed: int = 0

    exercise = "rnpg"
    controls: ClassVar[Mapping[str, Control]] = {
        "n": Slider("Iteration n", range(STEPS)),
        "K": Slider("Window K", range(1, 13)),
    }

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.whole("n", self.n, 0, STEPS - 1)

    @property
    def settings(self) -> Settings:
        return self.fitted(Settings(K=self.K, B=8, alpha=0.1))

    def compute(self, effort: Effort) -> WindowNumbers:
        run, first = remembered(record, self.problem, self.settings, self.seed), max(self.n - self.K + 1, 0)
        then = np.maximum(run.occupancy[first : self.n + 1], TINY)
        return WindowNumbers(run, first, run.occupancy[self.n] / then)

    def ask(self, yours: Answer, numbers: WindowNumbers) -> Array:
        """θ[n, i] on the same batches."""
        problem, settings, run = self.problem, self.settings, numbers.run

        def replay(n: int, occupancy: Array) -> Array:
            return np.array(run.counts[n]).reshape(problem.mdp.R.shape)

        return yours(problem, replay, self.K, settings.alpha, settings.damping, STEPS, shape=run.theta.shape)

    def panels(self, numbers: WindowNumbers) -> tuple[Panel, Panel]:
        batches = Axis("batch m", -0.7, STEPS - 0.3, ticks=tuple((m, str(m)) for m in range(0, STEPS, 2)))
        across = pairs_of(self.problem).axis
        ticks = tuple(
            (place, words.replace("\n", " ") if len(words) < 10 else words)
            for place, words in across.ticks or ()
        )
        pairs = Axis(
            "pair drawn" if len(ticks[0][1]) < 5 else "", across.high + 0.1, across.low - 0.1, ticks=ticks
        )
        whole = len(ticks) == self.problem.mdp.R.size
        return (
            Ground(self.problem).panel("The path so far"),
            Panel("The draws so far" + ", of the busiest pairs" * (not whole), batches, pairs, grid=False),
        )

    def draw(self, left: Axes, right: Axes, numbers: WindowNumbers) -> None:
        run, n, first, colour = numbers.run, self.n, numbers.first, k_colour(self.K)
        ground, shown = Ground(self.problem), pairs_of(self.problem).shown
        ground.draw(left)
        path = ground.xy(run.theta[: n + 2])
        left.plot(*path[:, :-1], ".-", color=MUTED, linewidth=0.8, markersize=4)
        left.plot(*path[:, first:-1], "o", color=colour, markersize=5, label="θₘ in the window")
        left.plot(*path[:, n:], color=colour, linewidth=2.6, label="this step")
        left.plot(*path[:, -1], "*", color=colour, markersize=11, label="θₙ₊₁")
        left.plot(*ground.xy(run.theta[n] + np.outer([0, 1], run.exact_step[n])), label="exact step", **EXACT)
        if numbers.yours is not None:
            left.plot(*ground.xy(numbers.yours[: n + 2]), markersize=8, label="your rnpg", **YOURS_HOLLOW)

        right.axvspan(first - 0.5, n + 0.5, color=colour, alpha=0.1, linewidth=0)
        areas = run.counts[:, shown] * DOT * 8 / max(run.counts[:, shown].sum(1).mean(), 8)
        m, pair = np.nonzero(areas[:first])
        right.scatter(m, pair, areas[m, pair], marker="x", color="0.75", linewidths=0.8)
        window = areas[first : n + 1]
        m, pair = np.nonzero(window)
        right.scatter(
            first + m, pair, (window * numbers.omega[:, shown])[m, pair], color=colour, alpha=0.6, lw=0
        )
        right.scatter(first + m, pair, window[m, pair], facecolor="none", edgecolor=INK, linewidths=0.7)
        key(right, "area: times drawn", marker="o", fillstyle="none", color=INK, linewidth=0)
        key(right, "area: times drawn × ω", marker="o", color=colour, alpha=0.6, linewidth=0)
        key(right, "forgotten", marker="x", color="0.75", linewidth=0)

    def describe(self, numbers: WindowNumbers) -> str:
        window = numbers.run.counts[numbers.first : self.n + 1]
        used = numbers.omega[window > 0]
        sentence = (
            f"Iteration {self.n} averages the {window.sum()} draws of batches {numbers.first} to {self.n}, "
            f"with weights from {number(used.min())} to {number(used.max())}"
        )
        if len(window) == 1:
            sentence = f"Iteration {self.n} averages the {window.sum()} draws of its own batch, at weight 1"
        return f"{sentence}."

    def rows(self, numbers: WindowNumbers) -> list[Row]:
        window = numbers.run.counts[numbers.first : self.n + 1]
        path = enumerate(numbers.run.theta[: self.n + 2].tolist())
        return [{"iteration": n} | {f"theta_{i}": x for i, x in enumerate(theta, 1)} for n, theta in path] + [
            {"iteration": numbers.first + int(m), "pair": pairs_of(self.problem).names[x]}
            | {"count": int(window[m, x]), "omega": float(numbers.omega[m, x])}
            for m, x in np.argwhere(window)
        ]
