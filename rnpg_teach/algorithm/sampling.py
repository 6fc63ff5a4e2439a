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
    if most_drawn_singly(pairs) < B:
        counts = rng.multinomial(B, (d / d.sum(0)).T, size=replications).T.astype(float, order="C")
    else:
        cdf = _running_sum_by_state(occupancy)
        luck = rng.random((B, replications // rivals))
        uniforms = (np.tile(luck, rivals) if rivals > 1 else luck) * cdf[-1]
        counts = (_count_by_comparing if pairs <= 100 and B <= 255 else _count_by_bisecting)(cdf, uniforms)
    return counts.reshape(*occupancy.shape[:2], replications)


def most_drawn_singly(pairs: int) -> int:
    """Past this B, whole counts are drawn at once, and the cost no longer grows."""
    return max(255, 4 * pairs)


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


def bisect(flat_cdf: Array, first: Array, count: int, stride: int, uniforms: Array) -> Array:
    """For each uniform, the first place whose CDF is above it, of `count` that are `stride` apart."""
    place = first
    while count > 1:
        step = count // 2 * stride
        passed = flat_cdf[step - stride :].take(place) <= uniforms
        place = place + (passed if step == 1 else passed * step)
        count -= count // 2
    return place


def tally(pair: Array, pairs: int) -> Array:
    """counts[pair, r] of the draws pair[draw, r]."""
    replications = pair.shape[-1]
    cell = pair * replications + np.arange(replications)
    return np.bincount(cell.ravel(), minlength=pairs * replications).reshape(pairs, -1).astype(float)


def _count_by_comparing(cdf: Array, uniforms: Array) -> Array:
    # NumPy compares long rows faster than it broadcasts short ones, while the copies fit in the cache.
    spread = uniforms[:, None].repeat(len(cdf), 1) if uniforms.size * len(cdf) < 1e5 else uniforms[:, None]
    below = np.add.reduce((spread < cdf).view(np.uint8), axis=0, dtype=np.uint8)
    counts = below.astype(float)
    counts[1:] -= below[:-1]
    return counts


def _count_by_bisecting(cdf: Array, uniforms: Array) -> Array:
    pairs, policies = cdf.shape
    return tally(bisect(cdf.ravel(), np.arange(policies), pairs, policies, uniforms) // policies, pairs)
