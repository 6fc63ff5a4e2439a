"""Give up on work as soon as its progress shows that it will not be done in time."""

from collections.abc import Callable
from time import monotonic
from typing import TypeVar

from ..algorithm.progress import watching

T = TypeVar("T")

WARM_UP = 0.03  # seconds of a simulation, before its pace is trusted


class _TooSlow(BaseException):
    """It is no failure, so `except Exception` lets it through."""


def within(seconds: float, compute: Callable[[], T]) -> T | None:
    """The result of `compute`, or None. The parts that it had finished by then stay `remembered`."""
    began = reported = monotonic()  # of the simulation in hand
    deadline, share = began + seconds, 0.0

    def watch(done: float) -> None:
        nonlocal began, reported, share
        if done < share:  # another has started
            began = reported
        reported, share = monotonic(), done
        spent = reported - began
        end = began + spent / done if spent > WARM_UP and done > 0 else reported
        if end > deadline and done < 1:
            raise _TooSlow

    try:
        with watching(watch):
            return compute()
    except _TooSlow:
        return None
