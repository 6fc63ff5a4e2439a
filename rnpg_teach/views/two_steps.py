"""The smallest case with a bias, K = 2 and B = 1, by listing every first draw x on twin."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np
from matplotlib.axes import Axes

from ..algorithm.settings import Settings
from ..analysis.bias import bias
from ..model import checks, gallery
from ..model.checks import Array
from ..model.exact import Truth
from .answer import Answer, AnswerView, WithAnswer
from .controls import Control, Slider
from .effort import Effort, remembered
from .numerals import number
from .panel import Axis, Panel
from .style import EXACT, GUIDE, MUTED, NOTE, YOURS_HOLLOW, k_colour, key, points
from .terms import inverse_fisher, pair_terms
from .twin import PAIR_AXIS, note_each_pair
from .view import Row, tabulate

ALPHAS = np.arange(21) / 10_000  # short of where a first step would reach the box
SIMULATED = ALPHAS[4::4]


@dataclass(frozen=True)
class Outcomes:
    chance: Array  # [x]
    step: Array  # [x, i]
    bias: Array  # [i]


@dataclass(frozen=True)
class TwoStepsNumbers(WithAnswer):
    now: Outcomes
    curve: Array  # [α, i]
    simulated: Array  # [α, (mean, error), i]


def outcomes(alpha: float) -> Outcomes:
    """The first draw is half of the second window. The fresh half has no bias, so it is left out."""
    twin = gallery.twin()
    d, G = pair_terms(twin, twin.theta0)
    after = Truth(twin, twin.project(twin.theta0[:, None] + alpha * inverse_fisher(twin) @ G.T))
    drawn = np.diag(1 / d).reshape(after.occupancy.shape)  # replication x holds draw x, over its d
    reused = after.policy.score_sum(drawn * after.occupancy * after.advantage) / (1 - twin.mdp.gamma)
    return Outcomes(d, after.theta.T - twin.theta0, (reused - after.gradient) @ d / 2)


def simulate(alpha: float, replications: int, seed: int) -> Array:
    settings = Settings(K=2, B=1, alpha=alpha, fisher="exact")
    measured = bias(gallery.twin(), settings, steps=2, replications=replications, seed=seed)
    return np.array([measured.gradient[1], measured.gradient_se[1]])


@dataclass(frozen=True)
class TwoStepsView(AnswerView[TwoStepsNumbers]):
    alpha: float = 0.001

    exercise = "two_step_bias"
    controls: ClassVar[Mapping[str, Control]] = {"alpha": Slider("Step size α", ALPHAS.tolist())}

    def __post_init__(self) -> None:
        checks.real("alpha", self.alpha, 0)

    def compute(self, effort: Effort) -> TwoStepsNumbers:
        replications = effort.allow(2**17, 2**13)
        return TwoStepsNumbers(
            now=remembered(outcomes, self.alpha),
            curve=np.array([remembered(outcomes, alpha).bias for alpha in ALPHAS]),
            simulated=np.array([remembered(simulate, a, replications, k) for k, a in enumerate(SIMULATED)]),
        )

    def ask(self, yours: Answer, numbers: TwoStepsNumbers) -> Array:
        twin = gallery.twin()
        return yours(partial(pair_terms, twin), twin.theta0, inverse_fisher(twin), self.alpha, shape=(2,))

    def panels(self, numbers: TwoStepsNumbers) -> tuple[Panel, Panel]:
        steps = Axis.around("the first step", remembered(outcomes, ALPHAS[-1]).step, margin=0.15)
        height = Axis.around("E[ĝ − ∇η] at n = 1", numbers.curve, margin=0.2)
        return (
            Panel("Each first draw: its chance, and the step it causes", PAIR_AXIS, steps, grid=False),
            Panel("The bias after one step", Axis.around("step size α", ALPHAS, margin=0.03), height),
        )

    def draw(self, left: Axes, right: Axes, numbers: TwoStepsNumbers) -> None:
        now, colour = numbers.now, k_colour(2)
        note_each_pair(left, now.chance)
        right.plot(ALPHAS, numbers.curve, **EXACT)
        key(right, "all 12 draws, enumerated", **EXACT)
        for i, (name, face) in enumerate((("parameter 1", colour), ("parameter 2", "white"))):
            left.bar(range(len(now.step)), now.step[:, i], 0.6, color=face, ec=colour, label=name)
            points(right, SIMULATED, *numbers.simulated[..., i].T, color=colour, facecolor=face)
            place = ALPHAS[-7], numbers.curve[-7, i]
            right.annotate(name, place, (0, 22), textcoords="offset points", ha="center", **NOTE)
        key(right, "simulated", marker="o", color=colour, linewidth=0)
        right.axhline(0, color=MUTED, linewidth=0.6)
        right.axvline(self.alpha, **GUIDE)
        if numbers.yours is not None:
            right.plot([self.alpha] * 2, numbers.yours, markersize=10, label="yours", **YOURS_HOLLOW)

    def describe(self, numbers: TwoStepsNumbers) -> str:
        first, second = (number(round(part, 12)) for part in numbers.now.bias)
        return f"At α = {self.alpha:g} the bias of the second estimate is ({first}, {second})."

    def rows(self, numbers: TwoStepsNumbers) -> list[Row]:
        curve, mean, se = numbers.curve.T, numbers.simulated[:, 0].T, numbers.simulated[:, 1].T
        rows = tabulate(series="enumerated", alpha=ALPHAS, bias_1=curve[0], bias_2=curve[1])
        return rows + tabulate(
            series="simulated",
            alpha=SIMULATED,
            bias_1=mean[0],
            bias_2=mean[1],
            bias_1_se=se[0],
            bias_2_se=se[1],
        )
