"""How far θ strays from the corridor's optimum, beside what the linearised ODE predicts."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from matplotlib.axes import Axes

from rnpg_teach.algorithm.run import run, standard_error
from rnpg_teach.algorithm.settings import Settings
from rnpg_teach.analysis.cache import remembered
from rnpg_teach.analysis.ladder import ladder
from rnpg_teach.course.answer import Answer, AnswerView, WithAnswer
from rnpg_teach.model.checks import Array
from rnpg_teach.model.numerals import number, with_error
from rnpg_teach.views.controls import MAX_K, Control, Slider
from rnpg_teach.views.effort import Effort
from rnpg_teach.views.panel import Axis, Panel, window_axis
from rnpg_teach.views.style import EXACT, GUIDE, K_TICKS, YOURS_HOLLOW, k_colour, k_name, mark_k, points
from rnpg_teach.views.view import Row

from ..summit import summit, window_factor

KS = tuple(K for K, _ in K_TICKS)
REPLICATIONS = 256
SPAN = 0.5  # the least that a run lasts on the ODE's clock: four recovery times
SHORT_STEPS = Settings(K=10, B=4, alpha=0.001, fisher="exact")


@dataclass(frozen=True)
class Scatter:
    value: float  # E[(θ − θ*)²] / α
    error: float
    path: Array  # [n]: θ − θ* in one replication, over the last SPAN


@dataclass(frozen=True)
class ScatterNumbers(WithAnswer):
    by_K: dict[int, Scatter]
    rate: float  # λ = −H / (F + ε): how fast the ODE pulls θ back
    lyapunov: float  # the scatter / α that the Lyapunov equation predicts


def measure(settings: Settings, replications: int) -> Scatter:
    problem, span = summit().problem, round(SPAN / settings.alpha)
    steps = max(span, 4 * MAX_K)  # its first half fills the window and lets the scatter build up
    away = run(problem, settings, steps=steps, replications=replications).theta[:, :, 0] - problem.theta0
    each = np.mean(away[:, steps // 2 :] ** 2, axis=1) / settings.alpha
    return Scatter(float(each.mean()), float(standard_error(each)), away[0, -span - 1 :].copy())


@dataclass(frozen=True)
class ScatterView(AnswerView[ScatterNumbers]):
    settings: Settings = SHORT_STEPS

    exercise = "scatter"
    controls: ClassVar[Mapping[str, Control]] = {
        "alpha": Slider("Step size α", ladder(0.001, 0.02)),
        "K": Slider("Window K", KS),
    }

    def __post_init__(self) -> None:
        settings = self.settings
        if settings.alpha < 1e-4 or settings.decay or settings.trust_region or settings.own_functions:
            raise ValueError(
                "This picture needs built-in parts and a constant step size, with alpha at least 0.0001."
            )

    def compute(self, effort: Effort) -> ScatterNumbers:
        top, settings = summit(), self.settings
        found = {K: effort.extra(measure, replace(settings, K=K), REPLICATIONS) for K in {*KS, settings.K}}
        found[settings.K] = found[settings.K] or remembered(measure, settings, 16)
        metric = top.F + settings.damping
        rate, noise = -top.H / metric, top.Sigma / (settings.B * metric**2)
        by_K = {K: scatter for K in sorted(found) if (scatter := found[K])}
        return ScatterNumbers(by_K, rate, noise / (2 * rate))

    def ask(self, yours: Answer, numbers: ScatterNumbers) -> Array:
        top = summit()
        return yours(top.H, top.F, top.Sigma, self.settings.damping, self.settings.B, shape=())

    def panels(self, numbers: ScatterNumbers) -> tuple[Panel, Panel]:
        ticks = tuple((value, number(value)) for value in (3, 10, 30, 100, 300, 1000))
        scatter = Axis("scatter / α", 2.5, 2000, log=True, ticks=ticks)
        return (
            Panel("Scatter at the optimum of corridor", window_axis(), scatter),
            Panel("One run at rest", Axis("the ODE's time, nα", 0, SPAN), Axis("θ − θ*", -1.5, 1.5)),
        )

    def draw(self, left: Axes, right: Axes, numbers: ScatterNumbers) -> None:
        K, alpha, by_K = self.settings.K, self.settings.alpha, numbers.by_K
        left.axhline(numbers.lyapunov, label="Lyapunov", **EXACT)
        smooth = np.geomspace(1, MAX_K, 60)
        left.plot(smooth, self._windowed(numbers, smooth), label="with the window's factor", **GUIDE)
        values, errors = [s.value for s in by_K.values()], [s.error for s in by_K.values()]
        points(left, list(by_K), values, errors, color=[k_colour(each) for each in by_K], label="simulated")
        mark_k(left, K)
        if numbers.yours is not None:
            yours = np.full(len(KS), numbers.yours)
            left.plot(KS, yours, markersize=10, label="yours", **YOURS_HOLLOW)

        for each in sorted({1, K} & by_K.keys()):
            path, width = by_K[each].path, 2.2 if each == K else 0.8
            time = alpha * np.arange(len(path))
            right.plot(time, path, color=k_colour(each), linewidth=width, label=k_name(each))
        reach = 2 * np.sqrt(alpha * numbers.lyapunov)
        right.axhline(reach, label="Lyapunov, ± 2 deviations", **EXACT)
        right.axhline(-reach, **EXACT)

    def describe(self, numbers: ScatterNumbers) -> str:
        K, now = self.settings.K, numbers.by_K[self.settings.K]
        return (
            f"At K = {K}, where λKα = {number(numbers.rate * K * self.settings.alpha)}, scatter / α is "
            f"{with_error(now.value, now.error)}; the Lyapunov equation gives {number(numbers.lyapunov, 3)}, "
            f"or {number(float(self._windowed(numbers, np.array(K))), 3)} with the window's factor."
        )

    def rows(self, numbers: ScatterNumbers) -> list[Row]:
        return [
            {"K": K, "scatter_over_alpha": s.value, "scatter_over_alpha_se": s.error}
            | {"lyapunov": numbers.lyapunov, "with_window": float(self._windowed(numbers, np.array(K)))}
            for K, s in numbers.by_K.items()
        ]

    def _windowed(self, numbers: ScatterNumbers, K: Array) -> Array:
        return numbers.lyapunov * window_factor(numbers.rate * K * self.settings.alpha)
