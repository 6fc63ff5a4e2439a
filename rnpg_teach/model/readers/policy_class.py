"""A problem's features, θ0 and box, as the sheets `features` and `parameters`, and back again."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from ..checks import Array
from ..mdp import MDP
from ..problem import BOX, Problem
from . import cells
from .sheet import Rows, Sheet

PAIR = ("state", "action")
PARAMETERS = {"theta0": 0.0, "low": BOX[0], "high": BOX[1]}  # each column, and what an empty cell means


def read_features(sheet: Sheet, columns: Mapping[int, str], mdp: MDP, marks: str) -> Array:
    """features[s, a, i], from these columns. Only a pair that offers no choice may be left out."""
    features, pairs = np.zeros((*mdp.R.shape, len(columns))), _pairs(sheet, mdp)
    needed = mdp.available & (~mdp.terminal & (mdp.available.sum(1) > 1))[:, None]
    marks = cells.decimal_marks((cell for k in columns for cell in sheet.cells(k)), marks)
    for i, (k, name) in enumerate(columns.items()):
        given = sheet.by_name(k, pairs, lambda cell: cells.number(cell, marks))
        for s, a in np.ndindex(mdp.R.shape):
            if (pair := (mdp.states[s], mdp.actions[a])) not in given and needed[s, a]:
                raise ValueError(
                    f"The feature {name!r} has no value for state {pair[0]!r}, action {pair[1]!r}."
                )
            features[s, a, i] = given.get(pair, 0)
    return features


def read_parameters(rows: Rows, features: list[str], mdp: MDP) -> dict[str, Any]:
    """θ0 and the box. A row names a feature, or for a tabular policy a state and an action."""
    sheet = Sheet(rows, ["feature"] if features else PAIR, list(PARAMETERS))
    if unknown := [name for name in sheet.others.values() if name.casefold() not in ("", "note", "notes")]:
        raise ValueError(f"The column {unknown[0]!r} is none of {', '.join(PARAMETERS)} and notes.")
    every: list[Any] = features or [(state, action) for state in mdp.states for action in mdp.actions]
    names = sheet.read("feature", _one_of(features)) if features else _pairs(sheet, mdp)
    given = {column: sheet.by_name(column, names, cells.bound) for column in PARAMETERS}
    theta0, *box = (
        [given[column].get(name, usual) for name in every] for column, usual in PARAMETERS.items()
    )
    return {"theta0": theta0, "bounds": tuple(wall[0] if len(set(wall)) == 1 else wall for wall in box)}


def to_sheets(problem: Problem) -> dict[str, Rows]:
    mdp, sheets = problem.mdp, dict[str, Rows]()
    head, names = list(PAIR), [[state, action] for state in mdp.states for action in mdp.actions]
    if problem.features is not None:
        features = [f"feature {i + 1}" for i in range(problem.size)]
        values = problem.features.reshape(len(names), -1).tolist()
        sheets["features"] = [head + features, *(pair + row for pair, row in zip(names, values, strict=True))]
        head, names = ["feature"], [[name] for name in features]
    numbers = np.column_stack([problem.theta0, *problem.box]).tolist()
    typed = ([value if np.isfinite(value) else str(value) for value in row] for row in numbers)
    return sheets | {
        "parameters": [head + list(PARAMETERS), *(a + b for a, b in zip(names, typed, strict=True))]
    }


def _pairs(sheet: Sheet, mdp: MDP) -> list[tuple[str, str]]:
    states, actions = sheet.read("state", _one_of(mdp.states)), sheet.read("action", _one_of(mdp.actions))
    return list(zip(states, actions, strict=True))


def _one_of(names: Iterable[str]) -> Callable[[Any], str]:
    known = set(names)

    def read(cell: Any) -> str:
        if (name := cells.name(cell)) not in known:
            raise ValueError(f"{name!r} is not named in the other sheets")
        return name

    return read
