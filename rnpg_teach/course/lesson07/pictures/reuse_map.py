"""The final η over K and α at one budget, beside what is left of K's gain once every method is tuned."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from rnpg_teach.algorithm.settings import Settings
from rnpg_teach.analysis.cache import remembered
from rnpg_teach.analysis.contest import ALPHAS, KS, Contest, Score, hold_contest, scores, step_sizes
from rnpg_teach.analysis.ladder import ladder
from rnpg_teach.analysis.race import start_and_best
from rnpg_teach.analysis.sweep import steps_for
from rnpg_teach.course.answer import Answer, AnswerView, WithAnswer
from rnpg_teach.model import checks, gallery
from rnpg_teach.model.checks import Array
from rnpg_teach.model.numerals import number, with_error
from rnpg_teach.model.problem import Problem, check_problem
from rnpg_teach.views.controls import Choice, Control
from rnpg_teach.views.effort import Effort
from rnpg_teach.views.panel import Axis, Panel
from rnpg_teach.views.style import INK, MUTED, NOTE, YOURS_HOLLOW, k_colour, key, points
from rnpg_teach.views.view import Row

REPLICATIONS, SMALL_PROBLEM = 128, 24  # past this many pairs, a quarter of the replications
ROUGH_KS, ROUGH_REPLICATIONS = (1, 5, 30), 16
PROBLEMS = (gallery.twin(), gallery.tilted_twin(), gallery.kakade(), gallery.grid())


@dataclass(frozen=True)
class MapNumbers(WithAnswer):
    cells: list[list[Score]]  # [K][α]
    contest: Contest | None  # None in a rough picture
    start: float
    best: float


def rough_cells(problem: Problem, base: Settings, budget: float, seed: int) -> list[list[Score]]:
    grid = [[replace(base, K=K, alpha=alpha) for alpha in step_sizes(problem)[1::3]] for K in ROUGH_KS]
    return [scores(problem, row, budget, ROUGH_REPLICATIONS, seed) for row in grid]


@dataclass(frozen=True)
class ReuseMapView(AnswerView[MapNumbers]):
    """The map sets K and α itself, and takes the rest from `settings`. `budget` is in environment steps."""

    problem: Problem = field(default_factory=gallery.twin)
    settings: Settings = field(default_factory=Settings)
    budget: float = 4800
    replications: int | None = None  # None suits them to the problem's size
    seed: int = 0

    exercise = "tuned_returns"

    def control(self, name: str) -> Control:
        if name == "problem":
            return Choice("Problem", {each: each.name for each in (*PROBLEMS, self.problem)})
        return super().control(name)

    def __post_init__(self) -> None:
        check_problem(self.problem)
        if self.replications is not None:
            checks.whole("replications", self.replications, 2)
        if self.settings.trust_region:
            raise ValueError("This map varies α, which plays no part once there is a trust_region.")

    def compute(self, effort: Effort) -> MapNumbers:
        job, ends = (self.problem, self.settings, self.budget), start_and_best(self.problem)
        usual = REPLICATIONS if self.problem.mdp.R.size <= SMALL_PROBLEM else REPLICATIONS // 4
        contest = effort.extra(hold_contest, *job, self.replications or usual, self.seed)
        if contest is None:
            return MapNumbers(remembered(rough_cells, *job, self.seed), None, *ends)
        return MapNumbers(contest.cells, contest, *ends)

    def ask(self, yours: Answer, numbers: MapNumbers) -> Array | None:
        if numbers.contest is None:
            return None
        report = np.array([[cell.eta for cell in row] for row in numbers.cells])
        return yours(numbers.contest.tuning, report, shape=(len(KS),))

    def panels(self, numbers: MapNumbers) -> tuple[Panel, Panel]:
        def stops(label: str, values: tuple[float, ...]) -> Axis:
            return Axis(label, -0.5, len(values) - 0.5, ticks=tuple(enumerate(map(number, values))))

        gain, windows = _gain(numbers), stops("window K", KS)
        ticks = tuple(
            (rung, number(rung)) for rung in ladder(gain / 400, 1.5 * gain) if f"{rung:e}"[0] in "13"
        )
        shortfall = Axis("shortfall η* − η (lower is better)", gain / 400, 1.5 * gain, True, ticks)
        return (
            Panel(
                "Final return η at an equal budget",
                windows,
                stops("step size α", step_sizes(self.problem)),
                grid=False,
            ),
            Panel("Each method at its own best α", windows, shortfall),
        )

    def draw(self, left: Axes, right: Axes, numbers: MapNumbers) -> None:
        _draw_cells(left, numbers, step_sizes(self.problem))
        worst = max(cell.error for row in numbers.cells for cell in row)
        key(left, f"standard errors up to {number(worst, 1)}", linestyle="")
        if (contest := numbers.contest) is None:
            right.text(0.5, 0.5, "Tuning α…", transform=right.transAxes, ha="center", **NOTE)
            return
        for column, chosen in enumerate(contest.reuse.values()):
            corner = column - 0.47, step_sizes(self.problem).index(chosen.settings.alpha) - 0.46
            left.add_patch(Rectangle(corner, 0.94, 0.92, fill=False, edgecolor=INK, linewidth=1.8))
        box = {"marker": "s", "markersize": 9, "markerfacecolor": "none", "linestyle": ""}
        key(left, "best α on the tuning seed", color=INK, **box)

        def draw_scores(scores: dict[int, Score], shift: float, **marks: Any) -> None:
            shortfall = [numbers.best - s.eta for s in scores.values()]
            errors = [s.error for s in scores.values()]
            points(right, [KS.index(K) + shift for K in scores], shortfall, errors, **marks)

        draw_scores(contest.reuse, 0, color=[k_colour(K) for K in KS])
        key(right, "RNPG, K batches of B", color=k_colour(10), marker="o", linestyle="")
        draw_scores(contest.big_batch, 0.18, color=MUTED, marker="s", label="VNPG, one batch of KB")
        vnpg = numbers.best - contest.reuse[1].eta
        right.axhline(vnpg, color=k_colour(1), linewidth=1, label="VNPG, one batch of B")
        if numbers.yours is not None:
            right.plot(numbers.best - numbers.yours, markersize=10, label="yours", **YOURS_HOLLOW)

    def describe(self, numbers: MapNumbers) -> str:
        steps = steps_for(self.problem, self.settings, self.budget)
        bought = (
            f"{self.budget:,.0f} environment steps buy {steps} iterations, and η* = {number(numbers.best, 3)}"
        )
        if (contest := numbers.contest) is None:
            return f"{bought}; this coarse map has {ROUGH_REPLICATIONS} runs a cell."
        entrants = {"VNPG reaches": contest.reuse[1], f"K = {KS[-1]} reaches": contest.reuse[KS[-1]]}
        if contest.big_batch:
            largest = contest.big_batch[max(contest.big_batch)]
            entrants[f"VNPG with a batch of {largest.settings.B} reaches"] = largest
        reached = ", ".join(f"{who} {with_error(s.eta, s.error)}" for who, s in entrants.items())
        return f"{bought}; once tuned, {reached}."

    def rows(self, numbers: MapNumbers) -> list[Row]:
        series = {"map": [cell for row in numbers.cells for cell in row]}
        if contest := numbers.contest:
            series |= {"tuned": [*contest.reuse.values()], "tuned big batch": [*contest.big_batch.values()]}
        return [
            {"series": name, "K": s.settings.K, "B": s.settings.B, "alpha": s.settings.alpha}
            | {"eta": s.eta, "eta_se": s.error}
            for name, scores in series.items()
            for s in scores
        ]


def _gain(numbers: MapNumbers) -> float:
    return max(numbers.best - numbers.start, 1e-12 * abs(numbers.best)) or 1.0


def _draw_cells(ax: Axes, numbers: MapNumbers, alphas: tuple[float, ...]) -> None:
    """The cells fill the panel however many there are. Darker is nearer the best."""
    eta = np.array([[cell.eta for cell in row] for row in numbers.cells])
    shade = np.clip((eta - numbers.start) / _gain(numbers), 0, 1) ** 3  # the cube spreads the top apart
    x, y = (
        np.linspace(-0.5, len(axis) - 0.5, n + 1) for axis, n in zip((KS, ALPHAS), eta.shape, strict=True)
    )
    ax.pcolormesh(x, y, colormaps["Blues"](0.04 + 0.52 * shade.T), edgecolors="white", linewidth=0.8)
    decimals = max(0, 2 - int(np.floor(np.log10(_gain(numbers)))))
    for row in numbers.cells:
        for cell in row:
            place = KS.index(cell.settings.K), alphas.index(cell.settings.alpha)
            text = f"{cell.eta:.{decimals}f}".replace("-", "−")
            ax.text(*place, text, ha="center", va="center", color=INK, fontsize=NOTE["fontsize"])
