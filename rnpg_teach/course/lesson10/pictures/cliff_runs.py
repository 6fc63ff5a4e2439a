"""Sampled and exact NPG on CliffWalking, from its own start or from anywhere."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import ClassVar

import numpy as np
from matplotlib.axes import Axes

from rnpg_teach.algorithm.settings import Settings
from rnpg_teach.analysis.cache import remembered
from rnpg_teach.analysis.learning_curves import Curve, ceilings, learn, noiseless
from rnpg_teach.model import checks
from rnpg_teach.model.checks import Array
from rnpg_teach.model.numerals import number, with_error
from rnpg_teach.model.problem import Problem
from rnpg_teach.views.controls import Choice, Control, Slider
from rnpg_teach.views.diagram import draw_mdp
from rnpg_teach.views.effort import Effort
from rnpg_teach.views.panel import Axis, Panel
from rnpg_teach.views.style import EXACT, GUIDE, band, k_colour
from rnpg_teach.views.view import Row, View, tabulate

from ..cliff import cliff_walking

STEPS, REPLICATIONS = 60, 128
STARTS = {"start": "at the start", "anywhere": "anywhere"}


@dataclass(frozen=True)
class CliffNumbers:
    sampled: Curve
    exact: Array  # η[n]
    best: float


@cache
def training_problem(starts: str) -> Problem:
    return cliff_walking().starting_anywhere() if starts == "anywhere" else cliff_walking()


@dataclass(frozen=True)
class CliffView(View[CliffNumbers]):
    """Wherever its episodes begin, a policy is judged from the true start."""

    starts: str = "start"
    B: int = 32
    trust_region: float = 0.1
    seed: int = 0

    controls: ClassVar[Mapping[str, Control]] = {
        "starts": Choice("Episodes begin", STARTS),
        "B": Slider("Batch size B", (32, 128, 512, 2048, 8192)),
        "trust_region": Slider("Trust region δ", (0.01, 0.03, 0.1, 0.3, 1.0)),
    }

    def __post_init__(self) -> None:
        checks.one_of("starts", self.starts, list(STARTS))

    @property
    def settings(self) -> Settings:
        return Settings(K=1, B=self.B, trust_region=self.trust_region)

    def compute(self, effort: Effort) -> CliffNumbers:
        problem, runs = training_problem(self.starts), effort.allow(REPLICATIONS, 16)
        return CliffNumbers(
            remembered(learn, problem, self.settings, STEPS, runs, self.seed),
            remembered(noiseless, problem, self.settings, STEPS),
            remembered(ceilings, problem).unrestricted,
        )

    def panels(self, numbers: CliffNumbers) -> tuple[Panel, Panel]:
        eta = Axis("return η from the true start", -160, 0)
        return (
            Panel("The return", Axis("iteration n", 0, STEPS), eta),
            Panel("The sampled runs' last policies, averaged"),
        )

    def draw(self, left: Axes, right: Axes, numbers: CliffNumbers) -> None:
        n, sampled = np.arange(STEPS + 1), numbers.sampled
        label = f"sampled, B = {self.B:,}"
        band(left, n, sampled.eta, sampled.error, color=k_colour(1), most=numbers.best, label=label)
        left.plot(n, numbers.exact, label="exact", **EXACT)
        left.axhline(numbers.best, label="the best, η*", **GUIDE)
        draw_mdp(right, cliff_walking().mdp, sampled.pi, sampled.occupancy)

    def describe(self, numbers: CliffNumbers) -> str:
        sampled = numbers.sampled
        eta, error = sampled.eta[-1], sampled.error[-1]
        # When all runs agree, finer digits would depend on a rare run that this sample has missed.
        end = with_error(eta, error) if error > 0.1 else number(eta, 3)
        return (
            f"The sampled runs end at η = {end} and the exact run at {number(numbers.exact[-1], 4)}, against "
            f"a best of {number(numbers.best, 4)}. Of what the sampled runs have left to gain, "
            f"{sampled.unvisited:.0%} lies in states that they almost never draw."
        )

    def rows(self, numbers: CliffNumbers) -> list[Row]:
        return tabulate(
            n=np.arange(STEPS + 1),
            eta=numbers.sampled.eta,
            standard_error=numbers.sampled.error,
            exact=numbers.exact,
            best=numbers.best,
            percent_out_of_reach_at_end=100 * numbers.sampled.unvisited,
        )
