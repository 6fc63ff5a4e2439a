"""The last K batches, each reweighted to stand in for a batch from today's policy.

With ω = d_n / d_m, the weight that the window gives a pair is

    Σ_m counts_m · d_n / d_m  =  d_n · Σ_m counts_m / d_m,

and the sum on the right does not involve today. So a step costs the same whatever K is.

Axes: m is a batch, oldest first; s is a state, a an action, r a replication.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Protocol

import numpy as np

from ..model.checks import Array

TINY = 1e-290  # where d underflows nothing was drawn, and 0 / TINY is 0
WHOLE_RUN = 10**9  # the K of a window that nothing will leave


@dataclass(slots=True, eq=False)
class Batch:
    """B draws from one policy. A whole window, once it is reweighted, is a batch from today's."""

    d: Array  # [s, a, r]: the policy's occupancy; r has length 1 if all replications share it
    pi: Array
    share: Array  # [s, a, r] of the draws, which estimates d
    rollouts: Array | None = None  # share · Â, where Â is the mean advantage that those draws measured
    favourable: Array | None = None  # the part of `rollouts` that came from draws with a positive Â
    transitions: Array | None = None  # [k, s, a, r]: the share that went on to the pair's kth successor

    def reweighted(self, mean: Callable[[str], Array]) -> "Batch":
        """Today's batch, with what it measured replaced by the window's `mean` of each such field."""
        if self.rollouts is None:
            return Batch(self.d, self.pi, mean("share"))
        return Batch(self.d, self.pi, mean("share"), mean("rollouts"), mean("favourable"))


class Window:
    """What a function of weights is given: `d`, `pi` and `counts`, each [m, s, a, r], with today's last."""

    def __init__(self, batches: Sequence[Batch], B: int) -> None:
        self.batches, self._B = batches, B
        self.shape = len(batches), *batches[-1].share.shape
        self._stacks: dict[str, Array] = {}

    @property
    def d(self) -> Array:
        return self.stacked("d")

    @property
    def pi(self) -> Array:
        return self.stacked("pi")

    @cached_property
    def counts(self) -> Array:
        return np.rint(self.stacked("share") * self._B)

    def stacked(self, field: str) -> Array:
        if field not in self._stacks:
            self._stacks[field] = stack = np.empty(self.shape)
            for m, batch in enumerate(self.batches):
                stack[m] = getattr(batch, field)
        return self._stacks[field]

    def pooled(self, omega: Array) -> Batch:
        """The mean of ω · batch."""
        return self.batches[-1].reweighted(lambda field: (omega * self.stacked(field)).mean(0))


class Pool(Protocol):
    def push(self, batch: Batch) -> Batch:
        """Add today's batch, drop the oldest if there are more than K, and return the mean of ω · batch."""


class SlidingPool:
    """For ω = density_n / density_m, at a cost that does not grow with K."""

    def __init__(self, K: int, density: Callable[[Batch], Array]) -> None:
        self._density, self._means = density, sliding_means(K)

    def push(self, batch: Batch) -> Batch:
        today = self._density(batch)
        divisor = np.maximum(today, TINY)
        return batch.reweighted(
            lambda field: today * self._means[field].push(getattr(batch, field) / divisor)
        )


class CappedPool:
    """For the same ω with a cap. Whether that binds depends on today, so every batch is visited again."""

    def __init__(self, K: int, density: Callable[[Batch], Array], cap: float) -> None:
        self._density, self._cap = density, cap
        self._kept: deque[tuple[Batch, Array]] = deque(maxlen=K)

    def push(self, batch: Batch) -> Batch:
        today = self._density(batch)
        self._kept.append((batch, np.maximum(today, TINY)))

        def mean(field: str) -> Array:
            terms = (getattr(old, field) * np.minimum(today / then, self._cap) for old, then in self._kept)
            return sum(terms, np.zeros(())) / len(self._kept)

        return batch.reweighted(mean)


def sliding_means(K: int) -> dict[str, "SlidingMean"]:
    """One for each field of a batch that is asked for."""
    return defaultdict(partial(SlidingMean, K))


class SlidingMean:
    """The mean of the last K arrays pushed, at a constant cost for each.

    It never subtracts, since a huge entry leaving a running total would take the small ones with it.
    Instead, whenever K new entries have come, they are replaced by their sums from the newest backwards.
    """

    def __init__(self, K: int) -> None:
        self.K, self._count = K, 0
        self._recent: list[Array] = []
        self._recent_total: Array | float = 0.0
        self._older_totals: list[Array] = []  # entry k sums the newest k + 1 of the older arrays

    def push(self, value: Array) -> Array:
        """Add `value`, drop the oldest if there are more than K, and return the mean."""
        if self.K == 1:
            return value
        if len(self._recent) == self.K:
            while self._recent:
                entry = self._recent.pop()
                self._older_totals.append(entry + self._older_totals[-1] if self._older_totals else entry)
            self._recent_total = 0.0
        if self._older_totals:
            self._older_totals.pop()
        if self.K != WHOLE_RUN:
            self._recent.append(value)
        self._count = min(self._count + 1, self.K)
        total = self._recent_total = self._recent_total + value
        if self._older_totals:
            total = total + self._older_totals[-1]
        return total * (1 / self._count)
