"""A critic learnt from the window: its transitions make an empirical MDP, which is solved at today's θ.

A pair that the window has not seen gets the window's mean reward, and its spread of next states.

Axes: s and t are states, a is an action, k counts a pair's possible successors, and r is a replication.
"""

import math
from functools import lru_cache

import numpy as np
from numpy.random import Generator

from ..model.checks import Array
from ..model.fast.bellman import MODEST, Band, Bellman
from ..model.fast.elimination import bordered
from ..model.fast.rounds import Moves, Rounds
from ..model.mdp import MDP
from ..model.policy import over_actions
from ..model.problem import Problem
from .sampling import bisect
from .walking import successor_cdf, successor_table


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
    mdp, bellman, (k, S, A, runs) = problem.mdp, problem.bellman, transitions.shape
    successors = successor_table(mdp)[0].reshape(k, S, A)
    seen = transitions.sum(0)
    unseen = seen == 0
    scale, known = 1 / (seen + unseen), pi * ~unseen
    # Each (k, a) is a choice with one outcome. The last choice is to take an unseen pair.
    choices = np.empty((S, k * A + 1, runs))
    np.multiply(transitions, pi * scale, out=_flow(choices, A))
    choices[:, -1] = 1 - over_actions(known)[:, 0]
    reward = np.einsum("sar,sa->sr", known, mdp.R)
    if S <= MODEST:
        paid, lost = _by_elimination(mdp, choices, reward)
    elif bellman.has_rounds_for(runs):
        paid, lost = (
            _rounds(bellman).solve(choices, np.stack([reward, choices[:, -1]], 1), 0.0)[0].swapaxes(0, 1)
        )
    elif bellman.band:
        paid, lost = _in_a_band(bellman.band, choices, reward)
    else:
        paid, lost = _among_visited(mdp.gamma, successors, choices, reward)
    next_paid, next_lost = (
        scale * np.einsum("ksar,ksar->sar", transitions, (mdp.gamma * x).take(successors, 0))
        for x in (paid, lost)
    )
    next_paid += mdp.R[..., None]
    guess = np.einsum("sar,sar->r", seen, next_paid) / (1 - np.einsum("sar,sar->r", seen, next_lost))
    return np.where(unseen, guess, next_paid + guess * next_lost) - (paid + guess * lost)[:, None]


def _flow(choices: Array, A: int) -> Array:
    """[k, s, a, r]: a view of all the choices but the last."""
    return choices[:, :-1].reshape(len(choices), -1, A, choices.shape[-1]).swapaxes(0, 1)


@lru_cache(maxsize=2)
def _moves(mdp: MDP) -> Moves:
    (successors, chances), A = successor_table(mdp), len(mdp.actions)
    k, pair = np.nonzero(chances)
    return Moves(
        pair // A, k * A + pair % A, successors[k, pair], np.full(len(k), mdp.gamma), len(chances) * A + 1
    )


def _among_visited(gamma: float, successors: Array, choices: Array, reward: Array) -> Array:
    """`paid` and `lost` [s, r]."""
    flow, leaving = _flow(choices, successors.shape[-1]), choices[:, -1]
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


def _by_elimination(mdp: MDP, choices: Array, reward: Array) -> Array:
    """The same for a few states."""
    system = bordered(len(reward), 2, reward.shape[-1])
    np.matmul(_system(mdp), choices, out=system.A)
    system.b[:, 0], system.b[:, 1] = reward, choices[:, -1]
    return system.solve()[0].swapaxes(0, 1)


@lru_cache(maxsize=2)
def _system(mdp: MDP) -> Array:
    """[s, t, choice]: I − γP is the mean of this over the choices."""
    s, choice, t, chance, choices = _moves(mdp)
    system = np.eye(len(mdp.states))[..., None].repeat(choices, 2)
    system[s, t, choice] -= chance
    return system


@lru_cache(maxsize=2)
def _rounds(bellman: Bellman) -> Rounds:
    assert bellman.pivots is not None
    return Rounds(bellman.pivots, _moves(bellman.mdp), sides=2)


def _in_a_band(band: Band, choices: Array, reward: Array) -> Array:
    """The same for a few replications on a chain or a grid, or for many on a large one."""
    columns, into_the_end, from_state = _layout(band)
    (s, choice, t), gamma, leaving = into_the_end, band.mdp.gamma, choices[:, -1]
    # The band leaves out the links into a terminal state, where a walk can only wait to be lost.
    at_the_end = from_state @ (choices[s, choice] * leaving[t] / (1 - gamma * (1 - leaving[t])))
    solve = band.factors(choices, columns)
    return np.stack([solve(reward), solve(leaving + gamma * at_the_end)])


@lru_cache(maxsize=2)
def _layout(band: Band) -> tuple[Array, Array, Array]:
    """The band's columns, each (s, choice, t) into a terminal state, and what sums those by s."""
    mdp, moves = band.mdp, _moves(band.mdp)
    ends = mdp.terminal[moves.t] & (moves.t != moves.s)
    return band.columns(moves), np.array(moves[:3])[:, ends], np.eye(len(mdp.states))[:, moves.s[ends]]
