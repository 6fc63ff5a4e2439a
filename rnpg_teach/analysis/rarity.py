"""Whether a simulation drew enough of the pairs that matter for its standard errors to be trusted.

A standard error comes from the draws that were made, so it knows nothing of a pair that never turned up.
The exact d does. A variance is a mean of x = ‖G‖², and so, nearly, is the bias. The mean of N draws is close
to normal once N is large beside the square of x's skewness. So we count the *telling draws*,

    N · E[x²]³ / E[x³]²

which is N when all draws weigh alike, and Np when a pair of probability p outweighs the rest.

Axes: s is a state, a an action, r a replication.
"""

from math import comb

import numpy as np

from ..algorithm.settings import Settings
from ..model.checks import Array
from ..model.exact import Truth

ENOUGH = 10  # telling draws; with this many, a mean is two errors short about one time in fifteen


def telling(moments: Array) -> Array:
    """The telling draws among some whose E[x²] and E[x³] add up to moments[0] and moments[1].

    Where G is always 0 there is nothing to miss, and any number of draws is enough.
    """
    squares, cubes = moments
    with np.errstate(all="ignore"):
        return np.where(cubes == 0, np.inf, np.nan_to_num((squares / cubes) ** 2 * squares))


def draw_moments(today: Truth, drawn_at: Truth, omega: Array | float, settings: Settings) -> Array:
    """[E[x²] or E[x³], r], where x = ‖ωG‖² of one draw. The factor 1/(1 − γ) cancels, and is left out."""
    judged_at = today if settings.advantage == "exact" else drawn_at
    with np.errstate(all="ignore"):  # sizes that overflow are past simulating, and `telling` gives them 0
        score = omega**2 * today.policy.squared_scores()
        powers = [advantage_power(judged_at, settings, 2 * k) * score**k for k in (2, 3)]
        return (drawn_at.occupancy * powers).sum((1, 2))


def advantage_power(truth: Truth, settings: Settings, k: int) -> Array:
    """[s, a, r]: the mean of a draw's advantage to the even power k."""
    of_mean = (truth.advantage**2) ** (k // 2)
    if settings.advantage == "exact":
        return of_mean
    from_pair, from_state = _return_moments(truth, k)
    terms = [comb(k, j) * (-1) ** j * from_pair[k - j] * from_state[j][:, None] for j in range(k + 1)]
    return np.maximum(np.sum(terms, axis=0), of_mean)  # rounding must not leave a variance below 0


def _return_moments(truth: Truth, highest: int) -> tuple[list[Array], list[Array]]:
    """Entry k of each list is the mean kth power of a coin-stopped return: from (s, a), and from s.

    A return is R, and with probability γ another return after it. Expanding the power of that sum gives a
    Bellman equation, whose reward comes from the lower powers.
    """
    R, bellman = truth.problem.mdp.R[..., None], truth.problem.bellman
    from_pair, from_state = [np.ones_like(truth.Q), truth.Q], [np.ones_like(truth.V), truth.V]
    for k in range(2, highest + 1):
        reward = R**k + sum(comb(k, j) * R ** (k - j) * bellman.ahead(from_state[j]) for j in range(1, k))
        from_state.append(bellman.solve(truth.pi, (truth.pi * reward).sum(1))[0])
        from_pair.append(reward + bellman.ahead(from_state[k]))
    return from_pair, from_state
