"""Three variances of ĝ against K, beside the estimates themselves."""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from typing import Self

import numpy as np
from matplotlib.axes import Axes

from ..algorithm.settings import Settings
from ..analysis.budget import affordable, is_large, refuse_if_hopeless, thinned
from ..analysis.cache import remembered
from ..analysis.rarity import ENOUGH
from ..analysis.scales import TOO_FEW
from ..analysis.simulated_variance import LONG
from ..analysis.variance import KINDS
from ..analysis.variance_curves import CLOUD, Curves, Measurement, Scene, curves, long_run, redraw
from ..model.checks import Array
from ..model.numerals import number, with_error
from ..model.problem import Problem
from .cloud import cloud_panel, cloud_rows, column_axis, draw_cloud, draw_truth
from .comparison import ComparableView, Pinned
from .controls import MAX_K
from .effort import HURRIED_SECONDS, USUAL_SECONDS, Effort
from .panel import Axis, Panel, window_axis
from .style import (
    EXACT,
    GUIDE,
    MUTED,
    NOTE,
    Look,
    k_colour,
    k_name,
    key,
    mark_k,
    method_and_k,
    points,
    subject,
)
from .view import Row

LADDER = (1, 2, 4, 8, 16, 32)
LOOKS = {
    "given_past": ("given the past", "v"),
    "frozen_path": ("frozen path", "o"),
    "long_run": ("long run", "s"),
}


@dataclass(frozen=True)
class VarianceNumbers:
    K: int  # the batches in the window, which a short run may not fill
    curves: Curves
    cloud: Array
    vnpg_curves: Curves
    vnpg_cloud: Array
    fresh: Measurement  # VNPG's variance
    simulated: dict[int, dict[str, Measurement]]  # by K; only those with enough draws to be trusted


@dataclass(frozen=True)
class VarianceView(ComparableView[VarianceNumbers]):
    opening_settings = Settings(alpha=0.01)
    opening_steps = 20
    opening_replications = CLOUD
    opening_batches = 16

    @classmethod
    def affordable_replications(cls, problem: Problem, settings: Settings) -> int:
        seconds = USUAL_SECONDS / (1 if is_large(problem) else 2)
        return affordable(problem, settings, cls.opening_steps, seconds, frozen=True)

    def run_steps(self) -> int:
        return self.steps or max(MAX_K, self.settings.K)

    def aligned(self, pins: Sequence[Self]) -> list[Self]:
        steps = max(view.run_steps() for view in (self, *pins))
        return [view if view.run_steps() == steps else view.but(steps=steps) for view in (self, *pins)]

    def compute(self, effort: Effort) -> VarianceNumbers:
        problem, settings, seed, steps = self.problem, self.settings, self.seed, self.run_steps()
        K = min(settings.K, steps)
        scene = Scene(problem, self.with_K(1), steps, min(max(MAX_K, K), steps))
        refuse_if_hopeless(problem, settings, LONG * max(K, *LADDER), self.replications, frozen=True)
        exact, marks = remembered(curves, scene, self.with_K(1)), min(self.replications, CLOUD)
        # VNPG's cloud sets the axes, and is a single step, so it is never cut short.
        vnpg = remembered(redraw, scene, settings.vnpg, marks, seed)
        if self.with_K(K) != settings.vnpg:
            wanted = marks if exact.applies else self.replications
            marks = effort.allow(wanted, affordable(problem, settings, K, HURRIED_SECONDS / 2, frozen=True))
        now = remembered(redraw, scene, self.with_K(K), marks, seed)
        simulated: dict[int, dict[str, Measurement]] = {}
        for each in self._windows(exact, K):
            found = dict(now.variances) if each == K and not exact.applies else {}
            job = scene, self.with_K(each) if each == K else self.with_K(each).direct
            trusted = self._trusted(exact, each)
            counts = self._replications_at(exact, each)
            if trusted - {"long_run"} and (
                redrawn := effort.extra(redraw, *job, counts["frozen_path"], seed)
            ):
                found |= redrawn.variances
            if "long_run" in trusted and (piled := effort.extra(long_run, *job, counts["long_run"], seed)):
                found["long_run"] = piled
            simulated[each] = {kind: found[kind] for kind in KINDS if kind in found and kind in trusted}
        usual = exact
        if self.own_functions or not exact.applies:  # at K = 1 all the built-in weights are 1
            usual = remembered(curves, scene, replace(settings.vnpg, weights="occupancy"))
        fresh = (
            Measurement(usual.totals["long_run"][0], 0) if usual.applies else vnpg.variances["frozen_path"]
        )
        return VarianceNumbers(K, exact, now.cloud, usual, vnpg.cloud, fresh, simulated)

    def _windows(self, exact: Curves, K: int) -> list[int]:
        """Those that are simulated."""
        return sorted(each for each in {*LADDER, K} if each <= len(exact.means))

    def _replications_at(self, exact: Curves, K: int) -> dict[str, int]:
        """By kind. A long run takes LONG · K steps, so it gets fewer, unless the sentence rests on it."""
        quoted = not exact.applies and min(self.settings.K, self.run_steps()) == K
        fewest = 8 if is_large(self.problem) else 64  # a sum over many parameters is the steadier
        long = self.replications if quoted else thinned(self.replications, 2 / K, fewest)
        return dict.fromkeys(KINDS, self.replications) | {"long_run": long}

    def _trusted(self, exact: Curves, K: int) -> set[str]:
        """The variances whose simulation, at this K, would draw enough of the pairs that carry them."""
        estimates = self._replications_at(exact, K)
        estimates["long_run"] *= LONG * K
        enough = {kind for kind in KINDS if exact.telling[kind][K - 1] * estimates[kind] >= ENOUGH}
        return set() if exact.flat else enough

    def _marks_mislead(self, numbers: VarianceNumbers) -> bool:
        """Whether either cloud is likely to lack the rare estimates that carry its variance."""
        own, vnpg = (each.telling["frozen_path"] for each in (numbers.curves, numbers.vnpg_curves))
        return (
            not numbers.curves.flat
            and min(vnpg[0], own[numbers.K - 1]) * min(self.replications, CLOUD) < ENOUGH
        )

    def panels(self, numbers: VarianceNumbers) -> tuple[Panel, Panel]:
        return variances_panel(numbers), cloud_panel(self.problem, numbers.vnpg_curves, numbers.vnpg_cloud)

    def panels_with(
        self, numbers: VarianceNumbers, pins: Sequence[Pinned[VarianceNumbers]]
    ) -> Sequence[Panel]:
        variances, clouds = super().panels_with(numbers, pins)
        if numbers.curves.covariances is None:
            clouds = replace(clouds, x=column_axis([pin.label for pin in pins]))
        return variances, clouds

    def draw(self, left: Axes, right: Axes, numbers: VarianceNumbers) -> None:
        K, exact = numbers.K, numbers.curves
        mark_k(left, K)
        line = EXACT if exact.applies else GUIDE
        key(left, "exact" if exact.applies else "exact, with the usual ω and A", **line)
        for kind, (name, marker) in LOOKS.items():
            total = exact.totals[kind]
            left.plot(
                np.arange(1, len(total) + 1), np.where(total > 0, total, 0 if exact.flat else np.nan), **line
            )
            if found := {each: three[kind] for each, three in numbers.simulated.items() if kind in three}:
                sizes, errors = zip(*map(astuple, found.values()), strict=True)
                points(left, list(found), sizes, errors, color=list(map(k_colour, found)), marker=marker)
            below, at = kind == "given_past", math.ceil(0.44 * min(len(total), MAX_K))
            place: Look = {"xytext": (-8, -12) if below else (2, 7), "ha": "right" if below else "left"}
            if total[at - 1] > 0:
                left.annotate(name, (at, total[at - 1]), textcoords="offset points", **place, **NOTE)
            key(left, f"{name}, simulated" if kind == "long_run" else name, marker=marker, color=MUTED, lw=0)
        crosses: Look = {"color": k_colour(1), "marker": "x", "ms": 4, "mew": 0.8, "alpha": 0.55}
        draw_cloud(right, 0, numbers.vnpg_cloud, numbers.vnpg_curves, 1, label=k_name(1), **crosses)
        if self.with_K(K) != self.settings.vnpg:
            dots: Look = {"color": k_colour(K), "marker": "o", "ms": 3.2, "mew": 0, "alpha": 0.6}
            draw_cloud(right, 1, numbers.cloud, exact, K, label=method_and_k(self.settings), **dots)
        elif exact.covariances is None:
            draw_cloud(right, 1, numbers.cloud, exact, K, **crosses)
        draw_truth(right, exact, outlined=numbers.vnpg_curves.applies)
        if self._marks_mislead(numbers):
            note: Look = NOTE | {"ha": "center", "va": "top", "zorder": 8}
            note["bbox"] = {"color": "white", "pad": 2}
            right.text(0.5, 0.99, "Too few marks to show the spread", transform=right.transAxes, **note)

    def draw_pin(self, axes: Sequence[Axes], numbers: VarianceNumbers, pin: Pinned[VarianceNumbers]) -> None:
        (left, right), K, exact, look = axes, pin.numbers.K, pin.numbers.curves, pin.look
        if exact.applies:
            for totals in exact.totals.values():
                left.plot(np.arange(1, len(totals) + 1), totals, color=look["color"], linewidth=0.9)
                left.plot(K, totals[K - 1], **look)
        for each in () if exact.applies else pin.numbers.simulated[K].values():
            points(
                left, [K], [each.total], [each.error], color=look["color"], marker=look["marker"], zorder=7
            )
        key(left, pin.label, **look)
        faint: Look = {"color": look["color"], "marker": look["marker"], "ms": 0.6 * look["markersize"]}
        draw_cloud(
            right, 2 + pin.place, pin.numbers.cloud, exact, K, label=pin.label, mew=0, alpha=0.55, **faint
        )

    def headline(self, numbers: VarianceNumbers) -> str:
        frozen = self._at_k(numbers).get("frozen_path")
        size = "unknown" if frozen is None else _written(frozen)
        size += f" with only {numbers.K} batches so far" * (numbers.K < self.settings.K)
        # Another step size ends at another θ.
        return (
            f"the variance on a frozen path is {size}, against VNPG's {_written(numbers.fresh)} at the same θ"
        )

    def _at_k(self, numbers: VarianceNumbers) -> dict[str, Measurement]:
        """Exact if a formula applies, and otherwise those that have been simulated."""
        if not numbers.curves.applies:
            return numbers.simulated[numbers.K]
        return {kind: Measurement(totals[numbers.K - 1], 0) for kind, totals in numbers.curves.totals.items()}

    def describe(self, numbers: VarianceNumbers) -> str:
        K, exact, found = numbers.K, numbers.curves, self._at_k(numbers)
        fresh, this = numbers.fresh, subject(self.settings)
        where = f"At iteration {self.run_steps() - 1} of exact {self.settings.algorithm}"
        if exact.flat and not fresh.total:
            return f"There is no noise. {where} every draw gives the same estimate, so each variance is 0."
        if self.settings == self.settings.vnpg:
            sentence = f"Without reuse there is only one variance. {where}, with K = 1, "
            sentence += f"all three are {_written(fresh)}."
        else:
            this += f", with only {K} batches so far," * (K < self.settings.K)
            sentence = f"{self._finding(found, fresh)} {where}, VNPG's variance is {_written(fresh)}. "
            if exact.applies:
                given, frozen, long = (_change(fresh.total, found[kind].total) for kind in KINDS)
                sentence += (
                    f"{'Your ' * self.own_functions}{this} {given} given the past, {frozen} on a frozen path "
                    f"(the right panel), and {long} in the long run."
                )
            else:
                each = (f"{LOOKS[kind][0]} {_written(size)}" for kind, size in found.items())
                sentence += f"Each draw's term depends on the others, so no formula holds for {this}."
                sentence += f" Simulated: {', '.join(each)}." * bool(found)
        trusted = [self._trusted(exact, each) for each in self._windows(exact, K)]
        if any(len(kinds) < len(KINDS) for kinds in trusted):
            which = "some simulated variances are" if any(trusted) else "every simulated variance is"
            sentence += " These are exact." * exact.applies + f" {TOO_FEW}, so {which} left out."
        if self._marks_mislead(numbers):
            sentence += " On the right, " + (
                "trust the dashed lines and not the marks."
                if exact.applies
                else "the marks may miss rare estimates."
            )
        return sentence

    def _finding(self, found: dict[str, Measurement], fresh: Measurement) -> str:
        if "frozen_path" not in found:
            return "There are too few draws to measure this variance."

        def against_vnpg(size: Measurement) -> int:
            gap, noise = size.total - fresh.total, 2 * math.hypot(size.error, fresh.error)
            return int(np.sign(gap)) * bool(abs(gap) > max(noise, 0.02 * fresh.total))

        one = against_vnpg(found["frozen_path"])
        words = {-1: "less noisy than", 0: "about as noisy as", 1: "noisier than"}[one]
        many = one < 0 and "long_run" in found and against_vnpg(found["long_run"]) >= 0
        return f"Each estimate is {words} VNPG's{', but a long sum of them is not' * many}."

    def rows(self, numbers: VarianceNumbers) -> list[Row]:
        exact, rows = numbers.curves, list[Row]()
        fresh = float(numbers.fresh.total)
        for kind, totals in exact.totals.items():
            for K, total in enumerate(totals.tolist(), start=1):
                row: Row = {"exact": total} if exact.applies else {}
                if exact.applies and total and fresh:
                    row |= {"vnpg_over_exact": fresh / total, "exact_over_vnpg": total / fresh}
                if found := numbers.simulated.get(K, {}).get(kind):
                    row |= {"simulated": found.total, "standard_error": found.error}
                rows += [{"quantity": kind, "K": K, "iteration": self.run_steps() - 1} | row] * bool(row)
        vnpg = {name: self.settings.vnpg.described()[name] for name in self.settings.own_functions}
        if vnpg or not exact.applies:
            size = {"simulated": fresh, "standard_error": numbers.fresh.error}
            rows.append(
                {"quantity": "variance of VNPG", "K": 1}
                | (size if numbers.fresh.error else {"exact": fresh})
                | vnpg
            )
        rows += cloud_rows(numbers.vnpg_cloud, numbers.vnpg_curves, 1, **vnpg)
        distinct = self.with_K(numbers.K) != self.settings.vnpg
        return rows + (cloud_rows(numbers.cloud, exact, numbers.K) if distinct else [])


def _written(size: Measurement) -> str:
    return with_error(size.total, size.error) if size.error else number(size.total)


def variances_panel(numbers: VarianceNumbers) -> Panel:
    exact, vnpg = numbers.curves, numbers.vnpg_curves
    fresh, totals = numbers.fresh.total, np.array(list(exact.totals.values()))
    lowest = min(vnpg.totals["given_past"][-1], totals[totals > 0].min(initial=np.inf))
    size = Axis.decades(
        "variance of ĝ (its trace)", lowest / 1.5, 1.8 * np.clip(totals.max(), fresh, 1e3 * fresh)
    )
    if exact.flat:
        size = Axis(size.label, -1, 1, ticks=((0, "0"),))
    return Panel("Three variances of ĝ", window_axis(len(exact.means)), size)


def _change(fresh: float, total: float) -> str:
    if math.isclose(total, fresh, rel_tol=1e-9):
        return "leaves it unchanged"
    if not (total and fresh):
        return f"makes it {number(total)}"
    verb, factor = ("divides", fresh / total) if total < fresh else ("multiplies", total / fresh)
    whole = factor < 1e7 and math.isclose(factor, round(factor), rel_tol=1e-9)  # such as K²
    return f"{verb} it by {f'{round(factor):,}' if whole else number(factor, 2 if factor > 1.1 else 4)}"
