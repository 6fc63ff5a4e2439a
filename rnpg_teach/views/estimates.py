"""One run, an iteration at a time: the window's draws on the MDP, and each estimate beside the truth."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from ..algorithm.settings import Settings
from ..analysis.budget import refuse_if_hopeless
from ..analysis.cache import remembered
from ..analysis.side_by_side import QUANTITIES, Moment, Spotlight, moment, spotlight
from ..analysis.table import Row
from ..model import checks
from ..model.checks import Array
from ..model.numerals import number
from .comparison import ComparableView, Pinned
from .controls import MAX_K, MAX_STEPS, Control, Slider
from .diagram import draw_mdp
from .draws import NEWEST, draw_draws
from .effort import Effort
from .panel import LEFT, PANEL_WIDTH, Axis, Layout, Panel, Place
from .style import EXACT, MUTED, NOTE, Look, k_colour, key, method_and_k, pair_ticks, parameter_name, subject
from .view import tabulate

RIGHT, STRIP, NARROW = PANEL_WIDTH + LEFT, 0.82, 1.72  # inches
LAYOUT = Layout(
    (
        Place(LEFT, 1.4, header=0.52),
        Place(RIGHT, 3.45, height=0.9, header=0.52),
        Place(RIGHT, 1.93, height=STRIP, header=0),
        Place(RIGHT, 0.42, NARROW, STRIP, header=0),
        Place(RIGHT + 2.5, 0.42, NARROW, STRIP, header=0),
        Place(LEFT, 0.42, height=0.62, header=0),
    ),
    height=5.15,
)
ITERATION = Slider("Iteration n", range(MAX_STEPS), plays=True)


@dataclass(frozen=True)
class EstimatesNumbers:
    now: Moment
    shown: Spotlight


@dataclass(frozen=True)
class EstimatesView(ComparableView[EstimatesNumbers]):
    """Iteration `n` of the run that `rt.trace` gives. By default the longest window has just filled."""

    n: int | None = field(default=None, kw_only=True)

    opening_settings = Settings(alpha=0.01)
    opening_batches = 100

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.n is not None and checks.whole("n", self.n, 0) >= self.run_steps():
            raise ValueError(
                f"n is {self.n}, but this run ends at iteration {self.run_steps() - 1}. Give more steps."
            )

    @property
    def layout(self) -> Layout:
        return LAYOUT

    def value(self, name: str) -> Any:
        return min(MAX_K, self.run_steps() - 1) if name == "n" and self.n is None else super().value(name)

    def control(self, name: str) -> Control:
        return replace(ITERATION, values=range(self.run_steps())) if name == "n" else super().control(name)

    def but(self, **changes: Any) -> Self:
        """If the changes shorten the run, n moves back to its end."""
        n = changes.pop("n", None)
        view = super(EstimatesView, replace(self, n=None)).but(**changes)
        kept = self.n if self.n is None else min(self.n, view.run_steps() - 1)
        return replace(view, n=kept if n is None else n)

    def aligned(self, pins: Sequence[Self]) -> list[Self]:
        return [self, *(pin.but(steps=self.run_steps(), n=self.value("n")) for pin in pins)]

    def about(self) -> Row:
        return super().about() | {"replications": 1, "n": self.value("n")}

    def compute(self, effort: Effort) -> EstimatesNumbers:
        problem, steps = self.problem, self.run_steps()
        refuse_if_hopeless(problem, self.settings, steps, 1)
        now = moment(problem, self.settings, steps, self.seed, self.value("n"))
        return EstimatesNumbers(now, remembered(spotlight, problem, self.settings.vnpg, steps, self.seed))

    def panels(self, numbers: EstimatesNumbers) -> Sequence[Panel]:
        shown, names, steps = numbers.shown, self._names(numbers.shown), len(numbers.now.eta)
        in_part = {
            name: len(shown.entries[name]) < len(numbers.now.beside[name].exact) for name in QUANTITIES
        }
        fisher = ", in part" * (self.problem.features is None or in_part["gradient"])
        titles = {
            "occupancy": "2. Occupancy d: where time is spent" + ", in part" * in_part["occupancy"],
            "fisher": f"3. Fisher F: how θ sways the policy{fisher}",
            "gradient": "4. Gradient of η",
            "step": "5. The step in θ",
        }
        heights = {"occupancy": "d(s, a)", "fisher": "F", "gradient": "∂η/∂θ", "step": "Δθ"}
        strips = [
            Panel(
                titles[name],
                Axis("", -0.6, len(names[name]) - 0.4, ticks=tuple(enumerate(names[name]))),
                Axis.around(heights[name], shown.ranges[name], margin=0.04),
                grid=False,
            )
            for name in QUANTITIES
        ]
        iterations = Axis(
            "iteration n",
            -0.5,
            steps - 0.5,
            ticks=tuple((n, str(n)) for n in range(steps)) if steps < 6 else None,
        )
        run = Panel(
            "The return η, which it is trying to raise",
            iterations,
            Axis.around("η", shown.eta, margin=0.2),
            grid=False,
        )
        return Panel("1. Draw states s and actions a"), *strips, run

    def panels_with(
        self, numbers: EstimatesNumbers, pins: Sequence[Pinned[EstimatesNumbers]]
    ) -> Sequence[Panel]:
        etas = [each for shown in (numbers.shown, *(pin.numbers.shown for pin in pins)) for each in shown.eta]
        return self.panels(replace(numbers, shown=replace(numbers.shown, eta=(min(etas), max(etas)))))

    def _names(self, shown: Spotlight) -> dict[str, list[str]]:
        """The tick label of each entry that is drawn. A tabular policy's parameters go by their pairs."""
        problem, entries = self.problem, shown.entries
        names = {"occupancy": pair_ticks(problem.mdp, entries["occupancy"])}
        if problem.features is None:
            names["fisher"] = pair_ticks(problem.mdp, entries["fisher"] // len(problem.mdp.actions))
            parameters = pair_ticks(problem.mdp, entries["gradient"], letters=19)
        else:
            places = zip(*np.divmod(entries["fisher"], problem.size), strict=True)
            names["fisher"] = [
                f"{parameter_name(problem, i)}, {parameter_name(problem, j)}" for i, j in places
            ]
            parameters = [parameter_name(problem, i) for i in entries["gradient"]]
        return names | {"gradient": parameters, "step": parameters}

    def draw_all(self, axes: Sequence[Axes], numbers: EstimatesNumbers) -> None:
        (sheet, *strips, run), now, mdp = axes, numbers.now, self.problem.mdp
        spots = draw_mdp(sheet, mdp, now.pi, now.beside["occupancy"].exact.reshape(now.pi.shape))
        live = ~mdp.terminal[:, None]  # the legend gives the share of the rest
        draw_draws(sheet, spots, now.newest * live, now.older * live)
        for ax, name in zip(strips, QUANTITIES, strict=True):
            entries, both = numbers.shown.entries[name], now.beside[name]
            _draw_bars(ax, both.estimate[entries], both.exact[entries], self.settings)
        if now.first < now.n:
            entries = numbers.shown.entries["occupancy"]
            alone = now.newest_alone.estimate[entries]
            strips[0].plot(alone, markersize=4, clip_on=True, label="newest batch alone", **NEWEST)
        _draw_run(run, now, k_colour(self.settings.K))

    def draw_pin(
        self, axes: Sequence[Axes], numbers: EstimatesNumbers, pin: Pinned[EstimatesNumbers]
    ) -> None:
        """A pin is another run at another θ, so a stem joins each estimate to its own exact value."""
        (_, *strips, run), now, look = axes, pin.numbers.now, pin.look
        marks: Look = look | {"linewidth": 0, "zorder": 6}
        for ax, name in zip(strips, QUANTITIES, strict=True):
            entries, both = numbers.shown.entries[name], now.beside[name]
            x = np.arange(len(entries)) + (0.2, -0.2, 0.38, -0.38, 0.1, -0.1)[pin.place]
            ax.vlines(x, both.exact[entries], both.estimate[entries], colors=look["color"], lw=1, zorder=5)
            ax.plot(x, both.estimate[entries], label=pin.label, **marks)
        run.plot(now.eta[: now.n + 1], markevery=[now.n], **look)

    def headline(self, numbers: EstimatesNumbers) -> str:
        return _listed(_misses(numbers.now, "occupancy", "fisher", "gradient"))

    def describe(self, numbers: EstimatesNumbers) -> str:
        now = numbers.now
        window, alone = now.beside["occupancy"].miss or 0, now.newest_alone.miss or 0
        count = now.newest.sum() + now.older.sum()
        draws = f"{count:,} draws miss" if count > 1 else "one draw misses"
        sentence = f"With {subject(self.settings)} the window's {draws} d by {_percent(window)}"
        if now.first == now.n:
            sentence = f"Nothing is reused here, so one batch must stand for all of d. {sentence}."
        else:
            verdict = "improve" if window < 0.95 * alone else "do not improve"
            sentence = (
                f"Here the old batches {verdict} the estimate of d. {sentence}, and the newest "
                f"{now.newest.sum():,} alone by {_percent(alone)}."
            )
        if misses := _misses(now, "fisher", "gradient"):
            sentence += f" {_listed(misses)}."
        sentence += " The step does not use F̂." * self.settings.parts.metric.is_exact
        sentence += f" Step {now.n} changes η by {_signed(now.gain)}, against {_signed(now.exact_gain)}"
        return f"{sentence} for exact {self.settings.vnpg.algorithm}."

    def rows(self, numbers: EstimatesNumbers) -> list[Row]:
        now, problem, mdp = numbers.now, self.problem, self.problem.mdp
        s, a = np.indices(now.pi.shape).reshape(2, -1)
        width = problem.size if problem.features is not None else len(mdp.actions)
        i, j = np.divmod(np.arange(problem.size * width), width)
        pairs: Row = {"state": np.array(mdp.states)[s], "action": np.array(mdp.actions)[a]}
        pairs |= {"newest_draws": now.newest.ravel(), "older_draws": now.older.ravel()}
        each: Row = {"i": range(problem.size)}
        places = {
            "occupancy": pairs,
            "fisher": {"i": i, "j": i - i % width + j},
            "gradient": each,
            "step": each,
        }
        rows = [
            row
            for name, both in now.beside.items()
            for row in tabulate(quantity=name, **places[name], estimate=both.estimate, exact=both.exact)
        ]
        misses = now.beside | {"occupancy, from the newest batch alone": now.newest_alone}
        rows += [
            {"quantity": f"miss in {name}", "percent": both.miss}
            for name, both in misses.items()
            if both.miss is not None
        ]
        rows += [{"quantity": "draws in the window", "estimate": int(now.newest.sum() + now.older.sum())}]
        rows += [{"quantity": "gain in eta", "estimate": float(now.gain), "exact": float(now.exact_gain)}]
        return rows + tabulate(quantity="eta", n=range(now.n + 1), exact=now.eta[: now.n + 1])


def _draw_bars(ax: Axes, estimates: Array, exact: Array, settings: Settings) -> None:
    """A bar for each estimate, and across it a dashed line at the exact value."""
    x, half = np.arange(len(exact)), min(0.36, 0.09 * len(exact) + 0.12)
    look: Look = {"color": k_colour(settings.K), "alpha": 0.55, "linewidth": 0}
    bars = [[(k - half, 0), (k - half, y), (k + half, y), (k + half, 0)] for k, y in enumerate(estimates)]
    ax.add_collection(PolyCollection(bars, **look), autolim=False)
    ax.axhline(0, color=MUTED, linewidth=0.6)
    ends = x[:, None] + np.array([-1, 1, np.nan]) * (half + 0.09)  # one line, which each nan breaks
    short_dashes: Look = EXACT | {"linestyle": (0, (2.5, 1))}
    ax.plot(ends.ravel(), np.repeat(exact, 3), **short_dashes)
    key(ax, f"estimate by {method_and_k(settings)}", marker="s", markersize=9, **look)
    key(ax, "exact", **EXACT)


def _draw_run(ax: Axes, now: Moment, colour: str) -> None:
    """The return so far, and the window, named on whichever side has room."""
    start, end, steps = now.first - 0.5, now.n + 0.5, len(now.eta)
    ax.axvspan(start, end, color=colour, alpha=0.2, linewidth=0)
    ax.plot(now.eta[: now.n + 1], color=colour, linewidth=1.8, marker="o", ms=5, markevery=[now.n])
    note: Look = NOTE | {"va": "bottom", "transform": ax.get_xaxis_transform()}
    if now.n + 1 <= 0.7 * steps:
        ax.text(end, 0.06, " ← the window", ha="left", **note)
    elif now.first > 0.25 * steps:
        ax.text(start, 0.06, "the window → ", ha="right", **note)


def _misses(now: Moment, *names: str) -> list[str]:
    words = {"occupancy": "the draws miss d", "fisher": "F̂ misses F", "gradient": "ĝ misses ∇η"}
    return [
        f"{words[name]} by {_percent(miss)}" for name in names if (miss := now.beside[name].miss) is not None
    ]


def _listed(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def _percent(miss: float) -> str:
    return f"{number(miss)}%"


def _signed(gain: float) -> str:
    return "+" * bool(gain > 0) + number(gain)
