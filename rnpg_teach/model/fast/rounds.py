"""Sparse elimination for many replications at once, in a few rounds that are planned from the links alone.

States that do not touch one another can all be eliminated by the same NumPy calls. So each round takes many
such states, those with few links first, and a map of hundreds of states needs only a dozen rounds.

Axes: s, t and k are states, m counts the right-hand sides, and r is a replication.
"""

from typing import Any, NamedTuple

import numpy as np

from ..checks import Array

MOST_PRODUCTS = 100  # for each state; past this, LAPACK is as quick


class Moves(NamedTuple):
    """In each state `s`, this one of its `choices` leads to `t` with this `chance`, times γ."""

    s: Array
    choice: Array
    t: Array
    chance: Array
    choices: int


class Pivot(NamedTuple):
    """A state, and those that lead into it and out of it when its turn comes."""

    state: int
    into: list[int]
    out: list[int]


def plan(links: Array) -> list[list[Pivot]] | None:
    """The pivots of each round, if links[s, t] is not 0 where s can lead to t. None if too much fills in."""
    spare = MOST_PRODUCTS * len(links)
    if np.count_nonzero(links) > spare / 8:
        return None
    into, out = (
        {k: set(np.flatnonzero(row).tolist()) - {k} for k, row in enumerate(x)} for x in (links.T, links)
    )
    rounds = []
    while out:
        products = {k: len(into[k]) * len(out[k]) for k in out}
        most, touched, pivots = 3 * min(products.values()) + 9, set[int](), []
        for k in sorted(products, key=products.__getitem__):
            if k in touched or products[k] > most:
                continue
            if (spare := spare - products[k]) < 0:
                return None
            before, after = into.pop(k), out.pop(k)
            for s in before:
                out[s] = (out[s] | after) - {s, k}
            for t in after:
                into[t] = (into[t] | before) - {t, k}
            touched |= before | after
            pivots.append(Pivot(k, sorted(before), sorted(after)))
        rounds.append(pivots)
    return rounds


class _Stage(NamedTuple):
    """Take sums of products from some neighbouring cells, and then divide some of those by pivots."""

    cells: slice
    factors: Array  # [2, product]: the places of each product's two factors
    sums: Any  # [cell, product]: which products each cell loses
    divided: slice
    pivots: Array


class Rounds:
    """As `Bordered`, for A = I − γP with `sides` columns b and a row c. It keeps only cells that fill in."""

    def __init__(self, rounds: list[list[Pivot]], moves: Moves, sides: int) -> None:
        self._size = S = sum(map(len, rounds))
        self._place = place = np.zeros((S + 1, S + sides), np.int32)
        border, self._cells = list(range(S, S + sides)), 0

        def lay(cells: list[tuple[int, int]]) -> tuple[int, Array, Array]:
            first, (rows, columns) = self._cells, np.array(cells, int).reshape(-1, 2).T
            self._cells += len(cells)
            place[rows, columns] = np.arange(first, self._cells)
            return first, rows, columns

        # x takes the place of b and y that of c. They lie side by side, so that one stage finds both.
        forward, backward = [], []
        for pivots in rounds:
            first, _, _ = lay([(s, k) for k, into, _ in pivots for s in (k, *into)])
            c, _, states = lay([(S, k) for k, _, _ in pivots])
            b, rows, _ = lay([(k, m) for k, _, _ in pivots for m in border])
            upper, more_rows, _ = lay([(k, t) for k, _, out in pivots for t in out])
            forward.append((slice(first, self._cells), slice(b, self._cells), np.r_[rows, more_rows]))
            backward.append((slice(c, upper), slice(c, b), states))

        every = [pivot for pivots in rounds for pivot in pivots]
        factoring = [_block(into, k, out + border) for k, into, out in every]
        factoring += [_block([S], k, out) for k, _, out in every]
        for_x = [_block([k], m, out)[[0, 2, 1]] for k, _, out in every for m in border]
        for_y = [_block([S], k, into)[[0, 2, 1]] for k, into, _ in every]
        self._stages = self._staged(forward, factoring) + self._staged(backward, for_x + for_y)[::-1]
        self._products = sum(stage.factors.shape[1] for stage in self._stages)
        self._system = self._mixed_from(*moves)

    def _staged(self, spans: list[tuple[slice, slice, Array]], blocks: list[Array]) -> list[_Stage]:
        """For each (s, k, t) in `blocks`, cell (s, t) loses the product of cells (s, k) and (k, t)."""
        place, (s, k, t) = self._place, np.hstack(blocks)
        order = np.argsort(place[s, t], kind="stable")
        factors = np.array([place[s, k], place[k, t]], np.intp)[:, order]
        firsts, stages = np.searchsorted(place[s, t][order], np.arange(self._cells + 1)), []
        for cells, divided, states in spans:
            bounds = firsts[cells.start : cells.stop + 1]
            own = factors[:, bounds[0] : bounds[-1]].copy()
            count = own.shape[1]
            sums = _sparse((np.ones(count), np.arange(count), bounds - bounds[0]), len(bounds) - 1, count)
            sums = sums.toarray() if sums.shape[0] * count < 200 else sums  # a sparse product starts slowly
            stages.append(_Stage(cells, own, sums, divided, place[states, states].astype(np.intp)))
        return stages

    def seconds(self, replications: int) -> float:
        """Roughly, on a laptop."""
        return 6e-6 * len(self._stages) + 7e-10 * replications * (self._products + 2 * self._cells)

    def _mixed_from(self, s: Array, choice: Array, t: Array, chance: Array, choices: int) -> Any:
        """[cell, (s, choice)]: A is the mean of this over the choices."""
        every = np.arange(self._size * choices)
        cells = np.r_[self._place[s, t], self._place.diagonal()[every // choices]]
        entries = np.r_[-chance, np.ones(len(every))], (cells, np.r_[s * choices + choice, every])
        return _sparse(entries, self._cells, len(every))

    def solve(self, pi: Array, b: Array, c: Array | float) -> tuple[Array, Array]:
        """x[s, m, r] and y[s, r], given pi[s, choice, r], b[s, m, r] and c[s, r]."""
        S, M = self._size, self._system @ pi.reshape(-1, pi.shape[-1])
        x, y = self._place[:S, S:], self._place[S, :S]
        M[x], M[y] = b, c
        for cells, factors, sums, divided, pivots in self._stages:
            if factors.size:
                products, others = M.take(factors, 0)
                products *= others
                M[cells] -= sums @ products
            M[divided] /= M.take(pivots, 0)
        return M.take(x, 0), M.take(y, 0)


def _sparse(entries: tuple[Any, ...], rows: int, columns: int) -> Any:
    from scipy.sparse import csr_array  # a small problem should not wait for SciPy

    return csr_array(entries, (rows, columns))


def _block(rows: list[int], k: int, columns: list[int]) -> Array:
    """[3, cell]: (s, k, t) for each s of `rows` and t of `columns`."""
    block = np.empty((3, len(rows), len(columns)), int)
    block[0].T[:], block[1], block[2] = rows, k, columns
    return block.reshape(3, -1)
