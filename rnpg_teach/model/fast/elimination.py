"""Solve many small linear systems at once, one for each replication r on the last axis.

LAPACK pays a fixed price for every matrix. Gaussian elimination written over r pays it once. The
matrices here are diagonally dominant or positive definite, so no row ever needs swapping.
"""

import threading
from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np

from ..checks import Array

BUFFER = 256  # elements; with NumPy's usual buffer, a broadcast operand is copied before it is used


class Bordered:
    """Room for A[i, j, r] with `sides` columns b to its right, and perhaps a row c below, to fill and solve.

    On matrices this small, slicing costs a fifth as much as the arithmetic. So the calls are laid out once.
    """

    def __init__(self, size: int, sides: int, replications: int, row: bool) -> None:
        M = np.zeros((size + row, size + sides, replications))
        self.A, self.b, self.c = M[:size, :size], M[:size, size:], M[size:, :size]
        self.diagonal = np.einsum("iir->ir", self.A)  # after a solve, the pivots
        self._x, room, self._calls = np.empty(self.b.shape), np.empty(M.size), list[Callable[[], object]]()

        def divide(part: Array, k: int) -> None:
            self._calls.append(partial(np.divide, part, M[k, k], part))

        def subtract(part: Array, one: Array, other: Array) -> None:
            product = room[: part.size].reshape(part.shape)
            calls = partial(np.multiply, one, other, product), partial(np.subtract, part, product, part)
            self._calls += calls if part.size else ()

        for k in range(size):  # A = LU, which leaves L⁻¹b and cU⁻¹
            divide(M[k, k + 1 :], k)
            subtract(M[k + 1 :, k + 1 :], M[k + 1 :, k, None], M[k, k + 1 :])
        self._calls.append(partial(np.copyto, self._x, self.b))
        for k in reversed(range(size)):
            subtract(self._x[:k], M[:k, k, None], self._x[k])
            for y in self.c:
                divide(y[k], k)
                subtract(y[:k], M[k, :k], y[k])

    def solve(self) -> tuple[Array, Array]:
        """x[i, m, r] with Ax = b, and y[row, i, r] with yA = c. What was filled in is lost."""
        with np.errstate(all="ignore"):  # leaving this also restores the buffer's size
            np.setbufsize(BUFFER)
            for call in self._calls:
                call()
        return self._x.copy(), self.c.copy()


def bordered(size: int, sides: int, replications: int, *, row: bool = False) -> Bordered:
    """One that no other thread is using."""
    return _kept(threading.get_ident(), size, sides, replications, row)


@lru_cache(maxsize=8)
def _kept(thread: int, size: int, sides: int, replications: int, row: bool) -> Bordered:
    return Bordered(size, sides, replications, row)


def solve_positive(M: Array, damping: float | Array, b: Array) -> Array:
    """x[i, r] with (M + εI)x = b, for positive semidefinite M[i, j, r]. LinAlgError if one is singular."""
    size, replications = b.shape
    diagonal = M.diagonal().T + damping
    if size <= 2 or (size <= 12 and replications >= 5 * size):
        system = bordered(size, 1, replications)
        system.A[:], system.diagonal[:], system.b[:, 0] = M, diagonal, b
        x, pivots = system.solve()[0][:, 0], system.diagonal
    else:
        stacked = M.transpose(2, 0, 1).copy()
        np.einsum("rii->ir", stacked)[:] = diagonal
        pivots = np.einsum("rii->ir", np.linalg.cholesky(stacked)) ** 2
        x = np.linalg.solve(stacked, b.T[..., None])[..., 0].T
    if not (pivots > 1e-13 * diagonal).all():
        raise np.linalg.LinAlgError("singular matrix")
    return x
