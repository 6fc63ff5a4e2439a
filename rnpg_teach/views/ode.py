"""RNPG's paths beside the ODE that they approach, and the finite-batch mean field that they follow."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from numpy.typing import ArrayLike

from ..algorithm.cost import step_seconds
from ..algorithm.settings import Settings
from ..analysis.budget import affordable_steps
from ..analysis.cache import remembered
from ..analysis.mean_field import has_formula
from ..analysis.paths import DRAWN, Limit, MeanField, Paths, follow_mean_field, limit_of, paths
from ..analysis.scales import TOO_FEW, enough_draws, time_scale
from ..model import checks
from ..model.checks import Array
from ..model.exact import Truth
from ..model.names import shorten
from ..model.numerals import number, with_error
from .comparison import ComparableView, Pinned
from .effort import HURRIED_SECONDS, Effort
from .landscape import Landscape, draw_landscape, landscape, plane
from .panel import Axis, Panel
from .style import (
    EXACT,
    INK,
    MEAN_FIELD,
    NOTE,
    Look,
    band,
    k_colour,
    method_and_k,
    method_name,
    parameter_name,
    subject,
)
from .view import Row, tabulate

MOST_STEPS = 2000
TRUST_REGION_STEPS = 60


@dataclass(frozen=True)
class OdeNumbers:
    limit: Limit
    paths: dict[Settings, Paths]  # VNPG's if they are known, and then the view's own
    mean_field: MeanField | None
    has_mean_field: bool
    ground: Landscape | None
    probe: Paths  # the first steps of a few paths of VNPG, which set the axes for every K
    enough: bool  # whether the paths drew the pairs that matter often enough for their errors to hold


@dataclass(frozen=True)
class OdeView(ComparableView[OdeNumbers]):
    """`parameter` is the one to draw through time.

    By default two parameters are drawn as a plane, and of more than two, the one that moves most.
    """

    parameter: int | None = field(default=None, kw_only=True)
    by_iteration: bool = field(default=False, kw_only=True)  # against n, even where there is a clock

    opening_settings = Settings(B=4, alpha=0.02)
    opening_steps = 300
    opening_batches = 150

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.parameter is not None:
            checks.whole("parameter", self.parameter, 0, self.problem.size - 1)

    def run_steps(self) -> int:
        """By default, until the ODE has nearly settled."""
        if self.steps:
            return self.steps
        most = affordable_steps(self.problem, self.settings, MOST_STEPS)
        if self.settings.trust_region:
            return min(TRUST_REGION_STEPS, most)
        return int(np.clip(np.searchsorted(self.settings.clock(most), 3 * time_scale(self.problem)), 4, most))

    def aligned(self, pins: Sequence[Self]) -> list[Self]:
        drawn = limit_of(self.problem, self.settings, self.run_steps(), self.parameter).coordinates
        by_iteration = not all(view._clocked for view in (self, *pins))
        parameter = int(drawn[0]) if len(drawn) == 1 else None
        pins = [pin.but(by_iteration=by_iteration, parameter=parameter) for pin in pins]
        return [self.but(by_iteration=by_iteration), *pins]

    @property
    def _clocked(self) -> bool:
        return self.settings.parts.update.follows_ode and not self.by_iteration

    @property
    def _has_mean_field(self) -> bool:
        """One that a formula gives. A simulated one would take longer than all the rest."""
        start = Truth(self.problem, self.problem.theta0[:, None])
        return self._clocked and has_formula(start, self.settings)

    def compute(self, effort: Effort) -> OdeNumbers:
        problem, settings, steps, seed = self.problem, self.settings, self.run_steps(), self.seed
        frame = steps, self.parameter
        # With an update of the reader's own, VNPG would be measured from another path.
        rival = settings.vnpg if settings.vnpg.parts.update == settings.parts.update else self.with_K(1)
        until = effort.allow(steps, max(int(HURRIED_SECONDS / step_seconds(problem, settings, 8)), 16))
        replications = effort.replications(problem, settings, steps, self.replications)
        now = remembered(paths, problem, settings, *frame, until, replications, seed)
        plain = effort.extra(paths, problem, rival.direct, *frame, steps, self.replications, seed)
        enough, drift = enough_draws(problem, settings, replications * until), None
        if (has_mean_field := self._has_mean_field) and enough_draws(
            problem, settings, self.replications * steps
        ):
            drift = effort.extra(follow_mean_field, problem, settings, *frame, seed)
        first = min(steps, affordable_steps(problem, settings, 64, HURRIED_SECONDS))
        ode = limit_of(problem, settings, *frame)
        return OdeNumbers(
            limit=ode if self._clocked else replace(ode, times=ode.n),
            paths=({rival: plain} if plain else {}) | {settings: now},
            mean_field=drift,
            has_mean_field=has_mean_field,
            ground=landscape(problem, settings.damping) if len(ode.coordinates) == 2 else None,
            probe=remembered(paths, problem, rival.direct, *frame, first, DRAWN, seed),
            enough=enough,
        )

    def panels(self, numbers: OdeNumbers) -> tuple[Panel, Panel]:
        ode = numbers.limit
        time = "time t = α₀ + … + αₙ₋₁" if self._clocked else "iteration n"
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
            label = f"{name}, which moves most" if len(name) < 26 and self.parameter is None else name
            label = label if self.problem.size > 1 else f"parameter {name}"
            height = Axis.around(label, drawn - 0.7, drawn + 0.7, numbers.probe.some)
            first = Panel("Paths through time", clock, height)
        return first, Panel(f"How far from {self._reference}?", clock, distance)

    def draw(self, left: Axes, right: Axes, numbers: OdeNumbers) -> None:
        ode, drift = numbers.limit, numbers.mean_field
        if numbers.ground:
            draw_landscape(left, self.problem, numbers.ground, arrows=self.settings.natural)
        self._draw_paths(left, numbers)
        for settings, each in numbers.paths.items():
            times, width = ode.times[: len(each.distance)], 2.2 if settings == self.settings else 1.0
            label = f"paths of {method_and_k(settings)}"
            look: Look = {"color": k_colour(settings.K), "linewidth": width, "label": label}
            band(right, times, each.distance, each.distance_error * numbers.enough, **look)
        if drift and drift.distance.any():
            label = f"mean field{self._until(numbers)}"
            right.plot(drift.times, drift.distance, label=label, **MEAN_FIELD)

    def draw_pin(self, axes: Sequence[Axes], numbers: OdeNumbers, pin: Pinned[OdeNumbers]) -> None:
        (left, right), found = axes, pin.numbers.paths[pin.view.settings]
        times, known = pin.numbers.limit.times[: len(found.mean)], pin.numbers.enough
        look: Look = pin.look | {
            "label": pin.label,
            "markevery": (2 * pin.place + 2, max(len(times) // 8, 1)),
        }
        own, ode = pin.view.settings, pin.numbers.limit
        if (own.damping, own.algorithm) != (
            self.settings.damping,
            self.settings.algorithm,
        ) or self.by_iteration:
            theta = ode.theta[:, ode.coordinates].T  # the pin is measured from this
            left.plot(*(theta if numbers.ground else [ode.times, *theta]), **EXACT | {"color": look["color"]})
        if numbers.ground:
            left.plot(*found.mean.T, **look)
        else:
            band(left, times, found.mean[:, 0], found.mean_error[:, 0] * known, **look)
        band(right, times, found.distance, found.distance_error * known, **look)

    def headline(self, numbers: OdeNumbers) -> str:
        now = numbers.paths[self.settings]
        distance = with_error(now.distance[-1], now.distance_error[-1] * numbers.enough)
        limit, steps = "ODE" if self._clocked else "noiseless path", numbers.limit.n[len(now.mean) - 1]
        return f"a path is {distance} from its own {limit} after {steps:,} steps"

    def _until(self, numbers: OdeNumbers) -> str:
        """The mean field is followed for a few of the problem's time scales, which long steps can outrun."""
        assert numbers.mean_field
        end = numbers.mean_field.times[-1]
        return f" until t = {number(end)}" * bool(end < numbers.limit.times[-1])

    @property
    def _reference(self) -> str:
        if self.by_iteration:
            return "the noiseless path"
        return "the ODE" if self._clocked else f"exact {shorten(self.settings.algorithm, 16)}"

    def _draw_paths(self, ax: Axes, numbers: OdeNumbers) -> None:
        """In the plane if there are two coordinates, or else the one against time."""
        K, ode, drift = self.settings.K, numbers.limit, numbers.mean_field
        now, colour = numbers.paths[self.settings], k_colour(K)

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
            label="exact ODE" if self._clocked else self._reference,
            **{**EXACT, "zorder": 6},
        )
        if drift:
            label = f"mean field, KB = {K * self.settings.B:,}"
            ax.plot(*xy(drift.times, drift.theta).T, label=label, **MEAN_FIELD)

    def describe(self, numbers: OdeNumbers) -> str:
        K, ode, drift = self.settings.K, numbers.limit, numbers.mean_field
        now, update = numbers.paths[self.settings], self.settings.parts.update
        last = len(now.distance) - 1
        time = f" (t = {number(ode.times[last])})" * self._clocked

        def distance(each: Paths) -> str:
            return with_error(each.distance[last], each.distance_error[last] * numbers.enough)

        # Against how far the limit itself has gone.
        reach = np.linalg.norm(ode.theta[: last + 1] - ode.theta[0], axis=1).max()
        nearness = "close to" if now.distance[last] <= 0.15 * reach else "some way from"
        nearness = nearness if now.distance[last] <= 0.5 * reach else "far from"
        sentence = (
            f"The paths {'end' if last == len(ode.n) - 1 else 'so far are'} {nearness} {self._reference}. "
            f"After {ode.n[last]:,} steps{time} a path with {subject(self.settings)} is "
            f"{distance(now)} from it on average"
        )
        for rival in numbers.paths.keys() - {self.settings}:
            who = "K = 1" if rival.own_functions else method_name(rival)
            sentence += f", against {distance(numbers.paths[rival])} for {who}"
        if not numbers.enough:
            sentence += f". {TOO_FEW}, so no error is claimed: a lucky run could end far from these"
        if not update.follows_ode:
            return f"{sentence}. The theorem does not apply, since {update.why_no_limit}."
        if self._clocked and not numbers.has_mean_field:
            return f"{sentence}. No formula gives the mean field here; rt.mean_field simulates it."
        if self.settings.parts.metric.is_exact and numbers.enough:
            return f"{sentence}; with no estimated F̂ in the step the mean field is the ODE itself."
        if drift and numbers.enough:
            sentence += (
                f"; as α → 0 paths follow the mean field, which at KB = {K * self.settings.B:,} strays up "
                f"to {number(drift.distance.max())} from the ODE{self._until(numbers)}"
            )
        return f"{sentence}."

    def rows(self, numbers: OdeNumbers) -> list[Row]:
        ode, drift = numbers.limit, numbers.mean_field

        def series(name: str, times: Array, theta: Array, **more: ArrayLike) -> list[Row]:
            columns = {f"theta[{i}]": theta[:, column] for column, i in enumerate(ode.coordinates)}
            return tabulate(series=name, time=times, **columns, **more)

        rows = series(self._reference, ode.times, ode.theta[:, ode.coordinates], n=ode.n)
        for settings, each in numbers.paths.items():
            more: dict[str, ArrayLike] = {"n": ode.n, "K": settings.K, "distance": each.distance}
            more |= {name: settings.described()[name] for name in self.settings.own_functions}
            if numbers.enough:
                more |= {f"theta[{i}]_se": each.mean_error[:, c] for c, i in enumerate(ode.coordinates)}
                more["distance_se"] = each.distance_error
            rows += series(f"mean of paths, {subject(settings)}", ode.times, each.mean, **more)
        if drift:
            draws = self.settings.K * self.settings.B
            rows += series("mean field", drift.times, drift.theta, distance=drift.distance, KB=draws)
        return rows
