"""Three step-size schedules that look unalike against n, and fall on one curve against the ODE's clock."""

from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes

from ..algorithm.run import run, standard_error
from ..algorithm.settings import Settings
from ..analysis.ode import ode
from ..model import gallery
from ..model.checks import Array
from .answer import Answer, AnswerView, WithAnswer
from .effort import Effort, remembered
from .numerals import number
from .panel import Axis, Panel
from .style import EXACT, YOURS_HOLLOW, Look, band, k_colour
from .view import Row, tabulate

STEPS, END = 300, 3.0
SCHEDULES = {(0.02, 0.0): "o", (0.005, 0.0): "s", (0.05, 0.5): "^"}  # (α, decay) and its marker
TIMES = np.linspace(0, END, 121)


@dataclass(frozen=True)
class Schedule:
    settings: Settings
    theta: Array  # [n]: the mean of θ₁
    error: Array


@dataclass(frozen=True)
class ClockNumbers(WithAnswer):
    schedules: list[Schedule]
    exact: Array  # θ₁ at TIMES


def follow(settings: Settings, replications: int) -> Schedule:
    theta = run(gallery.twin(), settings, steps=STEPS, replications=replications).theta[..., 0]
    return Schedule(settings, theta.mean(0), standard_error(theta))


def limit() -> Array:
    return ode(gallery.twin(), TIMES)[:, 0]


@dataclass(frozen=True)
class ClockView(AnswerView[ClockNumbers]):
    """RNPG on `twin` with the exact Fisher."""

    K: int = 1

    exercise = "clock"

    def compute(self, effort: Effort) -> ClockNumbers:
        every = [Settings(K=self.K, B=16, alpha=a, decay=decay, fisher="exact") for a, decay in SCHEDULES]
        return ClockNumbers(
            schedules=[remembered(follow, settings, effort.allow(128, 16)) for settings in every],
            exact=remembered(limit),
        )

    def ask(self, yours: Answer, numbers: ClockNumbers) -> Array:
        """t[schedule, n]."""
        return yours.on_each(((*schedule, STEPS) for schedule in SCHEDULES), shape=(STEPS + 1,))

    def panels(self, numbers: ClockNumbers) -> tuple[Panel, Panel]:
        theta = Axis("mean of parameter θ₁", -1.6, 0.7)
        return (
            Panel("Against the iteration", Axis("iteration n", 0, STEPS), theta),
            Panel("Against the clock", Axis("time t = α₀ + … + αₙ₋₁", 0, END), theta),
        )

    def draw(self, left: Axes, right: Axes, numbers: ClockNumbers) -> None:
        for each, marker in zip(numbers.schedules, SCHEDULES.values(), strict=True):
            settings = each.settings
            look: Look = {"color": k_colour(self.K), "linewidth": 1.2, "marker": marker, "markevery": 30}
            label = f"α = {number(settings.alpha)}, decay {number(settings.decay)}"
            band(left, np.arange(STEPS + 1), each.theta, each.error, label=label, **look)
            band(right, settings.clock(STEPS), each.theta, each.error, **look)
        right.plot(TIMES, numbers.exact, label="exact ODE", **EXACT)
        if numbers.yours is not None:
            theta = np.array([each.theta for each in numbers.schedules])
            marked = np.zeros_like(theta, bool)
            marked[:, ::30] = [each.settings.clock(STEPS)[::30] <= END for each in numbers.schedules]
            right.plot(numbers.yours[marked], theta[marked], ms=9, label="on your clock", **YOURS_HOLLOW)

    def describe(self, numbers: ClockNumbers) -> str:
        clocks = [each.settings.clock(STEPS) for each in numbers.schedules]
        gap = max(
            np.abs(each.theta - np.interp(times, TIMES, numbers.exact))[times <= END].max()
            for each, times in zip(numbers.schedules, clocks, strict=True)
        )
        apart = np.ptp([each.theta for each in numbers.schedules], axis=0).max()
        return (
            f"With K = {self.K} the three means are up to {number(apart)} apart at the same n, and within "
            f"{number(gap)} of the ODE at the same t."
        )

    def rows(self, numbers: ClockNumbers) -> list[Row]:
        rows: list[Row] = []
        for each in numbers.schedules:
            alpha, decay, times = each.settings.alpha, each.settings.decay, each.settings.clock(STEPS)
            rows += tabulate(
                series="RNPG",
                alpha=alpha,
                decay=decay,
                n=range(STEPS + 1),
                time=times,
                theta=each.theta,
                se=each.error,
            )
        return rows + tabulate(series="ODE", time=TIMES, theta=numbers.exact)
