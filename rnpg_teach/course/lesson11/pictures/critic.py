"""What a critic learns from one window drawn at θ0, and the bias that it gives ĝ over many windows."""

from dataclasses import dataclass, replace

import numpy as np
from matplotlib.axes import Axes

from rnpg_teach import formulas
from rnpg_teach.algorithm.settings import Settings
from rnpg_teach.analysis.bias import bias
from rnpg_teach.analysis.cache import remembered
from rnpg_teach.course.answer import Answer, AnswerView, WithAnswer
from rnpg_teach.course.stage import OnAnyProblem, pairs_of
from rnpg_teach.model import checks
from rnpg_teach.model.checks import Array
from rnpg_teach.model.exact import exact
from rnpg_teach.model.numerals import number, with_error
from rnpg_teach.model.problem import Problem
from rnpg_teach.views.controls import MAX_K
from rnpg_teach.views.effort import Effort
from rnpg_teach.views.panel import Axis, Panel, window_axis
from rnpg_teach.views.style import EXACT, GUIDE, NOTE, YOURS_HOLLOW, k_colour, key, mark_k, points
from rnpg_teach.views.view import Row

WINDOWS = (1, 2, 3, 5, 10, 20, 30, MAX_K)
SETTINGS, REPLICATIONS = Settings(K=1, B=8, advantage="critic"), 8192


@dataclass(frozen=True)
class CriticNumbers(WithAnswer):
    visits: Array  # [s, a], in the one window
    model: tuple[Array, Array, Array, float]  # its empirical P and R, with π and γ
    learnt: Array  # Â[s, a]
    true: Array
    gradient_length: float
    bias: dict[int, tuple[float, float]]  # by K: its length and that length's error


def bias_length(problem: Problem, draws: int, replications: int, seed: int) -> tuple[float, float]:
    """While θ rests, a window of batches is the same as one batch of all their draws."""
    settings = replace(SETTINGS, B=draws)
    length = bias(problem, settings, steps=1, replications=replications, seed=seed).gradient_norm
    return float(length.value[0]), float(length.error[0])


@dataclass(frozen=True)
class CriticView(OnAnyProblem, AnswerView[CriticNumbers]):
    K: int = 1
    seed: int = 0

    exercise = "critic_advantage"

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.whole("K", self.K, 1, MAX_K)
        checks.whole("seed", self.seed, 0)

    @property
    def B(self) -> int:
        return self.fitted(SETTINGS).B

    def compute(self, effort: Effort) -> CriticNumbers:
        mdp, here, rng = self.problem.mdp, exact(self.problem), np.random.default_rng(self.seed)
        chances = (here.occupancy[..., None] * mdp.P).ravel()
        # A longer window holds the shorter one's transitions, and more.
        drawn = rng.choice(chances.size, self.K * self.B, p=chances / chances.sum())
        N = np.bincount(drawn, minlength=chances.size).reshape(mdp.P.shape)
        P, R = formulas.empirical_mdp(N, mdp.R)
        learnt = formulas.advantage(P, R, formulas.values(P, R, here.pi, mdp.gamma), mdp.gamma)
        runs = effort.allow(self.runs(self.fitted(SETTINGS), MAX_K, REPLICATIONS), 512)
        by_window = {
            K: remembered(bias_length, self.problem, K * self.B, runs, self.seed)
            for K in sorted({*WINDOWS, self.K})
        }
        length = float(np.linalg.norm(here.gradient))
        return CriticNumbers(N.sum(2), (P, R, here.pi, mdp.gamma), learnt, here.advantage, length, by_window)

    def ask(self, yours: Answer, numbers: CriticNumbers) -> Array:
        return yours(*numbers.model, shape=numbers.true.shape)

    def panels(self, numbers: CriticNumbers) -> tuple[Panel, Panel]:
        pairs = pairs_of(self.problem)
        advantage = Axis.around("advantage", numbers.true.ravel()[pairs.shown], margin=0.35)
        length = Axis("length of the bias of ĝ", 0, 1.1 * numbers.gradient_length or 1.0)
        return (
            Panel("One window's critic, under each pair's count", pairs.axis, advantage),
            Panel("The bias, over many windows", window_axis(), length),
        )

    def draw(self, left: Axes, right: Axes, numbers: CriticNumbers) -> None:
        shown, colour = pairs_of(self.problem).shown, k_colour(self.K)
        true, learnt, visits = (
            each.ravel()[shown] for each in (numbers.true, numbers.learnt, numbers.visits)
        )
        places, seen = np.arange(len(shown)), visits > 0
        for place in range(len(shown)):
            left.plot([place - 0.4, place + 0.4], [true[place]] * 2, **EXACT)
            left.text(
                place,
                0.99,
                str(visits[place]),
                ha="center",
                va="top",
                transform=left.get_xaxis_transform(),
                **NOTE,
            )
        key(left, "true A", **EXACT)
        left.plot(places[seen], learnt[seen], "o", color=colour, zorder=5, label="Â, pair seen")
        left.plot(places[~seen], learnt[~seen], "x", color=colour, zorder=5, label="Â, pair unseen")
        if numbers.yours is not None:
            left.plot(places, numbers.yours.ravel()[shown], markersize=10, label="yours", **YOURS_HOLLOW)

        lengths, errors = np.transpose(list(numbers.bias.values()))
        points(right, list(numbers.bias), lengths, errors, color=[k_colour(K) for K in numbers.bias], least=0)
        right.axhline(numbers.gradient_length, label="length of ∇η", **EXACT)
        right.axhline(numbers.gradient_length / 10, label="a tenth of that", **GUIDE)
        mark_k(right, self.K)

    def describe(self, numbers: CriticNumbers) -> str:
        available = self.problem.mdp.available
        return (
            f"This window of {self.K * self.B:,} draws has seen {np.count_nonzero(numbers.visits)} of the "
            f"{available.sum()} pairs. Over many such windows the bias has length "
            f"{with_error(*numbers.bias[self.K])}, where ∇η has length {number(numbers.gradient_length)}."
        )

    def rows(self, numbers: CriticNumbers) -> list[Row]:
        return [
            {"K": K, "draws": K * self.B, "bias": length, "standard_error": error}
            for K, (length, error) in numbers.bias.items()
        ]
