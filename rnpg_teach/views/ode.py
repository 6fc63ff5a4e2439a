"""RNPG's paths beside the ODE that they approach, and the finite-batch mean field that they follow."""

from dataclasses import dataclass, replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from numpy.typing import ArrayLike

from ..algorithm.experiment import Experiment
from ..algorithm.settings import Settings
from ..analysis.mean_field import mean_field_path
from ..analysis.moments import Moments
from ..analysis.ode import exact_npg, flow
from ..model.checks import Array
from ..model.exact import Truth
from ..model.numerals import number, with_error
from ..model.problem import Problem
from .effort import (
    HURRIED_SECONDS,
    Effort,
    affordable,
    affordable_steps,
    remembered,
    step_seconds,
)
from .landscape import Landscape, draw_landscape, landscape, plane
from .panel import Axis, Panel
from .scales import TOO_FEW, enough_draws, time_scale
from .style import EXACT, INK, MEAN_FIELD, NOTE, Look, band, k_colour, k_name, parameter_name
from .view import Row, RunView, tabulate

MAX_STEPS = 2000
TRUST_REGION_STEPS = 60
KEPT = 120  # iterations kept of each path
DRAWN = 12  # single paths


@dataclass(frozen=True)
class Limit:
    """The ODE at the kept iterations. A trust region has none: then this is exact TRPO, and times are n."""

    n: Array
    times: Array
    theta: Array  # [time, i]
    coordinates: Array  # the parameters drawn: both if there are two, or else the one that moves most


@dataclass(frozen=True)
class Paths:
    replications: int
    some: Array  # [path, time, coordinate]
    mean: Array  # [time, coordinate]
    mean_error: Array
    distance: Array  # [time]: the mean of each path's distance to the ODE
    distance_error: Array


@dataclass(frozen=True)
class MeanField:
    times: Array
    theta: Array  # [time, coordinate]
    distance: Array


@dataclass(frozen=True)
class OdeNumbers:
    limit: Limit
    paths: dict[int, Paths]  # by K
    mean_field: MeanField | None
    ground: Landscape | None
    probe: Paths  # the first steps of a few paths of VNPG, which set the axes for every K
    enough: bool  # whether the paths drew the pairs that matter often enough for their errors to hold


def limit(
    problem: Problem, alpha: float, decay: float, damping: float, delta: float | None, steps: int
) -> Limit:
    times = n = np.unique(np.linspace(0, steps, KEPT + 1).round().astype(int))
    if delta:
        theta = exact_npg(problem, np.ones(steps), damping, delta)[n]
    else:
        times = Settings(alpha=alpha, decay=decay).clock(steps)[n]
        theta = flow(problem, lambda at: Truth(problem, at).natural_gradient(damping), times, tolerance=1e-5)
    coordinates = np.arange(2)
    if problem.size != 2:
        moved = np.ptp(theta, axis=0)
        coordinates = (moved >= 0.999 * moved.max()).argmax(keepdims=True)  # rounding must not break a tie
    return Limit(n, times, theta, coordinates)


def _limit(problem: Problem, settings: Settings, steps: int) -> Limit:
    """Remembered by only the settings that the ODE depends on, so that every K and B shares it."""
    schedule = settings.alpha, settings.decay, settings.damping, settings.trust_region
    return remembered(limit, problem, *schedule, steps)


def paths(
    problem: Problem, settings: Settings, steps: int, until: int, replications: int, seed: int
) -> Paths:
    """The first `until` of the `steps` iterations that the picture has room for."""
    ode = _limit(problem, settings, steps)
    slots = {int(n): slot for slot, n in enumerate(ode.n) if n <= until}
    start = problem.theta0[ode.coordinates]
    some = np.tile(start, (min(DRAWN, replications), len(slots), 1))
    place, distance = Moments(len(slots), start.shape), Moments(len(slots), ())
    place.add(0, start[:, None])
    distance.add(0, np.zeros(1))
    for rows, step in Experiment(problem, settings, until, replications, seed).watch("paths"):
        if slot := slots.get(step.n + 1):
            theta = step.after.theta
            place.add(slot, theta[ode.coordinates])
            distance.add(slot, np.linalg.norm(theta - ode.theta[slot, :, None], axis=0))
            if len(drawn := some[rows]):
                drawn[:, slot] = theta[ode.coordinates, : len(drawn)].T
    return Paths(replications, some, place.mean, place.standard_error, distance.mean, distance.standard_error)


def mean_field(problem: Problem, settings: Settings, steps: int, seed: int) -> MeanField:
    ode = _limit(problem, settings, steps)
    times = min(ode.times[-1], 4 * time_scale(problem)) * np.linspace(0, 1, 41)
    replications = min(affordable(problem, settings, 2 * len(times), 0.1), 2048)
    theta = mean_field_path(problem, settings, times, replications=replications, seed=seed)
    exact = mean_field_path(problem, replace(settings, fisher="exact"), times, replications=2, seed=0)
    return MeanField(times, theta[:, ode.coordinates], np.linalg.norm(theta - exact, axis=1))


@dataclass(frozen=True)
class OdeView(RunView[OdeNumbers]):
    opening_settings = Settings(B=4, alpha=0.02)
    opening_steps = 300
    opening_batches = 150

    def compute(self, effort: Effort) -> OdeNumbers:
        problem, settings = self.problem, self.settings
        most = affordable_steps(problem, settings, MAX_STEPS)
        if settings.trust_region:
            steps = min(TRUST_REGION_STEPS, most)
        else:
            steps = int(np.clip(np.searchsorted(settings.clock(most), 3 * time_scale(problem)), 4, most))
        until = effort.allow(steps, max(int(HURRIED_SECONDS / step_seconds(problem, settings, 8)), 16))
        replications = effort.replications(problem, settings, steps, self.replications)
        now = remembered(paths, problem, settings, steps, until, replications, self.seed)
        plain = effort.extra(paths, problem, self.with_K(1), steps, steps, self.replications, self.seed)
        enough = enough_draws(problem, settings, replications * until)
        field = None
        if not settings.trust_region and enough_draws(problem, settings, self.replications * steps):
            field = effort.extra(mean_field, problem, settings, steps, self.seed)
        first = min(steps, affordable_steps(problem, settings, 64, HURRIED_SECONDS))
        probe = remembered(paths, problem, self.with_K(1), steps, first, DRAWN, self.seed)
        return OdeNumbers(
            limit=_limit(problem, settings, steps),
            paths=({1: plain} if plain else {}) | {settings.K: now},
            mean_field=field,
            ground=landscape(problem, settings.damping) if problem.size == 2 else None,
            probe=probe,
            enough=enough,
        )

    def panels(self, numbers: OdeNumbers) -> tuple[Panel, Panel]:
        ode = numbers.limit
        time = "iteration n" if self.settings.trust_region else "time t = α₀ + … + αₙ₋₁"
        clock = Axis(time, 0, float(ode.times[-1]) or 1.0)
        reach = max(float(np.linalg.norm(ode.theta - ode.theta[0], axis=1).max()), 1.0)
        low, high = self.problem.box
        corner = np.linalg.norm(np.maximum(ode.theta - low, high - ode.theta), axis=1).max()
        probed = numbers.probe.distance.max()
        furthest = float(min(corner, max(4 * reach, 4 * probed))) or 1.0
        near = float(np.clip(probed / 8, furthest / 1e5, furthest / 300))
        distance = Axis(f"mean distance of θₙ from {self._reference}", 0, furthest).stretched_near(0, near)
        if numbers.ground:
            first = Panel("Paths over the contours of η", *plane(self.problem, numbers.ground), grid=False)
        else:
            drawn = ode.theta[:, ode.coordinates]
            name = parameter_name(self.problem, ode.coordinates[0])
            label = f"{name}, which moves most" if len(name) < 26 else name
            label = label if self.problem.size > 1 else f"parameter {name}"
            height = Axis.around(label, drawn - 0.7, drawn + 0.7, numbers.probe.some)
            first = Panel("Paths through time", clock, height)
        return first, Panel(f"How far from {self._reference}?", clock, distance)

    def draw(self, left: Axes, right: Axes, numbers: OdeNumbers) -> None:
        ode, field = numbers.limit, numbers.mean_field
        if numbers.ground:
            draw_landscape(left, self.problem, numbers.ground)
        self._draw_paths(left, numbers)
        for K, each in numbers.paths.items():
            times, width = ode.times[: len(each.distance)], 2.2 if K == self.settings.K else 1.0
            look: Look = {"color": k_colour(K), "linewidth": width, "label": f"paths of {k_name(K)}"}
            band(right, times, each.distance, each.distance_error * numbers.enough, **look)
        if field and field.distance.any():
            label = f"mean field{self._until(numbers)}"
            right.plot(field.times, field.distance, label=label, **MEAN_FIELD)

    def _until(self, numbers: OdeNumbers) -> str:
        """The mean field is followed for a few of the problem's time scales, which long steps can outrun."""
        assert numbers.mean_field
        end = numbers.mean_field.times[-1]
        return f" until t = {number(end)}" * bool(end < numbers.limit.times[-1])

    @property
    def _reference(self) -> str:
        return "exact TRPO" if self.settings.trust_region else "the ODE"

    def _draw_paths(self, ax: Axes, numbers: OdeNumbers) -> None:
        """In the plane if there are two coordinates, or else the one against time."""
        K, ode, field = self.settings.K, numbers.limit, numbers.mean_field
        now, colour = numbers.paths[K], k_colour(K)

        def xy(times: Array, theta: Array) -> Array:
            return theta if numbers.ground else np.column_stack([times[: len(theta)], theta])

        exact, mean = xy(ode.times, ode.theta[:, ode.coordinates]), xy(ode.times, now.mean)
        some = [xy(ode.times, path) for path in now.some]
        lines = LineCollection(some, colors=colour, alpha=0.35, linewidths=0.7, label=f"paths, K = {K}")
        ax.add_collection(lines, autolim=False)
        if numbers.ground:
            ax.plot(*mean.T, color=colour, linewidth=2.4, zorder=3, label="their mean")
            ax.plot(*exact[0], "o", color=INK, markersize=5, zorder=6)
            ax.annotate("start", tuple(exact[0]), (-6, 4), textcoords="offset points", ha="right", **NOTE)
        else:
            band(
                ax,
                mean[:, 0],
                mean[:, 1],
                now.mean_error[:, 0] * numbers.enough,
                color=colour,
                label="their mean",
            )
            for wall in np.array(self.problem.box)[:, ode.coordinates[0]]:
                if np.isfinite(wall):
                    ax.axhline(wall, color=INK, linewidth=1.2, zorder=0.8)
        ax.plot(
            *exact.T,
            label="exact TRPO" if self.settings.trust_region else "exact ODE",
            **{**EXACT, "zorder": 6},
        )
        if field:
            label = f"mean field, KB = {K * self.settings.B:,}"
            ax.plot(*xy(field.times, field.theta).T, label=label, **MEAN_FIELD)

    def describe(self, numbers: OdeNumbers) -> str:
        K, ode, field = self.settings.K, numbers.limit, numbers.mean_field
        now = numbers.paths[K]
        last = len(now.distance) - 1
        time = "" if self.settings.trust_region else f" (t = {number(ode.times[last])})"

        def distance(each: Paths) -> str:
            return with_error(each.distance[last], each.distance_error[last] * numbers.enough)

        sentence = (
            f"After {ode.n[last]:,} steps{time} a path with K = {K} is "
            f"{distance(now)} from {self._reference} on average"
        )
        if K > 1 and (plain := numbers.paths.get(1)):
            sentence += f", against {distance(plain)} for VNPG"
        if not numbers.enough:
            sentence += f". {TOO_FEW}, so no error is claimed: a lucky run could end far from these"
        if self.settings.trust_region:
            return f"The theorem does not apply, since a trust region's steps do not shrink. {sentence}."
        if self.settings.fisher == "exact" and numbers.enough:
            return f"{sentence}; with the exact Fisher the mean field is the ODE itself."
        if field and numbers.enough:
            sentence += (
                f"; as α → 0 paths follow the mean field, which at KB = {K * self.settings.B:,} strays up "
                f"to {number(field.distance.max())} from the ODE{self._until(numbers)}"
            )
        return f"{sentence}."

    def rows(self, numbers: OdeNumbers) -> list[Row]:
        ode, field = numbers.limit, numbers.mean_field

        def series(name: str, times: Array, theta: Array, **more: ArrayLike) -> list[Row]:
            columns = {f"theta[{i}]": theta[:, column] for column, i in enumerate(ode.coordinates)}
            return tabulate(series=name, time=times, **columns, **more)

        rows = series(self._reference, ode.times, ode.theta[:, ode.coordinates], n=ode.n)
        for K, each in numbers.paths.items():
            more: dict[str, ArrayLike] = {"n": ode.n, "K": K, "distance": each.distance}
            if numbers.enough:
                more |= {f"theta[{i}]_se": each.mean_error[:, c] for c, i in enumerate(ode.coordinates)}
                more["distance_se"] = each.distance_error
            rows += series(f"mean of paths, K = {K}", ode.times, each.mean, **more)
        if field:
            draws = self.settings.K * self.settings.B
            rows += series("mean field", field.times, field.theta, distance=field.distance, KB=draws)
        return rows
