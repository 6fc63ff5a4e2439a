"""How much work a picture gets: enough to show its point, and a rough one first when someone is waiting.

Costs are estimated from sizes, never timed, so that the same settings give the same numbers everywhere.
"""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from threading import Lock
from typing import Any, Generic, TypeVar

from ..algorithm.settings import Settings
from ..model.problem import Problem

T = TypeVar("T")

HURRIED_SECONDS = 0.04  # for each simulation behind a first, rough picture
USUAL_SECONDS = 0.2  # for each simulation at a view's opening settings
MAX_SECONDS = 60.0
FEWEST_REPLICATIONS = 8
REMEMBERED = 192  # results; each is a summary of some kilobytes


class Store(Generic[T]):
    """Holds the most recently used values. Unlike `lru_cache`, it can be asked without computing."""

    def __init__(self, capacity: int) -> None:
        self._capacity, self._lock = capacity, Lock()
        self._values: OrderedDict[Hashable, T] = OrderedDict()

    def get(self, key: Hashable) -> T | None:
        with self._lock:
            if key in self._values:
                self._values.move_to_end(key)
            return self._values.get(key)

    def put(self, key: Hashable, value: T) -> T:
        with self._lock:
            self._values[key] = value
            if len(self._values) > self._capacity:
                self._values.popitem(last=False)
            return value

    def clear(self) -> None:
        with self._lock:
            self._values.clear()


_results: Store[Any] = Store(REMEMBERED)


def remembered(function: Callable[..., T], *arguments: Hashable) -> T:
    """function(*arguments), kept for next time."""
    known: T | None = _results.get((function, arguments))
    return _results.put((function, arguments), function(*arguments)) if known is None else known


def forget() -> None:
    """Drop every result, and with them the problems that they keep alive."""
    _results.clear()


class Effort:
    """Handed to a view as it computes. In a hurry it cuts corners, and notes that it did."""

    def __init__(self, *, hurried: bool = False) -> None:
        self.hurried, self.complete = hurried, True

    def allow(self, wanted: int, in_a_hurry: int) -> int:
        """`wanted`, or no more than `in_a_hurry` for a rough picture."""
        if self.hurried and in_a_hurry < wanted:
            self.complete = False
            return in_a_hurry
        return wanted

    def replications(self, problem: Problem, settings: Settings, steps: int, wanted: int) -> int:
        """How many replications of `steps` steps to run now."""
        refuse_if_hopeless(problem, settings, steps, wanted)
        return self.allow(wanted, affordable(problem, settings, steps, HURRIED_SECONDS))

    def extra(self, function: Callable[..., T], *arguments: Hashable) -> T | None:
        """A part that the picture is true without: None in a hurry, unless it is already known."""
        if self.hurried and _results.get((function, arguments)) is None:
            self.complete = False
            return None
        return remembered(function, *arguments)


def refuse_if_hopeless(
    problem: Problem, settings: Settings, steps: int, replications: int, *, frozen: bool = False
) -> None:
    """Only what the reader can make cheaper is refused."""
    seconds = steps * step_seconds(problem, settings, replications, frozen=frozen)
    if seconds > MAX_SECONDS and (replications > FEWEST_REPLICATIONS or settings.walking):
        raise ValueError(
            f"{replications:,} replications would take about {seconds:,.0f} s for each curve, past the limit "
            f"of {MAX_SECONDS:.0f} s. Use fewer replications or a smaller B."
        )


def step_seconds(problem: Problem, settings: Settings, replications: int, *, frozen: bool = False) -> float:
    """Roughly what one step of these replications costs on a laptop. The constants are in seconds.

    On a `frozen` path they all have one policy, which is solved once.
    """
    mdp = problem.mdp
    per_pair = 5e-8 if problem.features is None else 3e-8 * (1 + problem.size**2 / 100)
    states = len(mdp.states)
    solve = states**3 * 3e-11 if problem.bellman.floats_per_policy == states and not frozen else 0.0
    walk = ((settings.sampler == "walk") + 2 * (settings.advantage == "rollout")) / (1 - mdp.gamma)
    per_pair *= 1 + (settings.trust_region is not None) + (settings.clip is not None)
    # A batch costs more than its pairs once it has more draws, until whole counts are drawn at once.
    draws = settings.B * walk + max(min(settings.B, 8 * mdp.R.size) - mdp.R.size, 0)
    return 1e-4 * (1 + walk) + replications * (mdp.R.size * per_pair + solve + 3e-8 * draws)


def affordable(
    problem: Problem, settings: Settings, steps: int, seconds: float, *, frozen: bool = False
) -> int:
    """The most replications, a power of two, that fit in about this long."""
    replications = FEWEST_REPLICATIONS
    while max(steps, 1) * step_seconds(problem, settings, 2 * replications, frozen=frozen) <= seconds:
        replications *= 2
    return replications


def affordable_steps(problem: Problem, settings: Settings, wanted: int, seconds: float = 3.0) -> int:
    """`wanted`, halved until the fewest replications take about this long at most."""
    while wanted > 8 and wanted * step_seconds(problem, settings, FEWEST_REPLICATIONS) > seconds:
        wanted //= 2
    return wanted
