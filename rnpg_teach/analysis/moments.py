"""Means and standard errors over replications that arrive a block at a time."""

import numpy as np

from ..model.checks import Array


class Moments:
    """One mean for each slot. Blocks merge by the formula of Chan, Golub and LeVeque (1979)."""

    def __init__(self, slots: int, shape: tuple[int, ...]) -> None:
        self.mean = np.zeros((slots, *shape))
        self._squares = np.zeros((slots, *shape))
        self._count = np.zeros((slots, *(1 for _ in shape)))

    def add(self, slot: int, samples: Array) -> None:
        """Take in samples[..., r]."""
        new, old = samples.shape[-1], self._count[slot].item()
        mean = samples.sum(-1) / new
        centred, shift = samples - mean[..., None], mean - self.mean[slot]
        self._squares[slot] += np.vecdot(centred, centred) + shift**2 * (old * new / (old + new))
        self.mean[slot] += shift * (new / (old + new))
        self._count[slot] += new

    @property
    def standard_error(self) -> Array:
        return np.sqrt(self._squares / np.maximum(self._count * (self._count - 1), 1))
