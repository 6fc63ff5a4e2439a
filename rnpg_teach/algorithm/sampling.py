"""Draw state-action pairs from the occupancy d. A batch is its counts[s, a, r].

Draws are made by inverse CDF, so that runs with the same seed and different K see the same luck.
"""

from itertools import pairwise

import numpy as np
from numpy.random import Generator

from ..model.checks import Array

TRIANGLE = np.tri(50)  # a product with it is a running sum, and the quickest one for fewer pairs than this


def draw_counts(occupancy: Array, B: int, replications: int, rng: Generator, rivals: int = 1) -> Array:
    """How often each pair turns up in B draws from occupancy[s, a, r]; r may have length 1."""
    d = occupancy.reshape(-1, occupancy.shape[-1])
    pairs = len(d)
    if max(255, 4 * pairs) < B:  # the cost no longer grows with B
        counts = rng.multinomial(B, (d / d.sum(0)).T, size=replications).T.astype(float, order="C")
    else:
        cdf = _running_sum_by_state(occupancy)
        luck = rng.random((B, replications // rivals))
        uniforms = (np.tile(luck, rivals) if rivals > 1 else luck) * cdf[-1]
        counts = (_count_by_comparing if pairs <= 100 and B <= 255 else _count_by_bisecting)(cdf, uniforms)
    return counts.reshape(*occupancy.shape[:2], replications)


def running_sum(rows: Array) -> Array:
    """np.cumsum along the first axis, which is slow when the rows are long."""
    if rows[0].size < 200:
        return rows.cumsum(0)
    total = rows.copy()
    for before, row in pairwise(total):
        row += before
    return total


def _running_sum_by_state(occupancy: Array) -> Array:
    """The CDF [pair, r]. Summing within states and then across them takes fewer passes than pair by pair."""
    if (pairs := occupancy[..., 0].size) < len(TRIANGLE):
        return TRIANGLE[:pairs, :pairs] @ occupancy.reshape(pairs, -1)
    total = occupancy.copy()
    for a in range(1, total.shape[1]):
        total[:, a] += total[:, a - 1]
    total[1:] += running_sum(total[:, -1])[:-1, None]
    return total.reshape(-1, total.shape[-1])


def bisect(cdf: Array, columns: Array, uniforms: Array) -> Array:
    """For each uniform, the first k with cdf[k, column] above it. The CDF has at least two rows."""
    remaining, width = cdf.shape
    flat, place = cdf.ravel(), columns
    while remaining > 1:
        half = remaining // 2
        place = place + (flat[(half - 1) * width :].take(place) <= uniforms) * (half * width)
        remaining -= half
    return place // width


def tally(pair: Array, pairs: int) -> Array:
    """counts[pair, r] of the draws pair[draw, r]."""
    replications = pair.shape[-1]
    cell = pair * replications + np.arange(replications)
    return np.bincount(cell.ravel(), minlength=pairs * replications).reshape(pairs, -1).astype(float)


def _count_by_comparing(cdf: Array, uniforms: Array) -> Array:
    below = np.add.reduce((uniforms[:, None] < cdf).view(np.uint8), axis=0, dtype=np.uint8)
    counts = below.astype(float)
    counts[1:] -= below[:-1]
    return counts


def _count_by_bisecting(cdf: Array, uniforms: Array) -> Array:
    return tally(bisect(cdf, np.arange(cdf.shape[1]), uniforms), len(cdf))
