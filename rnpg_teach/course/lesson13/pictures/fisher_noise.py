"""What the window does to the limit's variance on `corridor`, for each source of the Fisher matrix."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from matplotlib.axes import Axes

from rnpg_teach.algorithm.run import standard_error
from rnpg_teach.algorithm.settings import Settings
from rnpg_teach.analysis.at_rest import limit_of, settled, with_short_steps
from rnpg_teach.analysis.direction_noise import Draws, chances_of
from rnpg_teach.analysis.outcomes import all_outcomes
from rnpg_teach.analysis.variance import variance
from rnpg_teach.course.answer import Answer, AnswerView, WithAnswer
from rnpg_teach.model import gallery
from rnpg_teach.model.checks import Array
from rnpg_teach.model.numerals import number, with_error
from rnpg_teach.views.controls import Control, Slider
from rnpg_teach.views.effort import Effort
from rnpg_teach.views.panel import Axis, Panel, window_axis
from rnpg_teach.views.style import EXACT, GUIDE, YOURS_HOLLOW, k_colour, mark_k, points
from rnpg_teach.views.view import Row, tabulate

KS = (1, 2, 3, 5, 10, 20, 50)
REPLICATIONS, MOMENTS = 1500, 10
OPENING = Settings(K=1, B=2, damping=0.05, fisher="fresh")


@dataclass(frozen=True)
class FisherNoiseNumbers(WithAnswer):
    K: list[int]
    C: Array  # [K]
    pull: Array  # [K]: λ
    with_exact_fisher: tuple[float, float]  # C and λ
    simulated: tuple[float, float] | None  # C at the reader's K, and its standard error

    @property
    def relative(self) -> Array:
        """[K]: C / λ, as a multiple of the exact Fisher matrix's. A mere change of step size cancels."""
        C, pull = self.with_exact_fisher
        return self.C / self.pull / (C / pull)


def measure(settings: Settings, replications: int, seed: int) -> tuple[float, float]:
    """The mean of u² with short steps, and its standard error."""
    problem = gallery.corridor()
    short, rest = with_short_steps(problem, settings), limit_of(problem, settings).theta
    each = np.mean((settled(problem, short, replications, seed, MOMENTS) - rest) ** 2, (1, 2)) / short.alpha
    return float(each.mean()), float(standard_error(each))


def fresh_outcomes(settings: Settings) -> tuple[Array, Array, Array]:
    """chance[o] and M[o, i, j] over the ways that one batch can fall at θ*, and Σ[i, j] there."""
    problem, fresh = gallery.corridor(), replace(settings, fisher="fresh")
    rest = limit_of(problem, fresh).theta
    draws = Draws(problem, fresh, rest)
    counts, log_ways = all_outcomes(settings.B, len(draws.chance))
    Sigma = variance(problem, replace(fresh, B=1), [rest]).long_run
    return chances_of(draws, counts, log_ways), draws.terms(counts)[..., :-1], Sigma


@dataclass(frozen=True)
class FisherNoiseView(AnswerView[FisherNoiseNumbers]):
    """It chooses α itself, short enough for the limit to hold."""

    settings: Settings = OPENING
    seed: int = 0

    exercise = "fresh_fisher_noise"
    controls: ClassVar[Mapping[str, Control]] = {"K": Slider("Window K", KS[:-1])}

    def compute(self, effort: Effort) -> FisherNoiseNumbers:
        def variance_and_pull(settings: Settings) -> tuple[float, float]:
            limit = limit_of(gallery.corridor(), settings)
            return limit.covariance.item(), -limit.jacobian.item()

        settings, Ks = self.settings, sorted({*KS, self.settings.K})
        C, pull = np.transpose([variance_and_pull(replace(settings, K=K)) for K in Ks])
        exact = variance_and_pull(replace(settings, K=1, fisher="exact"))
        return FisherNoiseNumbers(
            Ks, C, pull, exact, effort.extra(measure, settings, REPLICATIONS, self.seed)
        )

    def ask(self, yours: Answer, numbers: FisherNoiseNumbers) -> Array | None:
        if self.settings.parts.metric.reused:
            return None
        given = fresh_outcomes(self.settings)
        Q = yours.on_each(((*given, K, self.settings.B) for K in numbers.K), shape=(1, 1))
        return Q.ravel() / (2 * numbers.pull)

    def panels(self, numbers: FisherNoiseNumbers) -> tuple[Panel, Panel]:
        C = Axis("variance C of u", 0, max(62.0, 1.15 * numbers.C.max()))
        relative = Axis("C / λ, relative to the exact F", 0, max(1.8, 1.15 * numbers.relative.max()))
        return Panel("At the same α", window_axis(), C), Panel("At the same speed", window_axis(), relative)

    def draw(self, left: Axes, right: Axes, numbers: FisherNoiseNumbers) -> None:
        K = self.settings.K
        for ax, values, exact in (
            (left, numbers.C, numbers.with_exact_fisher[0]),
            (right, numbers.relative, 1),
        ):
            ax.plot(numbers.K, values, label="the limit", **EXACT)
            ax.axhline(exact, label="with the exact F", **GUIDE)
            mark_k(ax, K)
        if numbers.simulated:
            value, error = numbers.simulated
            points(left, [K], [value], [error], color=k_colour(K), label="simulated")
        if numbers.yours is not None:
            left.plot(numbers.K, numbers.yours, markersize=10, label="yours", **YOURS_HOLLOW)

    def describe(self, numbers: FisherNoiseNumbers) -> str:
        K, k = self.settings.K, numbers.K.index(self.settings.K)
        change = round(100 * (numbers.C[k] / numbers.C[0] - 1))
        finding = (
            f"{'raises' if change > 0 else 'lowers'} C by {abs(change)}%" if change else "leaves C as it was"
        )
        return (
            f"A window of {K} {finding}. " * (K > 1)
            + f"At K = {K} the limit is C = {number(numbers.C[k], 3)}"
            + (f", and simulation gives {with_error(*numbers.simulated)}" if numbers.simulated else "")
            + f". At the same speed, the variance is {numbers.relative[k]:.2f} times that with the exact F."
        )

    def rows(self, numbers: FisherNoiseNumbers) -> list[Row]:
        rows = tabulate(K=numbers.K, limit=numbers.C, pull=numbers.pull, at_the_same_speed=numbers.relative)
        value, error = numbers.simulated or ("", "")
        simulated: Row = {"simulated": value, "simulated_se": error}
        return [
            row | (simulated if row["K"] == self.settings.K else dict.fromkeys(simulated, "")) for row in rows
        ]
