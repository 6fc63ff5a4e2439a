"""Bring the arrays that people hold, from pymdptoolbox or QuantEcon say, to P[s, a, t] and R[s, a]."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from . import checks
from .checks import Array

MAX_TRANSITIONS = 20_000_000  # S²A; P then takes 160 MB
PAIR_FORM = (
    ". For QuantEcon's state-action pair form, start from P = np.zeros((S, A, S)) and rewards = "
    "np.full((S, A), -np.inf), then set P[s_indices, a_indices] = Q and "
    "rewards[s_indices, a_indices] = R"
)


def check_size(transitions: int) -> None:
    checks.within_limit(
        "The size of P, states² × actions,", transitions, MAX_TRANSITIONS, "Use a smaller MDP."
    )


def transitions(P: Any, actions_first: bool | None) -> tuple[Array, bool | None]:
    """P[s, a, t], and whether it came as [a, s, t], if that was said or its sparse matrices show it."""
    if actions_first not in (None, True, False):
        raise ValueError(f"actions_first must be True or False, but is {actions_first!r}")
    if isinstance(P, Mapping):
        raise ValueError("P is a dict. For Gymnasium's P[s][a], use rt.from_gymnasium(P, gamma=…).")
    sparse, table = _is_sparse_list(P), _dense("P", P)
    if table.ndim != 3 or 0 in table.shape:
        advice = PAIR_FORM if table.ndim == 2 else ""
        raise ValueError(f"P must have shape (states, actions, states), but has shape {table.shape}{advice}")
    first, second, last = table.shape
    if sparse and actions_first is None:
        _refuse_two_readings("P", table)
        actions_first = second == last
    if (second if actions_first else first) != last:
        axes = "(actions, states, states)" if actions_first else "(states, actions, states)"
        advice = ". For P[a, s, s'], pass actions_first=True" if second == last else ""
        raise ValueError(f"P must have shape {axes}, but has shape {table.shape}{advice}")
    return np.ascontiguousarray(table.swapaxes(0, 1)) if actions_first else table, actions_first


def rewards(R: Any, P: Array, actions_first: bool | None) -> Array:
    """The expected reward [s, a], or −inf where the action is unavailable. R is [s], [s, a] or like P."""
    S, A, _ = P.shape
    table = _dense("R", R)
    checks.finite("R", np.where(table == -np.inf, 0.0, table), table.shape)
    if _is_sparse_list(R) and actions_first is None:
        _refuse_two_readings("R", table)
    if table.shape == (S,):
        return np.repeat(table[:, None], A, axis=1)
    if table.shape == (S, A):
        return table
    if table.shape == (A, S, S) and actions_first:
        table = table.swapaxes(0, 1)
    if table.shape != P.shape:
        advice = ". For R[a, s], pass its transpose, R.T" * (table.shape == (A, S))
        raise ValueError(
            f"R must have shape {(S, A)}, {(S,)} or that of P, but has shape {table.shape}{advice}"
        )
    barred = table == -np.inf
    unavailable = barred.all(2) | (barred & (P > 0)).any(2)
    expected = np.einsum("sat,sat->sa", np.nan_to_num(P, posinf=0, neginf=0), np.where(barred, 0.0, table))
    return np.where(unavailable, -np.inf, expected)


def _refuse_two_readings(name: str, matrices: Array) -> None:
    if (size := len(matrices)) > 1 and matrices.shape == (size, size, size):
        raise ValueError(
            f"{name} is {size} matrices of {size} × {size}, which could be one for each action or one for "
            "each state. Say which with actions_first=True or actions_first=False."
        )


def _dense(name: str, array: Any) -> Array:
    """One array, from an array, a sparse matrix or a list of either. Its size is checked first."""
    if _is_list(array):
        check_size(sum(map(_entries, array)))
        return checks.numbers(name, [_filled_in(part) for part in array])
    check_size(_entries(array))
    return checks.numbers(name, _filled_in(array))


def _entries(array: Any) -> int:
    """How many numbers it would hold as one dense array, found without making that."""
    if _is_list(array):
        return len(array) * _entries(array[0])
    return math.prod(map(int, getattr(array, "shape", ())))


def _filled_in(matrix: Any) -> Any:
    return matrix.toarray() if hasattr(matrix, "toarray") else matrix


def _is_list(array: Any) -> bool:
    """pymdptoolbox also keeps its matrices in an array of objects."""
    of_objects = isinstance(array, np.ndarray) and array.dtype == object and array.ndim > 0
    return (of_objects or isinstance(array, list | tuple)) and len(array) > 0


def _is_sparse_list(array: Any) -> bool:
    return _is_list(array) and any(hasattr(matrix, "toarray") for matrix in array)
