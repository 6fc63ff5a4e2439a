"""A critic learnt from the window: its transitions make an empirical MDP, which is solved at today's θ.

A pair that the window has not seen gets the window's mean reward, and its spread of next states.

Axes: s and t are states, a is an action, k counts a pair's possible successors, and r is a replication.
"""

import math

import numpy as np
from numpy.random import Generator

from ..model.checks import Array
from ..model.mdp import MDP
from .walking import successor_table


def take_one_step(mdp: MDP, share: Array, B: int, rng: Generator) -> Array:
    """[k, s, a, r]: where the draws of share[s, a, r] went next."""
    _, chances, _ = successor_table(mdp)
    if len(chances) == 1:
        return share[None]
    counts = np.rint(B * share).astype(np.int64).reshape(mdp.R.size, -1)
    pair, r = np.nonzero(counts)
    went = np.zeros((len(chances), *counts.shape))
    # Reversed, so that the last outcome, which gets whatever rounding leaves, is a possible one. A child
    # stream keeps the parent's in step across K.
    went[::-1, pair, r] = rng.spawn(1)[0].multinomial(counts[pair, r], chances.T[pair, ::-1]).T / B
    return went.reshape(-1, *share.shape)


def learnt_advantage(mdp: MDP, transitions: Array, pi: Array) -> Array:
    """Â[s, a, r] of pi[s, a, r], from transitions[k, s, a, r], which sum to 1 in each replication."""
    (S, A), runs = mdp.R.shape, transitions.shape[-1]
    successors = successor_table(mdp)[0].reshape(-1, S, A)
    seen = transitions.sum(0)
    unseen = seen == 0
    chances = transitions / np.where(unseen, 1, seen)
    mean_reward = np.einsum("sar,sa->r", seen, mdp.R)
    # States with no pair seen all have one value, so they share row 0 of the system.
    visited = ~unseen.all(1)
    row = visited.cumsum(0) * visited
    column, size = row[successors], int(row.max()) + 1

    def by_row(weights: Array, place: Array, *shape: int) -> Array:
        """[r, *shape]: the total of the weights[..., r] at each place."""
        count = math.prod(shape)
        cells = (place + count * np.arange(runs)).ravel()
        return np.bincount(cells, weights.ravel(), runs * count).reshape(runs, *shape)

    known = pi * ~unseen
    guessed = 1 - by_row(known.sum(1), row, size)  # the chance of an action that has not been seen
    spread = by_row(transitions, column, 1, size)
    onward = by_row(chances * pi, row[:, None] * size + column, size, size) + guessed[..., None] * spread
    paid = by_row(np.einsum("sar,sa->sr", known, mdp.R), row, size) + guessed * mean_reward[:, None]
    solved = np.linalg.solve(np.eye(size) - mdp.gamma * onward, paid[..., None])
    V, guess = solved[np.arange(runs), row, 0], mean_reward + mdp.gamma * (spread @ solved)[:, 0, 0]
    return (
        np.where(unseen, guess, mdp.R[..., None] + mdp.gamma * (chances * V[successors]).sum(0)) - V[:, None]
    )
