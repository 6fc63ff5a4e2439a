"""One step of TRPO with reuse on `twin`: the trust region, the trials, and what they promise and deliver."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

import numpy as np
from matplotlib.axes import Axes

from ..algorithm.experiment import Experiment
from ..algorithm.loop import Step
from ..algorithm.settings import Settings
from ..algorithm.trust_region import Trial, line_search
from ..model import checks, gallery
from ..model.checks import Array
from ..model.exact import returns
from .answer import Answer, AnswerView, WithAnswer
from .controls import Control, Slider, ladder
from .effort import Effort, remembered
from .ellipse import ellipse
from .landscape import draw_landscape, landscape, plane
from .numerals import number
from .panel import Axis, Panel
from .style import EXACT, INK, MUTED, YOURS_HOLLOW, Look, k_colour, key
from .view import Row, tabulate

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
    line: list[Trial]  # at each of SHARES
    true_gain: Array  # [share]

    @property
    def surrogate(self) -> Array:
        return np.concatenate([trial.gain for trial in self.line])

    @property
    def moved(self) -> bool:
        return bool(self.tried[-1].passes[0])

    @property
    def gained(self) -> float:
        return float(self.step.after.eta[0] - self.step.truth.eta[0])


@dataclass(frozen=True)
class LineSearchNumbers(WithAnswer):
    search: Search
    path: Array  # [i, 0…n]
    fisher: Array  # F̂[i, j]
    mesh: Array  # [i, y, x]: the box
    divergence: Array  # [y, x]: the true KL from θ_n
    gains: Array  # all of the run's, true and promised, which the axis must hold


def searches(delta: float, seed: int) -> list[Search]:
    settings = replace(SETTINGS, trust_region=delta)
    run = Experiment(gallery.twin(), settings, STEPS, 1, seed).watch("line search")
    return [_search(step, delta) for _, step in run]


def _search(step: Step, delta: float) -> Search:
    truth = step.truth
    direction = truth.policy.natural(step.fisher_weights, step.gradient, SETTINGS.damping)
    trials = partial(line_search, truth, direction, step.advantages, step.fisher_weights)
    tried = []
    for trial in trials(delta):
        tried.append(trial)
        if trial.passes[0]:
            break
    line = [next(trials(delta * share**2)) for share in SHARES]  # the full step grows as √δ
    eta = returns(truth.problem, np.hstack([trial.theta for trial in line]).T)
    return Search(step, tried, line, eta - truth.eta)


@dataclass(frozen=True)
class LineSearchView(AnswerView[LineSearchNumbers]):
    n: int = 1
    delta: float = 0.1
    seed: int = 0

    exercise = "full_step"
    controls: ClassVar[Mapping[str, Control]] = {
        "n": Slider("Iteration n", range(STEPS)),
        "delta": Slider("Trust region δ", ladder(0.01, 1)),
    }

    def __post_init__(self) -> None:
        checks.whole("n", self.n, 0, STEPS - 1)
        checks.real("delta", self.delta, 0, strict=True)

    def compute(self, effort: Effort) -> LineSearchNumbers:
        problem, run = gallery.twin(), remembered(searches, self.delta, self.seed)
        step, truth = run[self.n].step, run[self.n].step.truth
        fisher = truth.policy.fisher(step.fisher_weights)[0, ..., 0]
        mesh = np.array(np.meshgrid(*np.linspace(*problem.box, 101).T))
        divergence = truth.policy.divergence(problem.policy(mesh.reshape(2, -1)), truth.occupancy.sum(1))
        return LineSearchNumbers(
            search=run[self.n],
            path=np.hstack([search.step.truth.theta for search in run[: self.n + 1]]),
            fisher=fisher,
            mesh=mesh,
            divergence=divergence.reshape(mesh.shape[1:]),
            gains=np.array([[search.true_gain, search.surrogate] for search in run]),
        )

    def ask(self, yours: Answer, numbers: LineSearchNumbers) -> Array:
        """θ[i] after their step, within the box."""
        step = numbers.search.step
        move = yours(step.gradient[:, 0], numbers.fisher, SETTINGS.damping, self.delta, shape=(2,))
        return gallery.twin().project(step.truth.theta + move[:, None])[:, 0]

    def panels(self, numbers: LineSearchNumbers) -> tuple[Panel, Panel]:
        problem = gallery.twin()
        x, y = plane(problem, landscape(problem, SETTINGS.damping))
        ticks = ((0, "0"), (0.125, "1/8"), (0.25, "1/4"), (0.5, "1/2"), (1, "1"))
        share = Axis("share of the full step", 0, 1.04, ticks=ticks)
        gain = Axis.around("gain in η", numbers.gains)
        return Panel("The trust region", x, y, grid=False), Panel("Along the line", share, gain)

    def draw(self, left: Axes, right: Axes, numbers: LineSearchNumbers) -> None:
        problem, search, colour = gallery.twin(), numbers.search, k_colour(SETTINGS.K)
        theta = search.step.truth.theta
        draw_landscape(left, problem, landscape(problem, SETTINGS.damping), arrows=False)
        left.plot(*numbers.path, ".-", color=MUTED, linewidth=0.8, markersize=5, label="path so far")
        rim = theta + ellipse(numbers.fisher + SETTINGS.damping * np.eye(2), self.delta)
        left.plot(*rim, color=colour, linewidth=2, label="ellipse of F̂ + εI")
        dashes: Look = {"colors": "black", "linestyles": [EXACT["linestyle"]], "linewidths": 1.4}
        left.contour(*numbers.mesh, numbers.divergence, [self.delta], **dashes)
        key(left, "true KL = δ", **EXACT)
        left.plot(*np.hstack([trial.theta for trial in search.line]), color=INK, linewidth=1.2)
        if numbers.yours is not None:
            left.plot(*numbers.yours, ms=12, mew=1.8, zorder=7, label="your full step", **YOURS_HOLLOW)

        too_far = [bool(trial.kl[0] > self.delta) for trial in search.line]
        shade: Look = {"color": "0.88", "linewidth": 0, "transform": right.get_xaxis_transform()}
        right.fill_between(SHARES, 0, 1, where=too_far, label="estimated KL > δ", **shade)
        right.axhline(0, color=MUTED, linewidth=0.8)
        right.plot(SHARES, search.surrogate, color=colour, linewidth=2, label="surrogate L")
        right.plot(SHARES, search.true_gain, label="true gain", **EXACT)
        for j, trial in enumerate(search.tried):
            mark = TAKEN if trial.passes[0] else REFUSED
            left.plot(*trial.theta, zorder=6, **mark)
            right.plot(2.0**-j, 0, zorder=6, **mark)
        key(right, "refused", **REFUSED)
        key(right, "taken", **TAKEN)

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
        theta1, theta2 = np.hstack([trial.theta for trial in search.line])
        return tabulate(
            share=SHARES,
            theta1=theta1,
            theta2=theta2,
            estimated_kl=[trial.kl[0] for trial in search.line],
            surrogate=search.surrogate,
            true_gain=search.true_gain,
        )
