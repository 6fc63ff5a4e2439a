"""Contests between agents that learn a critic, each with its own best B, ε and step length."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np
from matplotlib.axes import Axes

from rnpg_teach.analysis.joint_tuning import Candidates, Progress, tune_jointly
from rnpg_teach.analysis.tuning import step_length
from rnpg_teach.model import checks, gallery
from rnpg_teach.model.numerals import number
from rnpg_teach.model.problem import Problem, as_problem
from rnpg_teach.views.controls import MAX_K, Choice, Control, Slider
from rnpg_teach.views.effort import Effort
from rnpg_teach.views.panel import Axis, Panel
from rnpg_teach.views.style import ACCENT, NOTE, Look, band, k_colour, points
from rnpg_teach.views.view import Row, View

from ..agents import ALONE, CRITIC, METHODS, WHOLE, entrant
from ..problems import random_problem, river, tabular

LOOKS: dict[str, Look] = {
    ALONE: {"color": k_colour(1), "marker": "o"},
    CRITIC: {"color": ACCENT, "marker": "^"},
    WHOLE: {"color": k_colour(MAX_K), "marker": "s"},
}
WIDE = Candidates()
SEARCHES = {"wide": WIDE, "narrow": replace(WIDE, alphas=WIDE.alphas[:6], dampings=WIDE.dampings[1:])}
SMALL_GAP = 0.05  # the axis reaches at least this far, so that a tiny gap looks tiny
GAP = "share of the gap left (lower is better)"

Results = dict[tuple[str, str], Progress]  # by method and window; empty while the tuning is under way


def tuned(problem: Problem, method: str, window: str, draws: int, search: str, seed: int) -> Progress:
    return tune_jointly(problem, SEARCHES[search].of(entrant(method, window), draws), draws, seed)


@dataclass(frozen=True)
class _Tournament(View[Results]):
    """The step sizes that it tries suit rewards of about 1."""

    problem: Problem = field(default_factory=gallery.twin)
    draws: int = 480
    search: str = "wide"
    seed: int = 0

    methods: ClassVar[tuple[str, ...]]
    windows: ClassVar[tuple[str, ...]]
    controls: ClassVar[Mapping[str, Control]] = {
        "draws": Slider("Draws in all", [480, 1920, 7680]),
        "search": Choice("Search", {name: name for name in ("narrow", "wide")}),
    }

    def __post_init__(self) -> None:
        vars(self)["problem"] = as_problem(self.problem)
        checks.one_of("search", self.search, SEARCHES)
        checks.whole("seed", self.seed, 0)
        unit = int(np.lcm.reduce(WIDE.iterations))
        if checks.whole("draws", self.draws, unit) % unit:
            raise ValueError(f"draws must be a multiple of {unit}, so that every batch size spends them all.")
        checks.within_limit("The number of pairs", self.problem.mdp.R.size, 256, "Use rt.sweep instead.")

    def problems(self) -> tuple[Problem, ...]:
        return gallery.twin(), random_problem()

    def control(self, name: str) -> Control:
        if name == "problem":
            return Choice("Problem", {each: each.name for each in (*self.problems(), self.problem)})
        return super().control(name)

    def compute(self, effort: Effort) -> Results:
        found = {
            (method, window): effort.extra(
                tuned, self.problem, method, window, self.draws, self.search, self.seed
            )
            for window in self.windows
            for method in self.methods
        }
        ready = {who: result for who, result in found.items() if result is not None}
        return ready if len(ready) == len(found) else {}

    def rows(self, numbers: Results) -> list[Row]:
        return [
            {"method": method, "window": window, "gap": float(each.gap[-1]), "gap_se": float(each.error[-1])}
            | each.settings.described()
            for (method, window), each in numbers.items()
        ]


@dataclass(frozen=True)
class ContestView(_Tournament):
    """NPG with no reuse, with the whole run in the critic's window, and with it in the actor's too."""

    methods = ("NPG",)
    windows = (ALONE, CRITIC, WHOLE)

    def panels(self, numbers: Results) -> tuple[Panel, Panel]:
        return (
            Panel(
                "The tuned runs",
                Axis.around("draws so far", [0, self.draws], margin=0.02),
                Axis(GAP, -0.03, 1.1),
            ),
            _bars_panel("Where they end, and what tuning chose", self.windows, numbers),
        )

    def draw(self, left: Axes, right: Axes, numbers: Results) -> None:
        if not numbers:
            return _say_waiting(left, right)
        for place, ((_, window), each) in enumerate(numbers.items()):
            draws = np.linspace(0, self.draws, len(each.gap))
            marks: Look = {"markevery": max(len(draws) // 10, 1), "markersize": 5} | LOOKS[window]
            band(left, draws, each.gap, each.error, label=window, **marks)
            _draw_bar(right, place, each, LOOKS[window])

    def describe(self, numbers: Results) -> str:
        if not numbers:
            return "Tuning the three agents…"
        alone, critic, whole = numbers.values()
        gain, error = alone.gap[-1] - whole.gap[-1], np.hypot(alone.error[-1], whole.error[-1])
        finding = (
            "Once tuned, reuse makes no clear difference"
            if abs(gain) <= max(3 * error, 0.001)
            else f"Once tuned, reuse closes {abs(gain):.1%} {'more' if gain > 0 else 'less'} of the gap"
        )
        return (
            f"{finding}. After {self.draws:,} draws the share left is {_written(alone)} with no reuse, "
            f"{_written(critic)} if only the critic reuses, and {_written(whole)} if both do."
        )


@dataclass(frozen=True)
class TabularContestView(ContestView):
    problem: Problem = field(default_factory=lambda: tabular(gallery.twin()))

    def problems(self) -> tuple[Problem, ...]:
        return tabular(gallery.twin()), gallery.grid(), tabular(random_problem()), river()


@dataclass(frozen=True)
class MethodsView(_Tournament):
    """Four updates, each with no reuse and with the whole run in its window."""

    methods = tuple(METHODS)
    windows = (ALONE, WHOLE)

    def problems(self) -> tuple[Problem, ...]:
        return gallery.twin(), random_problem(), gallery.kakade()

    def panels(self, numbers: Results) -> list[Panel]:
        return [
            _bars_panel(title, self.methods, numbers) for title in ("No reuse", "Actor and critic both reuse")
        ]

    def draw(self, left: Axes, right: Axes, numbers: Results) -> None:
        if not numbers:
            return _say_waiting(left, right)
        for (method, window), each in numbers.items():
            _draw_bar(left if window == ALONE else right, self.methods.index(method), each, LOOKS[window])

    def describe(self, numbers: Results) -> str:
        if not numbers:
            return "Tuning the four methods…"

        def spread(window: str) -> str:
            ranked = sorted(self.methods, key=lambda method: numbers[method, window].gap[-1])
            return " to ".join(
                f"{_written(numbers[each, window])} ({each})" for each in (ranked[0], ranked[-1])
            )

        helped = sum(
            numbers[each, ALONE].gap[-1] - numbers[each, WHOLE].gap[-1]
            > 3 * np.hypot(numbers[each, ALONE].error[-1], numbers[each, WHOLE].error[-1])
            for each in self.methods
        )
        return (
            f"Reuse clearly helps {helped} of the 4 methods. Without it they leave from {spread(ALONE)} "
            f"of the gap, and with it from {spread(WHOLE)}."
        )


def _written(result: Progress) -> str:
    return f"{abs(result.gap[-1]):.3f}\u00a0±\u00a0{result.error[-1]:.3f}"


def _bars_panel(title: str, names: tuple[str, ...], results: Results) -> Panel:
    top = 1.5 * max([SMALL_GAP, *(each.gap[-1] for each in results.values())])
    return Panel(
        title, Axis("", -0.6, len(names) - 0.4, ticks=tuple(enumerate(names))), Axis(GAP, -top / 40, top)
    )


def _draw_bar(ax: Axes, place: int, result: Progress, look: Look) -> None:
    settings, gap, error = result.settings, result.gap[-1], result.error[-1]
    ax.bar(place, gap, 0.55, color=look["color"], alpha=0.3)
    points(ax, [place], [gap], [error], least=0, **look)
    symbol, length = step_length(settings)
    chosen = [f"B = {settings.B}", f"{symbol} = {number(length)}"]
    chosen += [f"ε = {number(settings.damping)}"] * settings.natural
    ax.annotate(
        "\n".join(chosen), (place, gap + 2 * error), (0, 7), textcoords="offset points", ha="center", **NOTE
    )


def _say_waiting(*axes: Axes) -> None:
    for ax in axes:
        ax.text(0.5, 0.5, "Tuning…", transform=ax.transAxes, ha="center", **NOTE)
