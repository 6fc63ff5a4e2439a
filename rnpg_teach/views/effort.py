"""How much work a picture gets: enough to show its point, and a rough one first when someone is waiting."""

from collections.abc import Callable, Hashable
from typing import TypeVar

from ..algorithm.settings import Settings
from ..analysis.budget import in_a_hurry, refuse_if_hopeless
from ..analysis.cache import remembered
from ..model.problem import Problem

T = TypeVar("T")

HURRIED_SECONDS = 0.04  # for each simulation behind a first, rough picture
USUAL_SECONDS = 0.2  # for each simulation at a view's opening settings


class Effort:
    """Handed to a view as it computes. In a hurry it cuts corners, and notes that it did."""

    def __init__(self, *, hurried: bool = False, extras: bool = True) -> None:
        self.hurried, self._extras, self.complete = hurried, extras, True

    def allow(self, wanted: int, rough: int) -> int:
        """`wanted`, or no more than `rough` for a rough picture."""
        if self.hurried and rough < wanted:
            self.complete = False
            return rough
        return wanted

    def replications(self, problem: Problem, settings: Settings, steps: int, wanted: int) -> int:
        """How many replications of `steps` steps to run now."""
        refuse_if_hopeless(problem, settings, steps, wanted)
        return self.allow(wanted, in_a_hurry(problem, settings, steps, HURRIED_SECONDS))

    def extra(self, function: Callable[..., T], *arguments: Hashable) -> T | None:
        """A part that the picture is true without: None in a hurry, unless it is already known."""
        if not self._extras:
            return None
        if self.hurried and not remembered.has(function, *arguments):
            self.complete = False
            return None
        return remembered(function, *arguments)
