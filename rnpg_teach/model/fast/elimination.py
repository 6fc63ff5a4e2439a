"""Solve many small linear systems at once, one for each replication r on the last axis.

LAPACK pays a fixed price for every matrix. Gaussian elimination written over r pays it once. The
matrices here are diagonally dominant or positive definite, so no row ever needs swapping.
"""

import numpy as np

from ..checks import Array

BUFFER = 256  # elements; with NumPy's usual buffer, a broadcast operand is copied before it is used


def solve_bordered(M: Array, size: int) -> tuple[Array, Array]:
    """x[i, m, r] with Ax = b, and y[i, r] with yA = c, where M is A with m columns b and a row c around it.

    Without that row, y is empty. M is overwritten by A = LU, and its diagonal is left holding the pivots.
    """
    with np.errstate(all="ignore"):  # leaving this also restores the buffer's size
        np.setbufsize(BUFFER)
        for k in range(size):
            row, rest = M[k, k + 1 :], M[k + 1 :, k + 1 :]
            row /= M[k, k]
            rest -= M[k + 1 :, k, None] * row
        x = M[:size, size:].copy()  # L⁻¹b so far
        for k in range(size - 1, 0, -1):
            above = x[:k]
            above -= M[:k, k, None] * x[k]
        y = M[size, :size] if len(M) > size else x[:0]  # cU⁻¹ so far
        for k in reversed(range(len(y))):
            known, before = y[k], y[:k]
            known /= M[k, k]
            if k:
                before -= M[k, :k] * known
    return x, y


def solve_positive(M: Array, b: Array) -> Array:
    """x[i, r] with Mx = b, for positive definite M[i, j, r]. LinAlgError if one is singular."""
    size, replications = b.shape
    diagonal = M.diagonal().T
    if size <= 2 or (size <= 12 and replications >= 6 * size):
        bordered = np.concatenate([M, b[:, None]], axis=1)
        x, pivots = solve_bordered(bordered, size)[0][:, 0], bordered.diagonal().T
    else:
        stacked = M.transpose(2, 0, 1)
        pivots = np.einsum("rii->ir", np.linalg.cholesky(stacked)) ** 2
        x = np.linalg.solve(stacked, b.T[..., None])[..., 0].T
    if not (pivots > 1e-13 * diagonal).all():
        raise np.linalg.LinAlgError("singular matrix")
    return x
