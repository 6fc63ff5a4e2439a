"""What stale samples do: a window that reports old gradients carries θ past the optimum."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from matplotlib.axes import Axes

from rnpg_teach.algorithm.run import run, standard_error
from rnpg_teach.algorithm.settings import Settings
from rnpg_teach.analysis.cache import remembered
from rnpg_teach.analysis.ode import noiseless_path
from rnpg_teach.analysis.scales import leading
from rnpg_teach.course.stage import OnAnyProblem
from rnpg_teach.model.checks import Array
from rnpg_teach.model.exact import returns
from rnpg_teach.model.numerals import number, with_error
from rnpg_teach.model.problem import Problem
from rnpg_teach.views.controls import Control, Slider
from rnpg_teach.views.effort import Effort
from rnpg_teach.views.panel import Axis, Panel
from rnpg_teach.views.style import EXACT, band, k_colour, k_name, parameter_name
from rnpg_teach.views.view import Row, View, tabulate

STEPS, REPLICATIONS = 40, 64
MODEL_FREE = Settings(K=2, B=128, alpha=0.2, weights="policy", advantage="rollout")


@dataclass(frozen=True)
class Course:
    """Means over replications, and their errors, as [n]."""

    theta: Array  # one parameter
    theta_se: Array
    eta: Array
    eta_se: Array


@dataclass(frozen=True)
class OvershootNumbers:
    by_K: dict[int, Course]
    exact: Course


def follow(problem: Problem, settings: Settings, replications: int) -> Course:
    result = run(problem, settings, steps=STEPS, replications=replications)
    theta, eta = result.theta[:, :, leading(problem)[0]], result.eta
    return Course(theta.mean(0), standard_error(theta), eta.mean(0), standard_error(eta))


def noiseless(problem: Problem, settings: Settings) -> Course:
    path = noiseless_path(problem, settings, STEPS)
    return Course(
        path[:, leading(problem)[0]], np.zeros(STEPS + 1), returns(problem, path), np.zeros(STEPS + 1)
    )


@dataclass(frozen=True)
class OvershootView(OnAnyProblem, View[OvershootNumbers]):
    """α and B in `settings` are as for `twin`."""

    settings: Settings = MODEL_FREE

    controls: ClassVar[Mapping[str, Control]] = {"K": Slider("Window K", (1, 2, 3, 5, 10, 15, 20, 30))}

    def compute(self, effort: Effort) -> OvershootNumbers:
        problem, settings = self.problem, self.fitted(self.settings)
        plain, runs = replace(settings, K=1), self.runs(settings, STEPS, REPLICATIONS)
        now = effort.extra(follow, problem, settings, runs) or remembered(follow, problem, settings, 6)
        vnpg = effort.extra(follow, problem, plain, runs)
        by_K = ({1: vnpg} if vnpg else {}) | {settings.K: now}
        return OvershootNumbers(by_K, remembered(noiseless, problem, plain))

    @property
    def _parameter(self) -> str:
        return parameter_name(self.problem, leading(self.problem)[0])

    def panels(self, numbers: OvershootNumbers) -> tuple[Panel, Panel]:
        iterations = Axis("iteration n", 0, STEPS)
        theta, eta = numbers.exact.theta, numbers.exact.eta
        past = theta[-1] + 0.7 * (theta[-1] - theta[0])
        return (
            Panel("One parameter, on average", iterations, Axis.around(self._parameter, theta, past)),
            Panel("Return", iterations, Axis.around("return η", eta, margin=0.12)),
        )

    def draw(self, left: Axes, right: Axes, numbers: OvershootNumbers) -> None:
        n = np.arange(STEPS + 1)
        for K, course in numbers.by_K.items():
            width, colour = 2.6 if self.settings.K == K else 1.1, k_colour(K)
            band(left, n, course.theta, course.theta_se, color=colour, linewidth=width, label=k_name(K))
            band(right, n, course.eta, course.eta_se, color=colour, linewidth=width, label=k_name(K))
        left.plot(n, numbers.exact.theta, label="exact NPG", **EXACT)
        right.plot(n, numbers.exact.eta, label="exact NPG", **EXACT)

    def describe(self, numbers: OvershootNumbers) -> str:
        K, now = self.settings.K, numbers.by_K[self.settings.K]
        rival, furthest = "", now.theta[np.abs(now.theta - now.theta[0]).argmax()]
        if K > 1 and (vnpg := numbers.by_K.get(1)):
            rival = f", against VNPG's {with_error(vnpg.eta[-1], vnpg.eta_se[-1])}"
        return (
            f"With K = {K} the mean {self._parameter} goes as far as {number(furthest)}, where exact NPG "
            f"ends at {number(numbers.exact.theta[-1])}, and η ends at "
            f"{with_error(now.eta[-1], now.eta_se[-1])}{rival}."
        )

    def rows(self, numbers: OvershootNumbers) -> list[Row]:
        courses = {k_name(K): course for K, course in numbers.by_K.items()} | {"exact": numbers.exact}
        return [
            row
            for name, course in courses.items()
            for row in tabulate(series=name, n=range(STEPS + 1), **vars(course))
        ]
