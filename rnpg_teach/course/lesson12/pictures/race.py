"""The rules in steered runs, each at its own best step size, beside no reuse at all."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from matplotlib.axes import Axes

from rnpg_teach.algorithm.run import standard_error
from rnpg_teach.algorithm.settings import Settings
from rnpg_teach.analysis.cache import remembered
from rnpg_teach.analysis.race import final_returns, share_left
from rnpg_teach.course.stage import OnAnyProblem
from rnpg_teach.model import checks
from rnpg_teach.model.checks import Array
from rnpg_teach.model.numerals import number, with_error
from rnpg_teach.model.problem import Problem
from rnpg_teach.views.controls import Control, Slider
from rnpg_teach.views.effort import Effort
from rnpg_teach.views.panel import Axis, Panel
from rnpg_teach.views.style import GUIDE, INK, NOTE, Look, band, k_colour
from rnpg_teach.views.view import Row, View, tabulate

from .rules import LOOKS, RATIO, RULES

STEPS, TUNING_RUNS, SCORING_RUNS = 30, 512, 4096
# Finer than the α slider, whose stops straddle VNPG's narrow optimum and would flatter every rule.
ALPHAS = 0.025 * 2 ** (np.arange(13) / 2)
VNPG = "VNPG"
ENTRANTS = LOOKS | {VNPG: {"color": k_colour(1), "marker": "o", "markersize": 4.5, "linewidth": 1.5}}
LEFT_OVER = "share of the climb that is left"


@dataclass(frozen=True)
class Result:
    """Each figure is the share of the climb from θ0 to the best η that is left after the last step."""

    alphas: Array
    tuning: Array  # [α], on the seed that chooses α
    tuning_error: Array
    alpha: float
    left: float  # on another seed
    error: float


def compete(
    problem: Problem, settings: Settings, alphas: tuple[float, ...], runs: tuple[int, int], seed: int
) -> Result:
    """`runs` are those of each α as it is tried, and those of the best as it is scored."""

    def climb_left(alphas: Sequence[float], replications: int, seed: int) -> tuple[Array, Array]:
        rivals = [replace(settings, alpha=alpha) for alpha in alphas]
        shares = share_left(problem, final_returns(problem, rivals, STEPS, replications, seed))
        return shares.mean(1), standard_error(shares.T)

    tuning, tuning_error = climb_left(alphas, runs[0], seed + 1)
    alpha = alphas[tuning.argmin()]
    left, error = climb_left([alpha], runs[1], seed)
    return Result(np.array(alphas), tuning, tuning_error, alpha, left.item(), error.item())


@dataclass(frozen=True)
class RaceView(OnAnyProblem, View[dict[str, Result]]):
    K: int = 20
    B: int = 8
    seed: int = 0

    controls: ClassVar[Mapping[str, Control]] = {
        "K": Slider("Window K", [2, 5, 10, 20]),
        "B": Slider("Batch size B", [2, 4, 8, 16, 32]),
    }

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.whole("K", self.K, 1, STEPS)
        checks.whole("B", self.B, 1, 4096)

    @property
    def entrants(self) -> dict[str, Settings]:
        unfitted = {name: replace(rule, K=self.K) for name, rule in RULES.items()} | {VNPG: Settings(K=1)}
        return {name: self.fitted(replace(each, B=self.B)) for name, each in unfitted.items()}

    def compute(self, effort: Effort) -> dict[str, Result]:
        entrants = self.entrants
        places = np.linspace(0, len(ALPHAS) - 1, effort.allow(len(ALPHAS), 5)).round().astype(int)
        alphas = tuple((self.pace * ALPHAS[places]).tolist())
        scoring = effort.allow(self.runs(entrants[RATIO], STEPS, SCORING_RUNS), 128)
        runs = max(scoring * TUNING_RUNS // SCORING_RUNS, 16), scoring
        return {
            name: remembered(compete, self.problem, settings, alphas, runs, self.seed)
            for name, settings in entrants.items()
        }

    def panels(self, results: dict[str, Result]) -> tuple[Panel, Panel]:
        alphas = Axis("step size α", self.pace * ALPHAS[0] / 1.2, self.pace * ALPHAS[-1] * 1.2, log=True)
        unreused = results[VNPG].left or 1.0  # it does not depend on K
        return (
            Panel(f"After {STEPS} steps", alphas, Axis(LEFT_OVER, unreused / 10, 1.5, log=True)),
            Panel(
                "Each at its best α, on fresh runs",
                Axis(LEFT_OVER, 0, 2 * unreused),
                Axis("", len(ENTRANTS) - 0.6, -0.8, ticks=()),
                grid=False,
            ),
        )

    def draw(self, left: Axes, right: Axes, results: dict[str, Result]) -> None:
        words: Look = NOTE | {"color": INK, "va": "center", "transform": right.get_yaxis_transform()}
        words |= {"bbox": {"color": "white", "pad": 0.5}}
        for place, (name, each) in enumerate(results.items()):
            look, half = ENTRANTS[name], 2 * each.error
            band(left, each.alphas, each.tuning, each.tuning_error, label=name, **look)
            right.plot([each.left - half, each.left + half], [place, place], color=look["color"], zorder=5)
            right.plot(each.left, place, zorder=6, **look)
            right.text(0.01, place - 0.36, f"{name}, α = {number(each.alpha)}", **words)
        right.axvline(results[RATIO].left, label="level with the occupancy ratio", **GUIDE)

    def describe(self, results: dict[str, Result]) -> str:
        ratio = results[RATIO]

        def verdict(rival: Result) -> str:
            lead = ratio.left - rival.left
            if abs(lead) <= 2 * np.hypot(ratio.error, rival.error):
                return "Too close to call"
            return "Better" if lead > 0 else "Worse"

        groups: dict[str, list[str]] = {"Better": [], "Too close to call": [], "Worse": []}
        for name, each in results.items():
            if name != RATIO:
                groups[verdict(each)].append(f"{name} ({with_error(each.left, each.error)})")
        finding = "The occupancy ratio is beaten" if groups["Better"] else "Nothing clearly beats the ratio"
        lists = " ".join(f"{word}: {', '.join(names)}." for word, names in groups.items() if names)
        at_an_end = [name for name, each in results.items() if each.alpha in each.alphas[[0, -1]]]
        return (
            f"{finding}. At its best α it leaves {with_error(ratio.left, ratio.error)} of the climb. {lists} "
            "Bands and bars are two standard errors."
        ) + f" The best α is at an end of those tried for: {', '.join(at_an_end)}." * bool(at_an_end)

    def rows(self, results: dict[str, Result]) -> list[Row]:
        rows = list[Row]()
        for name, each in results.items():
            rows += tabulate(series="best", rule=name, alpha=[each.alpha], left=each.left, left_se=each.error)
            rows += tabulate(
                series="tuning", rule=name, alpha=each.alphas, left=each.tuning, left_se=each.tuning_error
            )
        return rows
