"""The bias and the noise that each practical shortcut puts into ĝ, on one frozen path."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from matplotlib.axes import Axes

from rnpg_teach import formulas
from rnpg_teach.algorithm.run import standard_error
from rnpg_teach.algorithm.settings import Settings
from rnpg_teach.algorithm.trust_region import TrustRegion
from rnpg_teach.analysis.cache import remembered
from rnpg_teach.analysis.formula_weights import weights_before_drawing
from rnpg_teach.analysis.frozen_error import FrozenError, frozen_error
from rnpg_teach.analysis.ode import exact_npg
from rnpg_teach.analysis.scales import leading
from rnpg_teach.analysis.simulated_variance import redraw_window
from rnpg_teach.course.answer import Answer, AnswerView, WithAnswer
from rnpg_teach.course.stage import OnAnyProblem
from rnpg_teach.model import checks
from rnpg_teach.model.checks import Array
from rnpg_teach.model.exact import Truth, exact
from rnpg_teach.model.numerals import number
from rnpg_teach.model.problem import Problem
from rnpg_teach.views.controls import Choice, Control, Slider
from rnpg_teach.views.effort import Effort
from rnpg_teach.views.panel import AXES_HEIGHT, AXES_WIDTH, Axis, Panel
from rnpg_teach.views.style import EXACT, FAINT, INK, NOTE, YOURS_HOLLOW, Look, k_colour, parameter_name
from rnpg_teach.views.view import Row

LONGEST, DELTA, CAP = 20, 0.0005, 1.2
REDRAWS = 128
SHORTCUTS = {
    "none": Settings(),
    "policy ratio": Settings(weights="policy"),
    "cap": Settings(clip=CAP),
    "rollouts": Settings(advantage="rollout"),
    "all three": Settings(weights="policy", clip=CAP, advantage="rollout"),
}


@dataclass(frozen=True)
class ShortcutNumbers(WithAnswer):
    gradient: Array
    costs: dict[str, FrozenError]
    draws: Array  # ĝ[r, i]
    reach: float  # how far from ∇η the draws may fall, at any K


def frozen_path(problem: Problem) -> Array:
    """θ[m, i] of noiseless TRPO, which is still climbing at its end."""
    return remembered(_climb, problem)


def _climb(problem: Problem) -> Array:
    return exact_npg(problem, np.ones(LONGEST - 1), Settings().damping, TrustRegion(DELTA))


def cost(problem: Problem, settings: Settings) -> FrozenError:
    """It is exact for every shortcut."""
    return frozen_error(problem, settings, frozen_path(problem)[-settings.K :])


def redraw(problem: Problem, settings: Settings, replications: int) -> Array:
    return redraw_window(problem, settings, frozen_path(problem)[-settings.K :], replications, 0)[0]


@dataclass(frozen=True)
class ShortcutsView(OnAnyProblem, AnswerView[ShortcutNumbers]):
    K: int = 1
    shortcut: str = "policy ratio"
    B: int = 64

    exercise = "mean_gradient"
    controls: ClassVar[Mapping[str, Control]] = {
        "K": Slider("Window K", range(1, LONGEST + 1)),
        "shortcut": Choice("Shortcut", {name: name for name in SHORTCUTS}),
        "B": Slider("Batch size B", [8, 16, 32, 64, 128, 256]),
    }

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.whole("K", self.K, 1, LONGEST)
        checks.one_of("shortcut", self.shortcut, list(SHORTCUTS))
        checks.whole("B", self.B, 1, 4096)

    def compute(self, effort: Effort) -> ShortcutNumbers:
        each = {name: replace(settings, K=self.K, B=self.B) for name, settings in SHORTCUTS.items()}
        chosen = each[self.shortcut]
        noisiest, stalest = (remembered(cost, self.problem, replace(chosen, K=K)) for K in (1, LONGEST))
        in_a_hurry = 16 if chosen.simulated_walks else REDRAWS
        return ShortcutNumbers(
            gradient=exact(self.problem, frozen_path(self.problem)[-1]).gradient,
            costs={name: remembered(cost, self.problem, settings) for name, settings in each.items()},
            draws=remembered(redraw, self.problem, chosen, effort.allow(REDRAWS, in_a_hurry)),
            reach=max(3 * noisiest.noise, stalest.bias + 4 * stalest.noise),
        )

    def ask(self, yours: Answer, numbers: ShortcutNumbers) -> Array:
        """E[ĝ] as [i]: their function for each batch of the window, averaged."""
        problem, settings = self.problem, SHORTCUTS[self.shortcut]
        window = Truth(problem, frozen_path(problem)[-self.K :].T)
        psi, cap = formulas.score(problem.feature_table(), window.pi[..., -1]), settings.clip or np.inf
        ratios, means = weights_before_drawing(replace(settings, clip=None), window.occupancy, window.pi), []
        assert ratios is not None
        today = Truth(problem, window.theta[:, -1:])
        advantages = np.broadcast_to(settings.parts.advantages.moment(today, window, 1), ratios.shape)
        for m in range(self.K):
            ratio, A = ratios[..., m], advantages[..., m]
            means.append(
                yours(window.occupancy[..., m], ratio, cap, A, psi, problem.mdp.gamma, shape=(problem.size,))
            )
        return np.mean(means, axis=0)

    def panels(self, numbers: ShortcutNumbers) -> tuple[Panel, Panel]:
        shown, wide = leading(self.problem), numbers.reach or 1.0
        across, *up = (
            Axis(f"estimate of ∂η/∂{parameter_name(self.problem, i)}", centre - half, centre + half)
            for i, centre, half in zip(
                shown, numbers.gradient[shown], (wide, wide * AXES_HEIGHT / AXES_WIDTH), strict=False
            )
        )
        up.append(Axis("one mark for each estimate", -0.6, 0.6, ticks=()))
        rows = Axis("", len(SHORTCUTS) - 0.5, -0.65, ticks=())
        return Panel("The window, drawn again and again", across, up[0]), Panel(
            "Exact costs", self._sizes, rows
        )

    @property
    def _sizes(self) -> Axis:
        """Up to the noisiest shortcut's noise at the smallest batch and window."""
        noisiest = remembered(cost, self.problem, replace(SHORTCUTS["rollouts"], K=1, B=8)).noise
        return Axis.decades("length, in the units of ĝ", noisiest / 1000, 2 * noisiest)

    def _xy(self, gradients: Array) -> Array:
        """[x or y, ...] from [..., i]. With one parameter, y only spreads the marks apart."""
        if self.problem.size > 1:
            return gradients[..., leading(self.problem)].T
        return np.array(
            [gradients[..., 0], np.linspace(-0.5, 0.5, len(gradients)) if gradients.ndim > 1 else 0]
        )

    def draw(self, left: Axes, right: Axes, numbers: ShortcutNumbers) -> None:
        colour, mean = k_colour(self.K), numbers.costs[self.shortcut].mean
        left.plot(
            *self._xy(numbers.draws), ".", color=colour, alpha=0.55, markersize=5, label=f"ĝ, K = {self.K}"
        )
        x, y = self._xy(numbers.gradient)
        left.axvline(x, label="∇η, where they cross", **EXACT)
        left.axhline(y, **EXACT)
        left.plot(
            *self._xy(mean),
            "P",
            color="black",
            markeredgecolor="white",
            markersize=10,
            zorder=6,
            label="E[ĝ]",
        )
        if numbers.yours is not None:
            left.plot(*self._xy(numbers.yours), ms=12, mew=1.8, zorder=7, label="your E[ĝ]", **YOURS_HOLLOW)

        row, least = np.arange(len(SHORTCUTS)), self._sizes.low
        outline: Look = {"edgecolor": "black", "linestyle": EXACT["linestyle"], "linewidth": 0.8, "zorder": 3}
        for name, shift, fill in ("bias", 0, colour), ("noise", 0.27, "white"):
            sizes = [getattr(each, name) for each in numbers.costs.values()]
            ends = np.maximum(sizes, least)
            right.barh(row + shift, ends - least, 0.21, least, color=fill, label=name, **outline)
            for place, end, size in zip(row + shift, ends, sizes, strict=True):
                right.text(1.12 * end, place, number(size), va="center", **NOTE)
        for place, name in enumerate(SHORTCUTS):
            words: Look = NOTE | {"color": INK, "fontweight": "bold" if name == self.shortcut else "normal"}
            right.text(1.12 * least, place - 0.29, name, va="center", **words)
        chosen = list(SHORTCUTS).index(self.shortcut)
        right.axhspan(chosen - 0.5, chosen + 0.48, color=FAINT, alpha=0.6, linewidth=0, zorder=0.4)

    def describe(self, numbers: ShortcutNumbers) -> str:
        now, plain = numbers.costs[self.shortcut], numbers.costs["none"]
        sentence = (
            f"At K = {self.K} and B = {self.B}, with no shortcut, ĝ has a noise of {number(plain.noise)}"
        )
        if self.shortcut != "none":
            name = self.shortcut if SHORTCUTS[self.shortcut].simulated_walks else f"the {self.shortcut}"
            sentence += f"; with {name} it has a noise of {number(now.noise)}"
        sentence += (
            f" and a bias of {number(now.bias)}, where ∇η has length "
            f"{number(float(np.linalg.norm(numbers.gradient)))}"
        )
        return f"{sentence}."

    def rows(self, numbers: ShortcutNumbers) -> list[Row]:
        def vector(g: Array, suffix: str = "") -> Row:
            return {f"g{i + 1}{suffix}": float(g[i]) for i in leading(self.problem)}

        rows: list[Row] = [{"series": "true gradient"} | vector(numbers.gradient)]
        for name, each in numbers.costs.items():
            sizes: Row = {"bias": each.bias, "noise": each.noise}
            rows.append({"series": "exact", "shortcut": name} | vector(each.mean) | sizes)
        chosen: Row = {"shortcut": self.shortcut}
        simulated = vector(numbers.draws.mean(0)) | vector(standard_error(numbers.draws), "_se")
        rows.append({"series": "simulated mean"} | chosen | simulated)
        return rows + [{"series": "draw"} | chosen | vector(g) for g in numbers.draws]
