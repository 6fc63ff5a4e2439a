"""The smallest case with a bias, K = 2 and B = 1, by listing every first draw x."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np
from matplotlib.axes import Axes

from rnpg_teach.algorithm.settings import Settings
from rnpg_teach.analysis.bias import bias
from rnpg_teach.analysis.bias_law import Outcomes, inverse_fisher, outcomes, pair_terms
from rnpg_teach.analysis.cache import remembered
from rnpg_teach.analysis.scales import leading
from rnpg_teach.course.answer import Answer, AnswerView, WithAnswer
from rnpg_teach.course.stage import OnAnyProblem, leading_names, leading_parts, pairs_of
from rnpg_teach.model import checks
from rnpg_teach.model.checks import Array
from rnpg_teach.model.numerals import number
from rnpg_teach.model.problem import Problem
from rnpg_teach.views.controls import Control, Slider
from rnpg_teach.views.effort import Effort
from rnpg_teach.views.panel import Axis, Panel
from rnpg_teach.views.style import (
    EXACT,
    GUIDE,
    MUTED,
    NOTE,
    YOURS_HOLLOW,
    k_colour,
    key,
    parameter_name,
    points,
)
from rnpg_teach.views.view import Row, tabulate

ALPHAS = np.arange(21) / 10_000  # short of where a first step would reach the box
SIMULATED, REPLICATIONS = ALPHAS[4::4], 2**15


@dataclass(frozen=True)
class TwoStepsNumbers(WithAnswer):
    now: Outcomes
    curve: Array  # [α, i]
    simulated: Array  # [α, (mean, error), i]


def simulate(problem: Problem, alpha: float, replications: int, seed: int) -> Array:
    settings = Settings(K=2, B=1, alpha=alpha, fisher="exact")
    measured = bias(problem, settings, steps=2, replications=replications, seed=seed)
    return np.array([measured.gradient[1], measured.gradient_se[1]])


@dataclass(frozen=True)
class TwoStepsView(OnAnyProblem, AnswerView[TwoStepsNumbers]):
    """`alpha` is as for `twin`, and is stretched to suit another problem."""

    alpha: float = 0.001

    exercise = "two_step_bias"
    controls: ClassVar[Mapping[str, Control]] = {"alpha": Slider("Step size α", ALPHAS.tolist())}

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.real("alpha", self.alpha, 0)
        checks.within_limit("The pairs to list", self.problem.mdp.R.size, 400, "Use a smaller problem.")

    def compute(self, effort: Effort) -> TwoStepsNumbers:
        problem, pace = self.problem, self.pace
        runs = effort.allow(self.runs(Settings(B=1), 1, REPLICATIONS), 2**11)
        return TwoStepsNumbers(
            now=remembered(outcomes, problem, pace * self.alpha),
            curve=np.array([remembered(outcomes, problem, alpha).bias for alpha in pace * ALPHAS]),
            simulated=np.array(
                [remembered(simulate, problem, a, runs, k) for k, a in enumerate(pace * SIMULATED)]
            ),
        )

    def ask(self, yours: Answer, numbers: TwoStepsNumbers) -> Array:
        problem, terms = self.problem, partial(pair_terms, self.problem)
        return yours(
            terms, problem.theta0, inverse_fisher(problem), self.pace * self.alpha, shape=(problem.size,)
        )

    def panels(self, numbers: TwoStepsNumbers) -> tuple[Panel, Panel]:
        pairs, shown, alphas = pairs_of(self.problem), leading(self.problem), self.pace * ALPHAS
        longest = remembered(outcomes, self.problem, alphas[-1]).step[np.ix_(pairs.shown, shown)]
        steps = Axis.around("the first step", longest, margin=0.15)
        height = Axis.around("E[ĝ − ∇η] at n = 1", numbers.curve[:, shown], margin=0.2)
        return (
            Panel("Each first draw: its chance, and the step it causes", pairs.axis, steps, grid=False),
            Panel("The bias after one step", Axis.around("step size α", alphas, margin=0.03), height),
        )

    def draw(self, left: Axes, right: Axes, numbers: TwoStepsNumbers) -> None:
        now, colour, alphas, alpha = numbers.now, k_colour(2), self.pace * ALPHAS, self.pace * self.alpha
        pairs, shown = pairs_of(self.problem), leading(self.problem)
        pairs.note_each(left, now.chance)
        right.plot(alphas, numbers.curve[:, shown], **EXACT)
        key(right, f"all {np.count_nonzero(now.chance)} draws, enumerated", **EXACT)
        for i, face in zip(shown, (colour, "white"), strict=False):
            name = parameter_name(self.problem, i)
            left.bar(
                range(len(pairs.shown)), now.step[pairs.shown, i], 0.6, color=face, ec=colour, label=name
            )
            points(right, self.pace * SIMULATED, *numbers.simulated[..., i].T, color=colour, facecolor=face)
            place = alphas[-7], numbers.curve[-7, i]
            right.annotate(name, place, (0, 22), textcoords="offset points", ha="center", **NOTE)
        key(right, "simulated", marker="o", color=colour, linewidth=0)
        right.axhline(0, color=MUTED, linewidth=0.6)
        right.axvline(alpha, **GUIDE)
        if numbers.yours is not None:
            right.plot(
                [alpha] * len(shown), numbers.yours[shown], markersize=10, label="yours", **YOURS_HOLLOW
            )

    def describe(self, numbers: TwoStepsNumbers) -> str:
        bias = numbers.now.bias * (self.alpha > 0)  # at α = 0 all that is left is rounding
        alpha = number(self.pace * self.alpha, 3)
        parts = leading_parts(self.problem, bias) + leading_names(self.problem)
        return f"At α = {alpha} the bias of the second estimate is {parts}."

    def rows(self, numbers: TwoStepsNumbers) -> list[Row]:
        def columns(values: Array, suffix: str = "") -> dict[str, Array]:
            return {f"bias_{i + 1}{suffix}": values[:, i] for i in leading(self.problem)}

        simulated = columns(numbers.simulated[:, 0]) | columns(numbers.simulated[:, 1], "_se")
        rows = tabulate(series="enumerated", alpha=self.pace * ALPHAS, **columns(numbers.curve))
        return rows + tabulate(series="simulated", alpha=self.pace * SIMULATED, **simulated)
