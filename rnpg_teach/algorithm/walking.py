"""Sample as an agent must: walk the environment until a coin with heads 1 − γ stops the walk.

The walk is still going at time t with probability γ^t, so the pair that it stops on is a draw from d.
Walkers move together until few are left. Axes: r is a replication, and pair = s·A + a.
"""

from bisect import bisect_right
from functools import lru_cache

import numpy as np
from numpy.random import Generator

from ..model.checks import Array
from ..model.mdp import MDP
from .sampling import bisect, running_sum, tally

STRETCH = 16  # time steps; after each, those who have reached a terminal state are let go
FEW = 40  # walkers; for so few, a NumPy call costs more than a step of each in plain Python


class Walks:
    """Coin-stopped walks under the policies pi[s, a, r]; r may have length 1."""

    def __init__(self, mdp: MDP, pi: Array, rng: Generator) -> None:
        self.mdp, self.policies = mdp, pi.shape[-1]
        # Walks use a varying amount of randomness. A child stream keeps the parent's in step across K.
        self.rng = rng.spawn(1)[0]
        self._action_cdf = _cdf(pi.transpose(1, 0, 2)).T.ravel()  # [r, s, a]
        self._outcomes, self._successor_cdf = len(successor_table(mdp)[0]), successor_cdf(mdp)
        self._ends = np.repeat(mdp.terminal, len(mdp.actions))

    def batch(self, B: int, replications: int) -> tuple[Array, Array]:
        """counts[s, a, r] of B walks from ρ0, and the environment steps[r] that they took."""
        r = np.tile(np.arange(replications), B)
        start = self._pick(_cdf(self.mdp.rho0), np.zeros_like(r), len(self.mdp.states))
        last, _, lengths = self.follow(self.act(start, r), r)
        counts = tally(last.reshape(B, -1), self.mdp.R.size)
        return counts.reshape(*self.mdp.R.shape, -1), lengths.reshape(B, -1).sum(0)

    def advantages(self, counts: Array, *, baseline: bool = True) -> tuple[Array, Array, Array]:
        """For each draw in counts[s, a, r], a return from (s, a), less an independent one from s.

        A coin-stopped sum of rewards has the discounted return as its mean, so this has mean A(s, a), or
        with no `baseline`, Q(s, a). Gives their totals [s, a, r], those of the positive ones, and the
        environment steps [r] that they took.
        """
        cell = np.repeat(np.arange(counts.size), np.rint(counts).astype(int).ravel())
        pair, r = np.divmod(cell, counts.shape[-1])
        starts = [pair, self.act(pair // len(self.mdp.actions), r)] if baseline else [pair]
        walkers = np.tile(r, len(starts))
        _, returns, lengths = self.follow(np.concatenate(starts), walkers)
        measured = returns[: len(pair)] - (returns[len(pair) :] if baseline else 0)
        totals, positive = (
            np.bincount(cell, each, counts.size).reshape(counts.shape)
            for each in (measured, measured.clip(0))
        )
        return totals, positive, np.bincount(walkers, lengths)

    def act(self, state: Array, r: Array) -> Array:
        """The pairs that walkers in these states choose."""
        return self._choose(state * len(self.mdp.actions), self._policy_places(r))

    def follow(self, pair: Array, r: Array) -> tuple[Array, Array, Array]:
        """Walk on from each pair: the last pair, the undiscounted sum of rewards, and the length."""
        lengths = self.rng.geometric(1 - self.mdp.gamma, len(pair))
        last, total, places = pair.copy(), self.mdp.R.ravel()[pair], self._policy_places(r)
        longest = lengths.max()
        # Longest first, so that those still walking are always a leading slice. Small integers sort fastest.
        who = np.argsort((longest - lengths).astype(np.min_scalar_type(longest)), kind="stable")
        time = 1
        while len(who := who[(lengths[who] > time) & ~self._ends[last[who]]]) > FEW:
            until = min(time + STRETCH, lengths[who[FEW]])
            walking = np.searchsorted(-lengths[who], -np.arange(time, until)).tolist()
            last[who], total[who] = self._together(last[who], total[who], places[who], walking)
            time = until
        if len(who):
            last[who], paid = self._one_by_one(last[who], places[who], lengths[who] - time)
            total[who] += paid
        return last, total, lengths

    def _together(self, pair: Array, total: Array, places: Array, walking: list[int]) -> tuple[Array, Array]:
        """A time step for each entry of `walking`, which is how many of the first walkers take it."""
        rewards, next_first_pair = self.mdp.R.ravel(), _next_first_pair(self.mdp)
        for count in walking:
            first = pair[:count] * self._outcomes if self._outcomes > 1 else pair[:count]
            outcome = self._pick(self._successor_cdf, first, self._outcomes)
            pair[:count] = here = self._choose(next_first_pair.take(outcome), places[:count])
            paid = total[:count]
            paid += rewards.take(here)
        return pair, total

    def _one_by_one(self, pairs: Array, places: Array, steps: Array) -> tuple[list[int], list[float]]:
        """Where each of a few walkers is after its `steps` more, and what it was paid on the way."""
        mdp, A, outcomes, lasts, totals = self.mdp, len(self.mdp.actions), self._outcomes, [], []
        action_cdf, onward_cdf, ends = self._action_cdf.data, self._successor_cdf.data, self._ends.data
        next_first_pair, rewards = _next_first_pair(mdp).data, mdp.R.ravel().data
        for pair, place, count in zip(pairs.tolist(), places.tolist(), steps.tolist(), strict=True):
            total, uniforms = 0.0, iter(self.rng.random(count * min(outcomes, 2)).data)
            for u in uniforms:
                if outcomes > 1:
                    pair = bisect_right(onward_cdf, next(uniforms), pair * outcomes, (pair + 1) * outcomes)
                first = place + next_first_pair[pair]
                pair = bisect_right(action_cdf, u, first, first + A) - place
                total += rewards[pair]
                if ends[pair]:
                    break
            lasts.append(pair)
            totals.append(total)
        return lasts, totals

    def _policy_places(self, r: Array) -> Array:
        """Where each walker's policy begins in the CDF of the actions."""
        return r % self.policies * self.mdp.R.size

    def _choose(self, first_pair: Array, places: Array) -> Array:
        return self._pick(self._action_cdf, first_pair + places, len(self.mdp.actions)) - places

    def _pick(self, cdf: Array, first: Array, count: int) -> Array:
        return first if count == 1 else bisect(cdf, first, count, 1, self.rng.random(len(first)))


@lru_cache(maxsize=2)
def successor_table(mdp: MDP) -> tuple[Array, Array]:
    """Each pair's possible next states and their chances, both [k, pair]."""
    rows = mdp.P.reshape(mdp.R.size, -1)
    widest = np.count_nonzero(rows, axis=1).max()
    successors = np.argsort(rows == 0, axis=1, kind="stable")[:, :widest]
    chances = np.take_along_axis(rows, successors, axis=1).T.copy()
    return successors.T.copy(), chances


@lru_cache(maxsize=2)
def successor_cdf(mdp: MDP) -> Array:
    """The CDF [pair, k] of those chances, laid flat."""
    return _cdf(successor_table(mdp)[1]).T.ravel()


@lru_cache(maxsize=2)
def _next_first_pair(mdp: MDP) -> Array:
    return successor_table(mdp)[0].T.ravel() * len(mdp.actions)


def _cdf(probabilities: Array) -> Array:
    """Ends at exactly 1, so that no uniform falls past it. Unavailable pairs stay 0."""
    cdf = running_sum(probabilities)
    return np.ascontiguousarray(cdf / np.where(cdf[-1] > 0, cdf[-1], 1.0))
