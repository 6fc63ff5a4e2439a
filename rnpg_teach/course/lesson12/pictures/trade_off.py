"""Each rule's mean squared error on a frozen path, and how much of it is bias."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from matplotlib.axes import Axes

from rnpg_teach.algorithm.settings import Settings
from rnpg_teach.analysis.bias_law import pair_terms
from rnpg_teach.analysis.cache import remembered
from rnpg_teach.analysis.formula_weights import weights_before_drawing
from rnpg_teach.analysis.frozen_error import FrozenError, frozen_error
from rnpg_teach.course.answer import Answer, AnswerView, WithAnswer
from rnpg_teach.model import checks, gallery
from rnpg_teach.model.checks import Array
from rnpg_teach.model.exact import Truth
from rnpg_teach.model.numerals import number, with_error
from rnpg_teach.views.controls import Control, Slider
from rnpg_teach.views.effort import Effort
from rnpg_teach.views.panel import Axis, Panel
from rnpg_teach.views.style import EXACT, FAINT, INK, MUTED, NOTE, YOURS_HOLLOW, Look, points
from rnpg_teach.views.view import Row

from .rules import LOOKS, PATH_CONTROLS, RATIO, RULES, StraightPath

BATCH_SIZES = (1, 2, 4, 8, 16, 32, 64, 128, 256)
REDRAWS, SMALL_BATCH = 4096, 8  # a larger batch costs more and has lighter tails, so it is redrawn less
RELATIVE = "error, as a multiple of the ratio's"


@dataclass(frozen=True)
class TradeOffNumbers(WithAnswer):
    errors: dict[int, dict[str, FrozenError]]  # by B, and then by rule


def measure(path: StraightPath, settings: Settings, replications: int, seed: int) -> FrozenError:
    return frozen_error(gallery.twin(), settings, path.window, replications, seed)


def least(errors: Mapping[str, FrozenError]) -> str:
    """A simulated rule must win by two standard errors."""
    return min(errors, key=lambda name: errors[name].total + 2 * errors[name].error)


@dataclass(frozen=True)
class TradeOffView(StraightPath, AnswerView[TradeOffNumbers]):
    B: int = 8
    seed: int = 0

    exercise = "error_parts"
    controls: ClassVar[Mapping[str, Control]] = PATH_CONTROLS | {"B": Slider("Batch size B", BATCH_SIZES)}

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.whole("B", self.B, 1, BATCH_SIZES[-1])

    def compute(self, effort: Effort) -> TradeOffNumbers:
        path = StraightPath(self.K, self.travel)

        def each_rule(B: int) -> dict[str, FrozenError]:
            redraws = effort.allow(max(REDRAWS * SMALL_BATCH // max(B, SMALL_BATCH), 512), 128)
            return {
                name: remembered(measure, path, replace(rule, B=B), redraws, self.seed)
                for name, rule in RULES.items()
            }

        return TradeOffNumbers({B: each_rule(B) for B in sorted({*BATCH_SIZES, self.B})})

    def ask(self, yours: Answer, numbers: TradeOffNumbers) -> Array:
        """[rule, squared bias or variance]. A rule whose weights depend on the draws gets NaN."""
        window, G = Truth(gallery.twin(), self.window.T), pair_terms(gallery.twin(), self.window[-1])[1]
        parts = np.full((len(RULES), 2), np.nan)
        for row, rule in enumerate(RULES.values()):
            if (omega := weights_before_drawing(rule, window.occupancy, window.pi)) is not None:
                parts[row] = yours(self.occupancies, omega.reshape(-1, self.K).T, G, self.B, shape=(2,))
        return parts

    def panels(self, numbers: TradeOffNumbers) -> tuple[Panel, Panel]:
        sizes = Axis("batch size B", 0.8, 320, log=True, ticks=tuple((B, str(B)) for B in BATCH_SIZES))
        multiples = tuple((each, f"{each:g}") for each in (0.25, 0.5, 1, 2, 4))
        rows = Axis("", len(RULES) - 0.6, -0.7, ticks=())
        return (
            Panel("Mean squared error", sizes, Axis(RELATIVE, 0.22, 5, log=True, ticks=multiples)),
            Panel(f"Its two parts at B = {self.B}", Axis(RELATIVE, 0, 3), rows, grid=False),
        )

    def draw(self, left: Axes, right: Axes, numbers: TradeOffNumbers) -> None:
        sizes, by_size = list(numbers.errors), numbers.errors.values()
        units = np.array([errors[RATIO].total for errors in by_size])
        for name, look in LOOKS.items():
            total, error = np.array([(each[name].total, each[name].error) for each in by_size]).T / units
            if error.any():
                points(left, sizes, total, error, color=look["color"], marker=look["marker"], label=name)
            else:
                left.plot(sizes, total, linestyle=EXACT["linestyle"], label=name, **look)
        left.axvspan(self.B / 1.15, self.B * 1.15, color=FAINT, linewidth=0, zorder=0.4)

        now = numbers.errors[self.B]
        unit, row = now[RATIO].total, np.arange(len(RULES))
        variance, bias, error = (
            np.array([(e.variance, e.squared_bias, e.error) for e in now.values()]).T / unit
        )
        outline: Look = {"edgecolor": "black", "linewidth": 0.8, "zorder": 3}
        right.barh(row, variance, 0.36, color="white", label="variance", **outline)
        right.barh(row, bias, 0.36, variance, color=MUTED, label="squared bias", **outline)
        right.hlines(row, *(variance + bias + [[-2], [2]] * error), color=INK, linewidth=1.2, zorder=5)
        for place, (name, each) in enumerate(now.items()):
            total = with_error(each.total, each.error) if each.error else number(each.total, 3)
            words: Look = NOTE | {"color": INK, "fontweight": "bold" if name == least(now) else "normal"}
            right.text(0.03, place - 0.42, f"{name}: {total}", va="center", **words)
        if numbers.yours is not None:
            ends = np.array([numbers.yours[:, 1], numbers.yours.sum(1)]) / unit
            right.plot(ends.ravel(), np.tile(row, 2), mew=1.6, zorder=7, label="yours", **YOURS_HOLLOW)

    def describe(self, numbers: TradeOffNumbers) -> str:
        now = numbers.errors[self.B]
        best = now[least(now)]
        bias = f"squared bias makes up {best.squared_bias / best.total:.1%}"
        return (
            f"The rule with the least error here is “{least(now)}”. Its mean squared error is "
            f"{number(best.total, 3)}, of which {bias if best.squared_bias else 'none is bias'}, against "
            f"{number(now[RATIO].total, 3)} for the occupancy ratio. Normalised weights are simulated, with "
            "bars of two standard errors, and the rest are exact."
        )

    def rows(self, numbers: TradeOffNumbers) -> list[Row]:
        return [
            {"rule": name, "B": B, "squared_bias": each.squared_bias, "variance": each.variance}
            | {"mean_squared_error": each.total, "mean_squared_error_se": each.error}
            for B, errors in numbers.errors.items()
            for name, each in errors.items()
        ]
