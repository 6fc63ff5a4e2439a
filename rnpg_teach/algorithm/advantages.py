"""Where a draw's advantage comes from.

Axes: s is a state, a an action, r a replication.
"""

from dataclasses import replace
from math import comb
from typing import Literal

import numpy as np
from numpy.random import Generator

from ..model.checks import Array
from ..model.exact import Truth
from ..model.mdp import MDP
from ..model.problem import Problem
from .critic import learnt_advantage, take_one_step
from .walking import Walks, successor_table
from .window import Batch, Pool, SlidingMean

AdvantageName = Literal["exact", "rollout", "return", "critic"]


class Advantages:
    """The true A at today's θ, even for the oldest draw. The other kinds differ from this."""

    is_exact = True
    independent = True  # a draw's advantage owes nothing to the other draws, so `moment` is exact
    walks_per_draw = 0
    steps_per_draw = 0  # single steps in the environment

    def observe(self, truth: Truth, batch: Batch, B: int, rng: Generator) -> tuple[Batch, Array | float]:
        """The new batch with whatever must be measured on its day, and the environment steps [r] spent."""
        return batch, 0.0

    def pool(self, weighted: Pool, K: int) -> Pool:
        """The window, with anything that it must keep unweighted."""
        return weighted

    def weighted(self, today: Truth, pooled: Batch) -> Array:
        """[s, a, r]: each pair's share of the window, times its advantage."""
        return pooled.share * today.advantage

    def unbiased(self, today: Truth, batch: Batch) -> Array:
        """The same for one new batch, in a form whose ĝ has mean ∇η."""
        return batch.share * today.advantage

    def moment(self, today: Truth, drawn_at: Truth, k: int) -> Array:
        """[s, a, r]: the mean kth power of a draw's advantage, where k is 1 or even."""
        return _power(today.advantage, k)

    def floats_per_batch(self, mdp: MDP) -> int:
        """What the window keeps for it, in one replication."""
        return 0

    def solve_cost(self, problem: Problem) -> tuple[float, int]:
        """The seconds and the floats of working memory for any system that a replication solves itself."""
        return 0.0, 0


class Rollouts(Advantages):
    """A coin-stopped return from (s, a), measured once and kept as the draw ages.

    With a `baseline`, a second return from s is subtracted. Without one this is REINFORCE.
    """

    is_exact = False

    def __init__(self, *, baseline: bool) -> None:
        self.baseline, self.walks_per_draw = baseline, 1 + baseline

    def observe(self, truth: Truth, batch: Batch, B: int, rng: Generator) -> tuple[Batch, Array | float]:
        walks = Walks(truth.problem.mdp, truth.pi, rng)
        totals, positive, walked = walks.advantages(batch.share * B, baseline=self.baseline)
        return replace(batch, rollouts=totals / B, favourable=positive / B), walked

    def weighted(self, today: Truth, pooled: Batch) -> Array:
        assert pooled.rollouts is not None
        return pooled.rollouts

    def unbiased(self, today: Truth, batch: Batch) -> Array:
        return self.weighted(today, batch)

    def moment(self, today: Truth, drawn_at: Truth, k: int) -> Array:
        of_mean = _power(drawn_at.advantage if self.baseline else drawn_at.Q, k)
        if k == 1:
            return of_mean
        from_pair, from_state = _return_moments(drawn_at, k)
        powers = range(k + 1) if self.baseline else [0]  # of the baseline
        terms = [comb(k, j) * (-1) ** j * from_pair[k - j] * from_state[j][:, None] for j in powers]
        return np.maximum(np.sum(terms, axis=0), of_mean)  # rounding must not leave a variance below 0

    def floats_per_batch(self, mdp: MDP) -> int:
        return 2 * mdp.R.size


class Critic(Advantages):
    """Each draw takes one step more, and A is solved on the MDP that the window's steps describe."""

    is_exact = independent = False
    steps_per_draw = 1

    def observe(self, truth: Truth, batch: Batch, B: int, rng: Generator) -> tuple[Batch, Array | float]:
        return replace(batch, transitions=take_one_step(truth.problem.mdp, batch.share, B, rng)), float(B)

    def pool(self, weighted: Pool, K: int) -> Pool:
        return _WithTransitions(weighted, K)

    def weighted(self, today: Truth, pooled: Batch) -> Array:
        assert pooled.transitions is not None
        return pooled.share * learnt_advantage(today.problem, pooled.transitions, today.pi)

    def floats_per_batch(self, mdp: MDP) -> int:
        return successor_table(mdp)[0].size

    def solve_cost(self, problem: Problem) -> tuple[float, int]:
        band, S, links = problem.bellman.band, len(problem.mdp.states), self.floats_per_batch(problem.mdp)
        seconds, floats = (band.seconds, band.floats) if band else (3e-11 * S**3 + 2e-8 * S**2, S**2)
        return seconds + 5e-8 * links, floats + 4 * links


class _WithTransitions:
    """Where a pair leads does not depend on the policy, so transitions need no weights."""

    def __init__(self, weighted: Pool, K: int) -> None:
        self._weighted, self._transitions = weighted, SlidingMean(K)

    def push(self, batch: Batch) -> Batch:
        assert batch.transitions is not None
        return replace(self._weighted.push(batch), transitions=self._transitions.push(batch.transitions))


ADVANTAGES: dict[AdvantageName, Advantages] = {
    "exact": Advantages(),
    "rollout": Rollouts(baseline=True),
    "return": Rollouts(baseline=False),
    "critic": Critic(),
}


def _power(advantage: Array, k: int) -> Array:
    return advantage if k == 1 else (advantage**2) ** (k // 2)  # a negative base is slow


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
