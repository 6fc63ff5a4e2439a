"""The bias of ĝ and F̂, against the iteration and against K."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ..algorithm.settings import Settings
from ..analysis.bias import Norm
from ..analysis.bias_curves import Measured, measure, measure_the_end
from ..analysis.budget import affordable, affordable_steps, is_large, steps_for_many_curves, thinned
from ..analysis.cache import remembered
from ..analysis.scales import TOO_FEW, reward_range
from ..model import checks
from ..model.checks import Array
from ..model.numerals import number
from ..model.problem import Problem
from .comparison import ComparableView, Pinned
from .controls import MAX_K
from .effort import HURRIED_SECONDS, Effort
from .panel import Axis, Panel, window_axis
from .style import GUIDE, MUTED, NOTE, Look, k_colour, key, length_or_bound, mark_k, points, subject
from .view import Row

LADDER = (1, 2, 5, 15, MAX_K)
ESTIMATES = {"gradient": ("ĝ", "o"), "fisher": ("F̂", "s")}  # each one's symbol and marker
UNKNOWN: Look = {"marker": "x", "linestyle": "", "markersize": 6, "markeredgewidth": 1.5}


@dataclass(frozen=True)
class BiasNumbers:
    now: Measured
    others: list[Measured]  # the last bin, at each other K of LADDER
    lengths: tuple[float, float]  # that the axes must hold
    steps: int  # in a hurry `now` may stop short of it


@dataclass(frozen=True)
class BiasView(ComparableView[BiasNumbers]):
    """The vertical axis fits the settings, unless `y_range` holds it still between two lengths."""

    y_range: tuple[float, float] | None = None

    opening_settings = Settings(B=4, alpha=0.03, decay=0.6)
    opening_steps = 128
    opening_replications = 2048
    opening_batches = spare_batches = 4

    @classmethod
    def affordable_replications(cls, problem: Problem, settings: Settings) -> int:
        """With only a few, noise hides the bias whatever B is, so a large problem is worth a longer wait."""
        seconds = 0.5 if is_large(problem) else 0.2
        patient = min(affordable(problem, settings, cls.wanted_steps(problem), seconds), 128)
        return max(affordable(problem, settings, cls.opening_steps, 0.115), patient)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.y_range is not None:
            if not isinstance(self.y_range, tuple) or len(self.y_range) != 2:
                raise ValueError(f"y_range must be a tuple (low, high), but is {self.y_range!r}")
            low = checks.real("The low end of y_range", self.y_range[0], 0, strict=True)
            checks.real("The high end of y_range", self.y_range[1], low, strict=True)

    @classmethod
    def wanted_steps(cls, problem: Problem) -> int:
        return cls.opening_steps // (2 if is_large(problem) else 1)

    def run_steps(self) -> int:
        return self.steps or steps_for_many_curves(
            self.problem, self.settings, self.wanted_steps(self.problem), 0.25
        )

    def compute(self, effort: Effort) -> BiasNumbers:
        problem, seed, steps = self.problem, self.seed, self.run_steps()
        replications = effort.replications(problem, self.settings, 2 * steps, self.replications)
        until = effort.allow(steps, affordable_steps(problem, self.settings, steps, HURRIED_SECONDS))
        now = remembered(measure, problem, self.settings, until, replications, seed)
        others = [
            effort.extra(
                measure_the_end, problem, self.with_K(K).direct, steps, self._replications_at(K), seed
            )
            for K in LADDER
            if K != self.settings.K
        ]
        lengths = self.y_range or self._fitted_range(steps)
        return BiasNumbers(now, [other for other in others if other], lengths, steps)

    def _replications_at(self, K: int) -> int:
        """A short window's bias stands far clearer of its noise than a long one's, and so needs fewer."""
        return thinned(self.replications, np.sqrt(K / MAX_K))

    def _fitted_range(self, steps: int) -> tuple[float, float]:
        """From a short run at one fixed K, so that the axes do not follow the reader's K."""
        few = min(affordable(self.problem, self.settings.direct, steps, HURRIED_SECONDS), 128)
        probe = remembered(measure, self.problem, self.with_K(4).direct, min(steps, 16), few, 0)
        sizes = [
            self._factor(name) * (norm.value + 2 * norm.error).max() for name, norm in probe.norms.items()
        ]
        return min(sizes) / 100, max(sizes) * 1.5

    def _factor(self, estimate: str) -> float:
        """ĝ has the units of the rewards and F̂ has none, so F̂ is drawn times a power of ten to match."""
        return 10.0 ** round(np.log10(reward_range(self.problem))) if estimate == "fisher" else 1.0

    def panels(self, numbers: BiasNumbers) -> tuple[Panel, Panel]:
        steps, scale = numbers.steps, _scale(*numbers.lengths)
        ticks = tuple((2.0**j, str(2**j)) for j in range(0, steps.bit_length(), 1 + steps.bit_length() // 12))
        first = 2 ** ((steps - 1).bit_length() - 1)
        late = f"iterations {first}–{steps - 1}" if first < steps - 1 else f"iteration {first}"
        return (
            Panel("Bias as the run goes on", Axis("iteration n", 0.8, steps, log=True, ticks=ticks), scale),
            Panel(f"Bias against K, {late}", window_axis(), scale),
        )

    def panels_with(self, numbers: BiasNumbers, pins: Sequence[Pinned[BiasNumbers]]) -> Sequence[Panel]:
        lows, highs = zip(numbers.lengths, *(pin.numbers.lengths for pin in pins), strict=True)
        return self.panels(replace(numbers, lengths=(min(lows), max(highs))))

    def draw_pin(self, axes: Sequence[Axes], numbers: BiasNumbers, pin: Pinned[BiasNumbers]) -> None:
        (left, right), found, look = axes, pin.numbers.now, pin.look
        for name in ESTIMATES:
            factor, norm = self._factor(name), found.norms[name]
            _draw_norm(left, found.middle, norm, factor, [look["color"]], name, look["marker"])
            if found.stop[-1] == numbers.steps:
                end = Norm(*(part[-1:] for part in astuple(norm)))
                _draw_norm(right, np.array([found.K]), end, factor, [look["color"]], name, look["marker"])
        for ax in axes:
            key(ax, pin.label, **look)

    def headline(self, numbers: BiasNumbers) -> str:
        now = numbers.now
        return f"the bias of ĝ is {length_or_bound(now.norms['gradient'], -1)} over {now.span(-1)}"

    def draw(self, left: Axes, right: Axes, numbers: BiasNumbers) -> None:
        now = numbers.now
        finished = {each.K: each for each in [*numbers.others, now] if each.stop[-1] == numbers.steps}
        ladder = [finished[K] for K in sorted(finished)]
        windows = np.array([each.K for each in ladder])
        for name, (symbol, marker) in ESTIMATES.items():
            factor, norm = self._factor(name), now.norms[name]
            _draw_norm(left, now.middle, norm, factor, [k_colour(now.K)], name, marker)
            if ladder:
                ends = [[part[-1] for part in astuple(each.norms[name])] for each in ladder]
                across = Norm(*map(np.array, zip(*ends, strict=True)))
                _draw_norm(right, windows, across, factor, list(map(k_colour, windows)), name, marker)
            label = f"bias of {symbol}" + f" × {number(factor)}" * (factor != 1)
            face = "white" if name == "fisher" else None
            key(left, label, marker=marker, color=k_colour(now.K), markerfacecolor=face)
            key(right, label, marker=marker, color=MUTED, markerfacecolor=face, linewidth=0)
        mark_k(right, now.K)
        key(left, "at most this (lost in noise)", marker="v", color=MUTED, linewidth=0)
        gradient = now.norms["gradient"]
        if not gradient.enough.all():
            key(left, "too few draws to tell", **UNKNOWN | {"color": MUTED})
        if gradient.clear[-1] and self.settings.alpha > 0 and self.settings.parts.update.follows_ode:
            alpha = self.settings.step_sizes(int(now.stop[-1]))
            mean = np.array([alpha[a:b].mean() for a, b in zip(now.start, now.stop, strict=True)])
            left.plot(now.middle, gradient.value[-1] * mean / mean[-1], label="in proportion to αₙ", **GUIDE)
        if now.K == 1 and _unbiased(now):
            left.text(
                0.5, 0.13, "exactly 0: nothing is reused", ha="center", transform=left.transAxes, **NOTE
            )

    def describe(self, numbers: BiasNumbers) -> str:
        now = numbers.now
        gradient, fisher = now.norms["gradient"], now.norms["fisher"]
        if now.K == 1 and _unbiased(now):
            return (
                "Without reuse there is no bias. At K = 1 both biases are exactly 0: each batch is drawn "
                "after θₙ is fixed, and used once."
            )
        if not gradient.enough[-1]:
            return (
                f"With {subject(self.settings)} the bias is unknown. {TOO_FEW} "
                f"({now.replications:,} replications with B = {self.settings.B:,}), so no size or bound can "
                "be claimed. More of either may help."
            )
        peak = int(np.argmax(np.where(gradient.clear, gradient.value, 0)))
        late = f"{length_or_bound(gradient, -1)} over {now.span(-1)}"
        if gradient.clear[peak] and peak < len(now.start) - 1:
            late = f"{length_or_bound(gradient, peak)} over {now.span(peak)} and {late}"
        return (
            f"{_finding(gradient, peak)} With {subject(self.settings)} the bias of ĝ is {late}, where that "
            f"of F̂ is {length_or_bound(fisher, -1)} ({now.replications:,} replications; bars are two "
            "standard errors)."
        )

    def rows(self, numbers: BiasNumbers) -> list[Row]:
        return [
            {
                "K": each.K,
                "estimate": name,
                "first_iteration": int(each.start[j]),
                "last_iteration": int(each.stop[j] - 1),
                "bias_norm": float(norm.value[j]),
                "clear_of_noise": bool(norm.clear[j]),
                "enough_draws": bool(norm.enough[j]),
                "replications": each.replications,
            }
            | (
                {"standard_error": float(norm.error[j]), "upper_bound": float(norm.upper_bound[j])}
                if norm.enough[j]
                else {}
            )
            for each in [numbers.now, *numbers.others]
            for name, norm in each.norms.items()
            for j in range(len(each.start))
        ]


def _unbiased(found: Measured) -> bool:
    return not any(norm.upper_bound.any() for norm in found.norms.values())


def _finding(gradient: Norm, peak: int) -> str:
    if not gradient.upper_bound.any():
        return "The gradient estimate has no bias here."
    if not gradient.clear.any():
        return "Any bias in the gradient estimate is too small to see through the noise."
    if gradient.upper_bound[-1] < gradient.value[peak] / 2:
        return "The gradient estimate is biased, and the bias fades as the run goes on."
    if gradient.clear[-1]:
        return "The gradient estimate is biased, and stays so to the end of the run."
    return "The gradient estimate is biased, though by the end the noise hides how much."


def _scale(low: float, high: float) -> Axis:
    """A log axis with one more row at its foot, for a bias that is exactly 0."""
    axis = Axis.decades("length of the bias, ‖E[estimate − truth]‖", low, high)
    powers = np.arange(round(np.log10(axis.low)), round(np.log10(axis.high)) + 1)
    ticks = [(10.0**power, number(10.0**power)) for power in powers[:: 1 + len(powers) // 9]]
    return replace(axis, low=axis.low / 5, ticks=((axis.low / 3, "0"), *ticks))


def _draw_norm(
    ax: Axes, x: Array, norm: Norm, factor: float, shades: list[str], name: str, mark: str
) -> None:
    """In one shade, or one for each. A mere bound is drawn as ▼, and an unknown length as × along the top."""
    foot = ax.get_ylim()[0]
    zero_row, lowest = foot * 5 / 3, foot * 5  # the tick "0" and the lowest decade of `_scale`
    colours = np.broadcast_to(shades, len(x))
    value, error, bound = factor * norm.value, factor * norm.error, factor * norm.upper_bound
    shown = (norm.clear & (value >= lowest)) | (bound == 0)
    hollow: dict[str, Any] = {"facecolor": "white"} if name == "fisher" else {"zorder": 7, "s": 24}
    line_colour = shades[0] if len(shades) == 1 else MUTED
    ax.plot(x, np.where(shown & (value > 0), value, np.nan), color=line_colour, linewidth=1.2)
    for marker, where, y, bar in (
        (mark, shown, np.where(bound == 0, zero_row, value), error),
        ("v", ~shown & norm.enough, np.maximum(bound, lowest), 0 * x),
    ):
        if where.any():
            points(ax, x[where], y[where], bar[where], color=colours[where], marker=marker, **hollow)
    unknown = x[~norm.enough]
    ax.plot(unknown, np.full(len(unknown), 0.96), color=MUTED, transform=ax.get_xaxis_transform(), **UNKNOWN)
