"""How many steps and replications fit in the time that a reader will wait."""

import math

from ..algorithm.cost import step_seconds
from ..algorithm.settings import Settings
from ..algorithm.walking import successor_table
from ..model.problem import Problem

MAX_SECONDS = 60.0
FEWEST_REPLICATIONS = 8


def refuse_if_hopeless(
    problem: Problem, settings: Settings, steps: int, replications: int, *, frozen: bool = False
) -> None:
    """Only what the reader can make cheaper is refused."""
    seconds = steps * step_seconds(problem, settings, replications, frozen=frozen)
    if seconds > MAX_SECONDS and (replications > FEWEST_REPLICATIONS or settings.simulated_walks):
        raise ValueError(
            f"{replications:,} replications would take about {seconds:,.0f} s for each curve, past the limit "
            f"of {MAX_SECONDS:.0f} s. Use fewer replications or a smaller B."
        )


def affordable(
    problem: Problem, settings: Settings, steps: int, seconds: float, *, frozen: bool = False
) -> int:
    """The most replications, a power of two, that fit in about this long."""
    replications = FEWEST_REPLICATIONS
    while max(steps, 1) * step_seconds(problem, settings, 2 * replications, frozen=frozen) <= seconds:
        replications *= 2
    return replications


def in_a_hurry(problem: Problem, settings: Settings, steps: int, seconds: float) -> int:
    """The same for a rough picture, which makes do with three where even the fewest would take long."""
    slow = steps * step_seconds(problem, settings, FEWEST_REPLICATIONS) > 0.5
    return 3 if slow and not settings.simulated_walks else affordable(problem, settings, steps, seconds)


def thinned(replications: int, share: float, fewest: int = FEWEST_REPLICATIONS) -> int:
    """A share of the replications, for a part of a picture that needs less care than its main claim."""
    return min(max(math.ceil(share * replications), fewest), replications)


def is_large(problem: Problem) -> bool:
    """Past the gallery's sizes, where a reader will wait a few times as long."""
    return problem.mdp.R.size > 100


def is_huge(problem: Problem) -> bool:
    """Of Taxi's size, where even a few replications are slow."""
    return problem.mdp.R.size > 1000


def steps_for_many_curves(problem: Problem, settings: Settings, wanted: int, seconds: float) -> int:
    """Every curve must simulate its rollouts, so with those a slow run shrinks, to as little as a quarter."""
    if settings.parts.advantages.walks_per_draw:
        slower = 1.6 if len(successor_table(problem.mdp)[0]) > 1 else 1.0  # where a successor is drawn too
        wanted = max(affordable_steps(problem, settings, wanted, seconds / slower), wanted // 4)
    return affordable_steps(problem, settings, wanted)


def affordable_steps(problem: Problem, settings: Settings, wanted: int, seconds: float = 3.0) -> int:
    """`wanted`, halved until the fewest replications take about this long at most."""
    while wanted > 8 and wanted * step_seconds(problem, settings, FEWEST_REPLICATIONS) > seconds:
        wanted //= 2
    return wanted
