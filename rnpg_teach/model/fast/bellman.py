"""The two linear systems of a policy, which share one matrix and so one factorisation:

    (I − γP_π) V = reward          the values
    (I − γP_π)ᵀ visits = ρ0        the discounted number of visits to each state

Axes: s and t are states, a is an action, r is a replication. No route swaps rows, so every number of
visits keeps its sign, and an unreachable state gets exactly 0. SciPy is imported by the routes that
use it: a small problem should not wait for it.
"""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, Protocol

import numpy as np

from ..checks import Array
from ..mdp import MDP
from .elimination import bordered
from .rounds import Moves, Pivot, Rounds, plan

SMALL = 8  # states; up to here plain NumPy wins however few the replications
MODEST = 14  # states; up to here it wins with enough of them
QUICK = 2e-3  # seconds for a policy; below this no sparse route is tried
PER_STATE = 1e-7  # seconds that LAPACK takes for a column, however short


class Route(Protocol):
    """Its costs are for one more replication, and are estimated from sizes."""

    seconds: float
    floats: int  # of working memory

    def solve(self, pi: Array, reward: Array) -> tuple[Array, Array]: ...


class Bellman:
    """Solves both systems for many policies at once, by the route that suits this MDP."""

    def __init__(self, mdp: MDP) -> None:
        self.mdp = mdp
        self.size = len(mdp.states)

    def solve(self, pi: Array, reward: Array) -> tuple[Array, Array]:
        """V[s, r] and visits[s, r], from pi[s, a, r] and the mean reward[s, r] in each state."""
        if self.size <= SMALL or (self.size <= MODEST and pi.shape[-1] >= 5 * self.size):
            return self.by_elimination(pi, reward)
        if self.has_rounds_for(pi.shape[-1]):
            return self.in_rounds(pi, reward)
        return self._route.solve(pi, reward)

    def has_rounds_for(self, replications: int) -> bool:
        """Whether `rounds.py` is the quicker way. Its fixed cost needs a few replications to share it."""
        by_route = replications * (self._route.seconds + PER_STATE * self.size)
        return by_route > 1e-4 and self.pivots is not None and self._rounds.seconds(replications) < by_route

    def ahead(self, V: Array) -> Array:
        """[s, a, r]: γ Σ_t P[s, a, t] V[t, r]."""
        return (self._rows @ (self.mdp.gamma * V)).reshape(*self.mdp.R.shape, -1)

    @property
    def floats_per_policy(self) -> int:
        """The working memory that one more replication adds."""
        return self.size**2 if self.size <= MODEST else self._route.floats

    @property
    def seconds_per_policy(self) -> float:
        """Roughly, on a laptop, beyond the work on each pair."""
        return 0.0 if self.size <= MODEST else self._route.seconds

    @property
    def band(self) -> "Band | None":
        """The route, if it is a band."""
        return self._route if self.size > MODEST and isinstance(self._route, Band) else None

    def by_elimination(self, pi: Array, reward: Array) -> tuple[Array, Array]:
        system = bordered(self.size, 1, pi.shape[-1], row=True)
        np.matmul(self._system, pi, out=system.A)
        system.b[:, 0], system.c[0] = reward, self.mdp.rho0[:, None]
        V, visits = system.solve()
        return V[:, 0], visits[0]

    def in_rounds(self, pi: Array, reward: Array) -> tuple[Array, Array]:
        V, visits = self._rounds.solve(pi, reward[:, None], self.mdp.rho0[:, None])
        return V[:, 0], visits

    @cached_property
    def pivots(self) -> list[list[Pivot]] | None:
        return plan(self.mdp.P.sum(1))

    @cached_property
    def _rounds(self) -> Rounds:
        assert self.pivots is not None
        return Rounds(self.pivots, _moves(self.mdp), sides=1)

    @cached_property
    def _system(self) -> Array:
        """[s, t, a]: I − γP_π is the mean of this under π."""
        return (np.eye(self.size)[:, None] - self.mdp.gamma * self.mdp.P).transpose(0, 2, 1).copy()

    @cached_property
    def _rows(self) -> Any:
        """P[pair, t], sparse if that pays."""
        rows = self.mdp.P.reshape(-1, self.size)
        if self.size <= 40 or np.count_nonzero(rows) > rows.size / 10:
            return rows
        from scipy.sparse import csr_array

        return csr_array(rows)

    @cached_property
    def _route(self) -> Route:
        band, dense = Band(self.mdp), Dense(self.mdp)
        direct: Route = band if band.is_narrow else dense
        if direct.seconds < QUICK or isinstance(self._rows, np.ndarray):
            return direct
        from .sparse import Factors, Series

        uniform = (self.mdp.available / self.mdp.available.sum(1, keepdims=True))[..., None]
        series = Series(self.mdp, self._rows, direct.solve)
        sparse = series if series.is_short(uniform) else Factors(self.mdp, self._rows, uniform)
        return sparse if sparse.seconds < direct.seconds else direct


def _moves(mdp: MDP) -> Moves:
    s, a, t = np.nonzero(mdp.P)
    return Moves(s, a, t, mdp.gamma * mdp.P[s, a, t], len(mdp.actions))


class Dense:
    """LAPACK on one policy at a time."""

    def __init__(self, mdp: MDP) -> None:
        self.mdp, self.size = mdp, len(mdp.states)
        self.seconds, self.floats = 3e-11 * self.size**3, self.size

    def solve(self, pi: Array, reward: Array) -> tuple[Array, Array]:
        from scipy.linalg.lapack import dgetrf, dgetrs

        V, visits = np.empty(reward.T.shape), np.empty(reward.T.shape)
        policies, rewards = np.ascontiguousarray(pi.transpose(2, 0, 1)), np.ascontiguousarray(reward.T)
        together = max(2**17 // self.size**2, 1)  # matrices built by one product, within the cache
        for first in range(0, len(V), together):
            for r, matrix in enumerate(self._matrices(policies[first : first + together]), first):
                lu, order, _ = dgetrf(matrix.T, overwrite_a=True)
                V[r] = dgetrs(lu, order, rewards[r], trans=1)[0]
                visits[r] = dgetrs(lu, order, self.mdp.rho0)[0]
        return np.ascontiguousarray(V.T), np.ascontiguousarray(visits.T)

    def _matrices(self, pi: Array) -> Array:
        """I − γP_π as [r, s, t], from pi[r, s, a]."""
        matrices = np.empty((len(pi), self.size, self.size))
        np.matmul(-self.mdp.gamma * pi.transpose(1, 0, 2), self.mdp.P, out=matrices.transpose(1, 0, 2))
        np.einsum("rss->rs", matrices)[...] += 1
        return matrices


class Band:
    """For chains and grids: with neighbouring states numbered alike, the matrix is a narrow band.

    Laid end to end, the bands of all replications are one longer band, and so one LAPACK call.
    A terminal state can neighbour every other, so it is left out of the band: its value is 0 anyway.
    """

    def __init__(self, mdp: MDP) -> None:
        from scipy.sparse import csr_array
        from scipy.sparse.csgraph import reverse_cuthill_mckee

        self.mdp, S = mdp, len(mdp.states)
        self.terminal = np.flatnonzero(mdp.terminal)
        self.links = links = (mdp.P.any(1) & ~mdp.terminal) | np.eye(S, dtype=bool)
        s, t = np.nonzero(links)
        renumbered = np.argsort(reverse_cuthill_mckee(csr_array(links | links.T), symmetric_mode=True))
        self.rank = min(np.arange(S), renumbered, key=lambda rank: np.abs(rank[s] - rank[t]).max())
        self.order = np.argsort(self.rank)
        offset = self.rank[t] - self.rank[s]
        self.below, self.above = max(int(offset.max()), 0), max(int(-offset.min()), 0)
        self.height = 2 * self.below + self.above + 1  # LAPACK's band storage
        self.is_narrow = S <= 24 or self.below * self.above < S**2 / 6
        self.seconds, self.floats = 1e-10 * S * self.below * self.above, S * self.height

    def columns(self, moves: Moves) -> Array:
        """[s, choice, place]. In band storage, column s of (I − γP)ᵀ is their mean over the choices."""
        s, choice, t, chance, choices = moves
        kept, diagonal = self.links[s, t], self.below + self.above
        row, place = self.rank[s[kept]], diagonal + (self.rank[t] - self.rank[s])[kept]
        columns = np.zeros((len(self.rank), choices, self.height))
        columns[row, choice[kept], place] = -chance[kept]
        columns[:, :, diagonal] += 1
        return columns

    @cached_property
    def _columns(self) -> Array:
        return self.columns(_moves(self.mdp))

    def factors(self, pi: Array, columns: Array) -> Callable[..., Array]:
        """What solves (I − γP)x = b for b[s, r], or else the `transposed` system, given pi[s, choice, r]."""
        from scipy.linalg.blas import dtbsv
        from scipy.linalg.lapack import dgbtrf

        S, _, replications = pi.shape
        size = replications * S * self.height
        room = np.empty(size + self.height)
        band = room[:size].reshape(replications, S, self.height)
        np.matmul(pi.take(self.order, 0).transpose(0, 2, 1), columns, out=band.transpose(1, 0, 2))
        dgbtrf(band.reshape(-1, self.height).T, self.below, self.above, overwrite_ab=True)
        # No row was swapped, so L and U are plain bands, which BLAS solves far sooner than dgbtrs would.
        U, L = (
            room[top : top + size].reshape(-1, self.height).T for top in (self.below, self.below + self.above)
        )
        by_U, by_L = partial(dtbsv, self.above, U), partial(dtbsv, self.below, L, lower=True, diag=True)

        def solve(b: Array, *, transposed: bool = False) -> Array:
            flat = np.empty(replications * S)
            flat.reshape(-1, S)[:] = b.take(self.order, 0).T
            x = by_U(by_L(flat)) if transposed else by_L(by_U(flat, trans=1), trans=1)
            return x.reshape(-1, S).T.take(self.rank, 0)

        return solve

    def solve(self, pi: Array, reward: Array) -> tuple[Array, Array]:
        solve, replications = self.factors(pi, self._columns), pi.shape[-1]
        V, visits = solve(reward), solve(self.mdp.rho0[:, None], transposed=True)
        if len(self.terminal):
            visits[self.terminal] += self._endings @ (visits[:, None] * pi).reshape(-1, replications)
        return V, visits

    @cached_property
    def _endings(self) -> Array:
        """[terminal state, pair]: the visits there that one visit to the pair brings."""
        mdp = self.mdp
        entering = mdp.P[..., self.terminal] * ~mdp.terminal[:, None, None]
        return entering.reshape(mdp.R.size, -1).T * (mdp.gamma / (1 - mdp.gamma))
