"""Two more routes to the systems of `bellman.py`, for many states that each lead to only a few.

One of them nearly always suits. Where states are linked at random, a walk soon forgets its start, and a short
series gives the answer. Where they lie on a map, it forgets slowly, but the matrix has sparse factors.

Axes: s and t are states, a is an action, r is a replication.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse import csr_array, eye_array
from scipy.sparse.linalg import splu

from ..checks import Array
from ..mdp import MDP

Solver = Callable[[Array, Array], tuple[Array, Array]]

SHORT = 150  # terms of a series


class Series:
    """V = Σ_k γᵏ P_πᵏ reward, and likewise the visits. Once P_π only scales a term, the rest is geometric.

    Terminal states are left out until the end, since they fill at one rate while the others empty at another.
    """

    def __init__(self, mdp: MDP, rows: Any, fallback: Solver) -> None:
        self._mdp, self._rows, self._columns, self._fallback = mdp, rows, rows.T.tocsr(), fallback
        self._ends = mdp.terminal[:, None]
        self.seconds, self.floats = 5e-8 * (rows.nnz + mdp.R.size), 4 * len(mdp.states)

    def is_short(self, pi: Array) -> bool:
        return self._visits(pi, SHORT) is not None

    def solve(self, pi: Array, reward: Array) -> tuple[Array, Array]:
        def ahead(x: Array) -> Array:
            return np.einsum("sar,sar->sr", pi, (self._rows @ x).reshape(pi.shape))

        # A sharp policy can forget far more slowly than the one that chose this route.
        visits = self._visits(pi, 10 * SHORT)
        V = None if visits is None else self._sum(ahead, reward, 10 * SHORT, np.abs(reward).max(0))
        return self._fallback(pi, reward) if V is None or visits is None else (V, visits)

    def _visits(self, pi: Array, most: int) -> Array | None:
        def onward(x: Array) -> Array:
            return self._columns @ (x[:, None] * pi).reshape(-1, x.shape[-1])

        gamma, start = self._mdp.gamma, np.tile(self._mdp.rho0[:, None], pi.shape[-1])
        visits = self._sum(lambda x: onward(x) * ~self._ends, start * ~self._ends, most)
        return (
            None if visits is None else visits + self._ends * (start + gamma * onward(visits)) / (1 - gamma)
        )

    def _sum(
        self, apply: Callable[[Array], Array], x: Array, most: int, size: Array | None = None
    ) -> Array | None:
        """Σ_k γᵏ applyᵏ(x), to rounding beside `size`, or else in each entry. None if it needs more terms."""
        gamma, total = self._mdp.gamma, np.zeros_like(x)
        for k in range(most):
            total += gamma**k * x
            before, x = x, apply(x)
            if k % 4 == 3:
                ratio = np.minimum(abs(x).sum(0) / np.maximum(abs(before).sum(0), 1e-300), 1)
                whole = total + gamma ** (k + 1) / (1 - gamma * ratio) * x
                rounding = 1e-14 * ((1 - gamma * ratio) * whole if size is None else size)
                if (gamma**k * abs(x - ratio * before) <= rounding).all():
                    return whole
        return None


class Factors:
    """SuperLU on one policy at a time, with the pivots kept on the diagonal."""

    def __init__(self, mdp: MDP, rows: Any, pi: Array) -> None:
        self._mdp, self._rows = mdp, rows
        S, trial = len(mdp.states), self._factors(pi[..., 0])
        self.seconds, self.floats = 1e-6 * S + 5e-10 * trial.nnz**2 / S, S

    def solve(self, pi: Array, reward: Array) -> tuple[Array, Array]:
        V, visits = np.empty_like(reward), np.empty_like(reward)
        for r in range(reward.shape[-1]):
            lu = self._factors(pi[..., r])
            V[:, r], visits[:, r] = lu.solve(reward[:, r], trans="T"), lu.solve(self._mdp.rho0)
        return V, visits

    def _factors(self, pi: Array) -> Any:
        """Of (I − γP_π)ᵀ, from pi[s, a]."""
        S, A = pi.shape
        choosing = csr_array((pi.ravel(), np.arange(S * A), A * np.arange(S + 1)))
        matrix = eye_array(S, format="csr") - self._mdp.gamma * choosing @ self._rows
        return splu(matrix.T, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
