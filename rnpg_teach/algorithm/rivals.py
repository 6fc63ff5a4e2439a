"""Several settings as one batch. They differ only in α, ε or δ, so each can have its own replications.

Axes: n is an iteration. Along r, the first rival's replications come first, and then the next one's.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..model.checks import Array
from .settings import Settings
from .trust_region import TrustRegion


def kind_of(settings: Settings) -> Settings:
    """Equal for settings that can share a batch. A reader's update is promised one α, so it runs alone."""
    if callable(settings.update):
        return settings
    return replace(settings, alpha=1.0, damping=1.0, trust_region=settings.trust_region and 1.0)


class Rivals:
    """What the loop reads of a `Settings`, with one value for each r wherever the rivals differ."""

    def __init__(self, rivals: Sequence[Settings], replications: int) -> None:
        first, self._rivals, self._replications = rivals[0], rivals, replications
        self.K, self.B = first.K, first.B
        self.damping = np.repeat([each.damping for each in rivals], replications)
        self.parts = first.parts._replace(sampler=replace(first.parts.sampler, rivals=len(rivals)))
        if first.trust_region:
            deltas = np.repeat([each.trust_region or 0 for each in rivals], replications)
            self.parts = self.parts._replace(update=TrustRegion(deltas))

    def step_sizes(self, steps: int) -> Array:
        """α[n, r]."""
        return np.column_stack([each.step_sizes(steps) for each in self._rivals]).repeat(
            self._replications, 1
        )
