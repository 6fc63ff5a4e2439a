"""How a batch is drawn."""

from dataclasses import dataclass
from typing import Literal

from numpy.random import Generator

from ..model.checks import Array
from ..model.exact import Truth
from .sampling import draw_counts
from .walking import Walks
from .window import Batch

SamplerName = Literal["direct", "walk"]


@dataclass(frozen=True)
class DirectSampler:
    """Straight from the exact d. A draw is charged what the walk that it stands for takes on average."""

    rivals: int = 1  # that share the replications, and each of which is given the same luck

    walks_per_draw = 0

    def draw(self, truth: Truth, B: int, replications: int, rng: Generator) -> tuple[Batch, Array | float]:
        """B draws for each replication r, and the environment steps [r] spent."""
        share = draw_counts(truth.occupancy, B, replications, rng, self.rivals) * (1 / B)
        return Batch(truth.occupancy, truth.pi, share), B / (1 - truth.problem.mdp.gamma)


@dataclass(frozen=True)
class WalkingSampler:
    """Each draw is where a coin stops a walk."""

    rivals: int = 1  # walks differ in length, so they cannot share their luck

    walks_per_draw = 1

    def draw(self, truth: Truth, B: int, replications: int, rng: Generator) -> tuple[Batch, Array | float]:
        counts, walked = Walks(truth.problem.mdp, truth.pi, rng).batch(B, replications)
        return Batch(truth.occupancy, truth.pi, counts / B), walked


Sampler = DirectSampler | WalkingSampler

SAMPLERS: dict[SamplerName, Sampler] = {"direct": DirectSampler(), "walk": WalkingSampler()}
