"""Six small problems, each chosen because it shows one thing."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from .checks import Array
from .mdp import MDP, Grid
from .problem import Problem

GAMMA = 0.9
RIGHT = 1  # the action; 0 is left


@cache
def corridor() -> Problem:
    """The short corridor, whose best policy is random (Sutton and Barto, 2018, Example 13.1).

    The middle of its three cells reverses both moves, and one parameter must serve all three.
    """
    return Problem(_corridor(), _on_right([[1], [1], [1], [0]]), name="corridor")


@cache
def skewed_corridor() -> Problem:
    """The corridor with a doubled feature in the middle cell: a shared Fisher moves its resting point."""
    return Problem(_corridor(), _on_right([[1], [2], [1], [0]]), name="skewed_corridor")


@cache
def twin() -> Problem:
    """Two corridors in a loop with a parameter each, so the optimum lies inside a plane we can draw."""
    return Problem(_loop(), _on_right(3 * [[1, 0]] + 3 * [[0, 1]]), (-1.5, 2), (-3, 3), name="twin")


@cache
def tilted_twin() -> Problem:
    """The twin with mixed features: F is not diagonal, and the flow ends against a wall."""
    features = _on_right(3 * [[1, 0]] + 3 * [[2, 1]])
    return Problem(_loop(), features, (-1.5, -1), (-3, 0), name="tilted_twin")


@cache
def kakade() -> Problem:
    """Two states on which the plain gradient stalls (after Kakade, A Natural Policy Gradient, 2001)."""
    P = np.eye(2)[[[0, 1], [1, 0]]]
    mdp = MDP(P, [[1, 0], [2, 0]], GAMMA, [0.8, 0.2], ["poor", "rich"], ["stay", "switch"])
    mdp = mdp.described(sentence="Staying pays 1 when poor and 2 when rich, and switching pays nothing.")
    features = [[[1, 0], [0, 0]], [[0, 1], [0, 0]]]
    return Problem(mdp, features, (1.4, -2.2), (-10, 10), name="kakade")


@cache
def grid() -> Problem:
    """A slippery 4×4 grid with a tabular policy. The bottom right cell pays 1 and leads to the start."""
    side, slip = 4, 0.1
    layout = Grid(side, side, ((0, -1), (1, 0), (0, 1), (-1, 0)), marks=("",) * (side**2 - 1) + ("goal",))
    row, column = np.divmod(np.arange(side**2), side)
    right, down = np.transpose(layout.moves)
    target = np.clip(row[:, None] + down, 0, side - 1) * side + np.clip(column[:, None] + right, 0, side - 1)
    intended, start = np.eye(side**2)[target], np.eye(side**2)[0]
    P = (1 - slip) * intended + slip * intended.mean(1, keepdims=True)
    R = np.zeros((side**2, 4))
    P[-1], R[-1] = start, 1
    names = [f"r{r + 1}c{c + 1}" for r, c in zip(row, column, strict=True)]
    mdp = MDP(P, R, GAMMA, start, names, ["up", "right", "down", "left"], grid=layout)
    sentence = "A grid on which one move in ten is random. The goal pays 1 and leads back to the start."
    return Problem(mdp.described(sentence=sentence), bounds=(-10, 10), name="grid")


PROBLEMS: dict[str, Callable[[], Problem]] = {
    make.__name__: make for make in (twin, tilted_twin, corridor, skewed_corridor, kakade, grid)
}


def _corridor() -> MDP:
    successors = [[0, 1], [2, 0], [1, 3], [3, 3]]
    R = np.array([[-1, -1], [-1, -1], [-1, -1], [0, 0]])
    sentence = (
        "A corridor whose middle cell swaps left and right. Each move costs 1 until the goal is reached."
    )
    return _cells(successors, R, ["start", "reversed", "last", "goal"], rows=1).described(sentence=sentence)


def _loop() -> MDP:
    successors = [[0, 1], [2, 0], [1, 3], [3, 4], [5, 3], [4, 0]]
    R = np.zeros((6, 2))
    R[[2, 5], RIGHT] = 1
    names = [f"{which} {cell}" for which in "AB" for cell in ("start", "reversed", "last")]
    sentence = "Two corridors in a loop. Each middle cell swaps left and right, and each exit pays 1."
    return _cells(successors, R, names, rows=2).described(sentence=sentence)


def _cells(successors: list[list[int]], R: Array, names: list[str], *, rows: int) -> MDP:
    certain = np.eye(len(names))
    layout = Grid(rows, len(names) // rows, moves=((-1, 0), (1, 0)))
    return MDP(certain[successors], R, GAMMA, certain[0], names, ["left", "right"], grid=layout)


def _on_right(by_state: Sequence[Sequence[float]]) -> Array:
    return np.stack([np.zeros_like(by_state), np.array(by_state)], axis=1)
