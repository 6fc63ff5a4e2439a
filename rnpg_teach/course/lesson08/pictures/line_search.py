"""One step of TRPO with reuse: the trust region, the trials, and what they promise and deliver."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from matplotlib.axes import Axes

from rnpg_teach.algorithm.experiment import Experiment
from rnpg_teach.algorithm.loop import Step
from rnpg_teach.algorithm.now import Now, Trial
from rnpg_teach.algorithm.settings import Settings
from rnpg_teach.algorithm.trust_region import HALVINGS, full_step, passes
from rnpg_teach.analysis.cache import remembered
from rnpg_teach.analysis.ladder import ladder
from rnpg_teach.analysis.scales import batch_factor, leading
from rnpg_teach.course.answer import Answer, AnswerView, WithAnswer
from rnpg_teach.course.stage import Ground, OnAnyProblem
from rnpg_teach.model import checks
from rnpg_teach.model.checks import Array
from rnpg_teach.model.exact import full_matrices, returns
from rnpg_teach.model.numerals import number
from rnpg_teach.model.problem import Problem
from rnpg_teach.views.controls import Control, Slider
from rnpg_teach.views.effort import Effort
from rnpg_teach.views.ellipse import ellipse
from rnpg_teach.views.landscape import landscape
from rnpg_teach.views.panel import Axis, Panel
from rnpg_teach.views.style import EXACT, INK, MUTED, YOURS_HOLLOW, Look, k_colour, key
from rnpg_teach.views.view import Row, tabulate

STEPS = 12
SETTINGS = Settings(K=5, B=8)
SHARES = np.linspace(0, 1, 33)  # of the full step
REFUSED: Look = {"marker": "X", "color": INK, "markeredgecolor": "white", "markersize": 10, "linewidth": 0}
TAKEN: Look = REFUSED | {"marker": "o", "markersize": 9}


@dataclass(frozen=True)
class Search:
    """The line search of one iteration of a single run."""

    step: Step
    tried: list[Trial]  # up to the first that passes, or all of them
    moved: bool  # whether the last of those passed
    line: list[Trial]  # at each of SHARES
    true_gain: Array  # [share]

    @property
    def surrogate(self) -> Array:
        return np.concatenate([trial.gain for trial in self.line])

    @property
    def fisher(self) -> Array:
        """F̂[i, j]."""
        return full_matrices("F̂", self.step.truth.policy.fisher(self.step.estimate.fisher_occupancy)[..., 0])

    def over_the_box(self) -> tuple[Array, Array]:
        """With two parameters: a mesh θ[i, y, x], and the true KL [y, x] from θ_n to each of its points."""
        truth = self.step.truth
        ground = landscape(truth.problem, SETTINGS.damping)
        mesh = np.array(np.meshgrid(*np.linspace(ground.low, ground.high, 101).T))
        kl = truth.policy.divergence(truth.problem.policy(mesh.reshape(2, -1)), truth.occupancy.sum(1))
        return mesh, kl.reshape(mesh.shape[1:])

    @property
    def gained(self) -> float:
        return float(self.step.after.eta[0] - self.step.truth.eta[0])


@dataclass(frozen=True)
class LineSearchNumbers(WithAnswer):
    search: Search
    path: Array  # [i, 0…n]
    gains: Array  # all of the run's, true and promised, which the axis must hold


def searches(problem: Problem, delta: float, seed: int) -> list[Search]:
    settings = replace(SETTINGS, trust_region=delta, B=SETTINGS.B * batch_factor(problem))
    run = Experiment(problem, settings, STEPS, 1, seed).watch("line search")
    return [_search(step, delta) for _, step in run]


def _search(step: Step, delta: float) -> Search:
    truth = step.truth
    now = Now(step.n, SETTINGS.alpha, step.estimate, SETTINGS.parts.metric, SETTINGS.damping)
    tried, longest = [], full_step(now, delta)
    for halvings in range(HALVINGS + 1):
        tried.append(now.trial(longest / 2**halvings))
        if moved := bool(passes(tried[-1], delta)[0]):
            break
    line = [now.trial(share * longest) for share in SHARES]
    eta = returns(truth.problem, np.hstack([trial.theta for trial in line]).T)
    return Search(step, tried, moved, line, eta - truth.eta)


@dataclass(frozen=True)
class LineSearchView(OnAnyProblem, AnswerView[LineSearchNumbers]):
    n: int = 1
    delta: float = 0.1
    seed: int = 0

    exercise = "full_step"
    controls: ClassVar[Mapping[str, Control]] = {
        "n": Slider("Iteration n", range(STEPS)),
        "delta": Slider("Trust region δ", ladder(0.01, 1)),
    }

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.whole("n", self.n, 0, STEPS - 1)
        checks.real("delta", self.delta, 0, strict=True)

    def compute(self, effort: Effort) -> LineSearchNumbers:
        run = remembered(searches, self.problem, self.delta, self.seed)
        return LineSearchNumbers(
            search=run[self.n],
            path=np.hstack([search.step.truth.theta for search in run[: self.n + 1]]),
            gains=np.array([[search.true_gain, search.surrogate] for search in run]),
        )

    def ask(self, yours: Answer, numbers: LineSearchNumbers) -> Array:
        """θ[i] after their step, within the box."""
        step = numbers.search.step
        move = yours(
            step.estimate.gradient[:, 0],
            numbers.search.fisher,
            SETTINGS.damping,
            self.delta,
            shape=(self.problem.size,),
        )
        return self.problem.project(step.truth.theta + move[:, None])[:, 0]

    def panels(self, numbers: LineSearchNumbers) -> tuple[Panel, Panel]:
        ticks = ((0, "0"), (0.125, "1/8"), (0.25, "1/4"), (0.5, "1/2"), (1, "1"))
        share = Axis("share of the full step", 0, 1.04, ticks=ticks)
        gain = Axis.around("gain in η", numbers.gains)
        return Ground(self.problem).panel("The trust region"), Panel("Along the line", share, gain)

    def draw(self, left: Axes, right: Axes, numbers: LineSearchNumbers) -> None:
        ground, search, colour = Ground(self.problem), numbers.search, k_colour(SETTINGS.K)
        ground.draw(left)
        left.plot(*ground.xy(numbers.path.T), ".-", color=MUTED, lw=0.8, markersize=5, label="path so far")
        if self.problem.size == 2:
            self._draw_region(left, search)
        left.plot(*ground.xy(np.hstack([trial.theta for trial in search.line]).T), color=INK, linewidth=1.2)
        if numbers.yours is not None:
            left.plot(
                *ground.xy(numbers.yours), ms=12, mew=1.8, zorder=7, label="your full step", **YOURS_HOLLOW
            )

        too_far = [bool(trial.kl[0] > self.delta) for trial in search.line]
        shade: Look = {"color": "0.88", "linewidth": 0, "transform": right.get_xaxis_transform()}
        right.fill_between(SHARES, 0, 1, where=too_far, label="estimated KL > δ", **shade)
        right.axhline(0, color=MUTED, linewidth=0.8)
        right.plot(SHARES, search.surrogate, color=colour, linewidth=2, label="estimated surrogate")
        right.plot(SHARES, search.true_gain, label="true gain", **EXACT)
        for j, trial in enumerate(search.tried):
            mark = TAKEN if search.moved and trial is search.tried[-1] else REFUSED
            left.plot(*ground.xy(trial.theta.T), zorder=6, **mark)
            right.plot(2.0**-j, 0, zorder=6, **mark)
        key(right, "refused", **REFUSED)
        key(right, "taken", **TAKEN)

    def _draw_region(self, ax: Axes, search: Search) -> None:
        rim = search.step.truth.theta + ellipse(search.fisher + SETTINGS.damping * np.eye(2), self.delta)
        ax.plot(*rim, color=k_colour(SETTINGS.K), linewidth=2, label="ellipse of F̂ + εI")
        mesh, kl = search.over_the_box()
        dashes: Look = {"colors": "black", "linestyles": [EXACT["linestyle"]], "linewidths": 1.4}
        ax.contour(*mesh, kl, [self.delta], **dashes)
        key(ax, "true KL = δ", **EXACT)

    def describe(self, numbers: LineSearchNumbers) -> str:
        search = numbers.search
        full, last, halvings = search.tried[0], search.tried[-1], len(search.tried) - 1
        sentence = (
            f"At n = {self.n} the full step has an estimated KL of {number(full.kl[0] / self.delta, 3)} δ"
        )
        if search.moved:
            taken = f", and the search takes 1/{2**halvings} of it" if halvings else " and is taken"
            sentence += (
                f"{taken}: the surrogate promises a gain of {number(last.gain[0])}, "
                f"and η {'falls' if search.gained < 0 else 'rises'} by {number(abs(search.gained))}"
            )
        else:
            sentence += ", and no trial passes, so θ stays"
        return f"{sentence}."

    def rows(self, numbers: LineSearchNumbers) -> list[Row]:
        search = numbers.search
        thetas = np.hstack([trial.theta for trial in search.line])
        return tabulate(
            share=SHARES,
            **{f"theta{i + 1}": thetas[i] for i in leading(self.problem)},
            estimated_kl=[trial.kl[0] for trial in search.line],
            surrogate=search.surrogate,
            true_gain=search.true_gain,
        )
