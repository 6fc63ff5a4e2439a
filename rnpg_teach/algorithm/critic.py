"""A critic learnt from the window: its transitions make an empirical MDP, which is solved at today's θ.

A pair that the window has not seen gets the window's mean reward, and its spread of next states.

Axes: s and t are states, a is an action, k counts a pair's possible successors, and r is a replication.
"""

import math
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.random import Generator

from ..model.checks import Array
from ..model.fast.bellman import MODEST, Band, Bellman
from ..model.fast.elimination import bordered
from ..model.mdp import MDP
from ..model.policy import over_actions
from ..model.problem import Problem
from .sampling import bisect
from .walking import successor_cdf, successor_table

if TYPE_CHECKING:
    from ..model.fast.rounds import Rounds


def take_one_step(mdp: MDP, share: Array, B: int, rng: Generator) -> Array:
    """[k, s, a, r]: where the draws of share[s, a, r] went next."""
    _, chances = successor_table(mdp)
    if len(chances) == 1:
        return share[None]
    counts, runs = np.rint(B * share).astype(np.int64).reshape(mdp.R.size, -1), share.shape[-1]
    if chances.size >= B:
        pair, r = np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), runs)
        first = pair * len(chances)
        k = bisect(successor_cdf(mdp), first, len(chances), 1, rng.random(len(pair))) - first
        went = np.bincount((k * mdp.R.size + pair) * runs + r, np.full(len(r), 1 / B), chances.size * runs)
    else:
        pair, r = np.nonzero(counts)
        went = np.zeros((len(chances), *counts.shape))
        # Reversed, so that the last outcome, which gets whatever rounding leaves, is a possible one. A child
        # stream keeps the parent's in step across K.
        went[::-1, pair, r] = rng.spawn(1)[0].multinomial(counts[pair, r], chances.T[pair, ::-1]).T / B
    return went.reshape(-1, *share.shape)


def learnt_advantage(problem: Problem, transitions: Array, pi: Array) -> Array:
    """Â[s, a, r] of pi[s, a, r], from transitions[k, s, a, r], which sum to 1 in each replication.

    Every unseen pair has one Q, the `guess`. So V = paid + guess · lost, where `paid` is what a walk earns
    before its first unseen pair, and `lost` is the discounted chance that it meets one.
    """
    mdp = problem.mdp
    successors = successor_table(mdp)[0].reshape(-1, *mdp.R.shape)
    seen = transitions.sum(0)
    unseen = seen == 0
    chances, known = transitions / (seen + unseen), pi * ~unseen
    walk = chances * pi, np.einsum("sar,sa->sr", known, mdp.R), 1 - over_actions(known)[:, 0]
    if len(mdp.states) <= MODEST:
        paid, lost = _by_elimination(mdp, *walk)
    elif problem.bellman.has_rounds_for(seen.shape[-1]):
        paid, lost = _in_rounds(problem.bellman, *walk)
    elif band := problem.bellman.band:
        paid, lost = _in_a_band(band, successors, *walk)
    else:
        paid, lost = _among_visited(mdp.gamma, successors, *walk)
    next_paid, next_lost = (
        np.einsum("ksar,ksar->sar", chances, (mdp.gamma * x).take(successors, 0)) for x in (paid, lost)
    )
    next_paid += mdp.R[..., None]
    guess = np.einsum("sar,sar->r", seen, next_paid) / (1 - np.einsum("sar,sar->r", seen, next_lost))
    return np.where(unseen, guess, next_paid + guess * next_lost) - (paid + guess * lost)[:, None]


def _among_visited(gamma: float, successors: Array, flow: Array, reward: Array, leaving: Array) -> Array:
    """`paid` and `lost` [s, r], where flow[k, s, a, r] goes on and leaving[s, r] takes an unseen pair."""
    runs, visited = flow.shape[-1], leaving < 1
    # The other states are all paid 0 and lost at once, so they share row 0 of the system.
    row = visited.cumsum(0) * visited
    size = int(row.max()) + 1

    def by_row(weights: Array, place: Array, *shape: int) -> Array:
        """[r, *shape]: the total of the weights[..., r] at each place."""
        count = math.prod(shape)
        cells = (place + count * np.arange(runs)).ravel()
        return np.bincount(cells, weights.ravel(), runs * count).reshape(runs, *shape)

    onward = by_row(flow, row[:, None] * size + row[successors], size, size)
    sides = np.stack([by_row(reward, row, size), 1 - by_row(1 - leaving, row, size)], axis=-1)
    return np.linalg.solve(np.eye(size) - gamma * onward, sides).T[:, row, np.arange(runs)]


def _by_elimination(mdp: MDP, flow: Array, reward: Array, leaving: Array) -> Array:
    """The same for a few states."""
    system = bordered(len(reward), 2, reward.shape[-1])
    np.matmul(_leads_to(mdp), np.concatenate(list(flow), axis=1), out=system.A)
    system.diagonal += 1
    system.b[:, 0], system.b[:, 1] = reward, leaving
    return system.solve()[0].transpose(1, 0, 2)


@lru_cache(maxsize=2)
def _leads_to(mdp: MDP) -> Array:
    """[s, t, (k, a)]: −γ where the kth successor of (s, a) is t."""
    S, successors = len(mdp.states), successor_table(mdp)[0].reshape(-1, *mdp.R.shape)
    return -mdp.gamma * (np.hstack(list(successors))[:, None] == np.arange(S)[:, None])


def _in_rounds(bellman: Bellman, flow: Array, reward: Array, leaving: Array) -> Array:
    """The same for many replications on a map. Each (k, a) is a choice with one outcome, as is leaving."""
    choices, sides = np.concatenate([*flow, leaving[:, None]], axis=1), np.stack([reward, leaving], axis=1)
    return _rounds(bellman).solve(choices, sides, 0.0)[0].transpose(1, 0, 2)


@lru_cache(maxsize=2)
def _rounds(bellman: Bellman) -> "Rounds":
    from ..model.fast.rounds import Moves, Rounds

    assert bellman.pivots is not None
    mdp, (successors, chances) = bellman.mdp, successor_table(bellman.mdp)
    (k, pair), A = np.nonzero(chances), len(mdp.actions)
    moves = Moves(
        pair // A, k * A + pair % A, successors[k, pair], np.full(len(k), mdp.gamma), len(chances) * A + 1
    )
    return Rounds(bellman.pivots, moves, sides=2)


def _in_a_band(band: Band, successors: Array, flow: Array, reward: Array, leaving: Array) -> Array:
    """The same for a chain or a grid. Each (k, a) is a choice with one outcome, and leaving is one more."""
    mdp, choices = band.mdp, np.concatenate([*flow, leaving[:, None]], axis=1)
    columns, (k, s, a), from_state = _layout(band)
    solve, ending = band.factors(choices, columns), leaving[successors[k, s, a]]
    # The band leaves out the links into a terminal state, where a walk can only wait to be lost.
    at_the_end = from_state @ (flow[k, s, a] * ending / (1 - mdp.gamma * (1 - ending)))
    return np.stack([solve(reward), solve(leaving + mdp.gamma * at_the_end)])


@lru_cache(maxsize=2)
def _layout(band: Band) -> tuple[Array, tuple[Array, ...], Array]:
    """The band's columns for those choices, the (k, s, a) into a terminal state, and what sums those by s."""
    mdp, (successors, chances) = band.mdp, successor_table(band.mdp)
    (k, pair), A = np.nonzero(chances), len(mdp.actions)
    (s, a), t = np.divmod(pair, A), successors[k, pair]
    ends = mdp.terminal[t] & (t != s)
    columns = band.columns(s, k * A + a, t, np.ones(len(k)), len(chances) * A + 1)
    return columns, (k[ends], s[ends], a[ends]), np.eye(len(mdp.states))[:, s[ends]]
