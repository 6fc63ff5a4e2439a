"""The step size at which a method ends highest, among those that the reader's slider offers."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ..algorithm.run import standard_error
from ..algorithm.settings import Settings
from ..model.checks import Array
from ..model.problem import Problem
from .budget import affordable, is_large, thinned
from .ladder import ladder, nearest
from .race import final_returns, start_and_best
from .scales import reward_range, step_sizes_for, time_scale

TRUST_REGIONS = ladder(1e-5, 1)
DECADE = 4  # stops of a slider
# What a method can lose when its best α falls between two stops, as a share of the climb to the best policy.
COARSE_TUNING = 0.02


def step_length(settings: Settings) -> tuple[str, float]:
    """The symbol and the value of what sets the length of a step."""
    return ("δ", settings.trust_region) if settings.trust_region else ("α", settings.alpha)


def lengths(problem: Problem, settings: Settings) -> Sequence[float]:
    """Every α, or δ, that may be tried."""
    return TRUST_REGIONS if settings.trust_region else step_sizes_for(problem)


def with_length(settings: Settings, length: float) -> Settings:
    if settings.trust_region:
        return replace(settings, trust_region=length, alpha=1.0)
    return replace(settings, alpha=length)


def tune(problem: Problem, settings: Settings, steps: int, replications: int, seed: int) -> Settings:
    """`settings` with the α, or δ, that has the highest mean η after `steps` steps.

    A few replications rank the stops. Any that they cannot rule out then meet the best in a run-off.
    """
    stops, ends = lengths(problem, settings), dict[int, Array]()
    few = thinned(
        replications, 1 / 8, 4 if is_large(problem) else affordable(problem, settings, steps, 0.012)
    )

    def race(places: Sequence[int], replications: int, seed: int) -> Array:
        rivals = [with_length(settings.direct, stops[place]) for place in places]
        return final_returns(problem, rivals, steps, replications, seed)

    def heights(places: Sequence[int]) -> Array:
        ends.update(zip(places, race(places, few, seed), strict=True))
        return np.array([ends[place].mean() for place in places])

    # The α whose steps add up to the problem's time scale.
    guess = time_scale(problem) / with_length(settings, 1).step_sizes(steps).sum()
    start, tie = nearest(stops, 1e-3 if settings.trust_region else guess), 1e-9 * reward_range(problem)
    best = summit(heights, len(stops), start, tie)
    bottom, top = start_and_best(problem)
    if few < replications and (close := _contenders(ends, best, max(COARSE_TUNING * (top - bottom), tie))):
        finalists = [best, *close[:3]]
        again = race(finalists, min(3 * few, replications - few), seed + 1).sum(1)
        best = finalists[np.argmax(again + [ends[place].sum() for place in finalists])]
    return with_length(settings, stops[best])


def _contenders(ends: dict[int, Array], best: int, margin: float) -> list[int]:
    """The places that might yet beat `best` by this margin, from the highest down."""
    leads = {place: each - ends[best] for place, each in ends.items()}
    close = (place for place, lead in leads.items() if lead.mean() + 2 * standard_error(lead) > margin)
    return sorted(close, key=lambda place: -leads[place].mean())


def summit(heights_at: Callable[[Sequence[int]], Array], count: int, start: int, tie: float) -> int:
    """A place in range(count) that is higher than both its neighbours, or else an end of the range.

    It climbs by decades and then by stops, asking for several at once, since they share a batch's fixed cost.
    Of equal heights it takes the first.
    """
    heights: dict[int, float] = {}

    def visit(*places: int) -> bool:
        new = sorted({min(max(place, 0), count - 1) for place in places} - heights.keys())
        heights.update(zip(new, heights_at(new), strict=True))
        return bool(new)

    def best() -> int:
        top = max(heights.values())
        return min(place for place, found in heights.items() if found >= top - tie - 1e-13 * abs(top))

    visit(*range(start - DECADE, start + 4 * DECADE, DECADE))
    while visit(best() - DECADE, best() + DECADE):
        pass
    visit(*range(best() - 2, best() + 3))
    while visit(best() - 1, best() + 1):
        pass
    return best()
