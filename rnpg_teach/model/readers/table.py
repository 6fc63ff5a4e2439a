"""An MDP as a table with a row for each outcome, and back again."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from .. import checks
from ..checks import Array
from ..mdp import MDP
from . import cells
from .outcomes import Outcomes, Start
from .sheet import MAX_ROWS, OPTIONAL, REQUIRED, Rows, Sheet
from .suspects import filled_like, named_like

EXAMPLE = """ Write a row for each outcome, like this:

state,action,next_state,probability,reward,terminal
work,try,work,0.5,3,false
work,try,done,0.5,3,true"""


def outcomes_sheet(rows: Rows) -> Sheet:
    return Sheet(rows, REQUIRED, OPTIONAL, EXAMPLE)


def own_gamma(sheet: Sheet) -> float | None:
    return sheet.by_name("gamma", ["the MDP"] * len(sheet.rows), cells.number).get("the MDP")


def from_sheet(sheet: Sheet, gamma: float, start: Start | None, usual_marks: str) -> MDP:
    """`usual_marks` are the decimal marks to assume if the sheet's own numbers do not show them."""
    named = sheet.read("state", cells.name)
    state_order = sheet.by_name("state_order", named, cells.number)
    if start is None:
        start = sheet.by_name("start", named, cells.probability_or_flag) or None
    ends = _take_terminal_states(sheet)
    state, action, next_state = (sheet.read(column, cells.name) for column in REQUIRED[:3])
    # pandas writes 1 as 1.0 in a column that has an empty cell.
    listed = {name.removesuffix(".0"): name for name in named if re.fullmatch(r"-?\d+(\.0)?", name)}
    spelled = {name: listed.get(name.removesuffix(".0"), name) for name in set(next_state) - set(named)}
    next_state = [spelled.get(name, name) for name in next_state]
    states = _names("state", {*named, *next_state}, state_order)
    actions = _names("action", set(action), sheet.by_name("action_order", action, cells.number))
    marks = cells.decimal_marks([*sheet.cells("probability"), *sheet.cells("reward")], usual_marks)
    outcomes = Outcomes(
        states,
        actions,
        _places(state, states),
        _places(action, actions),
        _places(next_state, states),
        np.array(sheet.read("probability", cells.probability)),
        np.array(sheet.read("reward", partial(cells.number, marks=marks))),
        np.array(sheet.read("terminal", cells.flag)) | [name in ends for name in next_state],
        sheet.cells("probability"),
        sheet.where,
    )
    return outcomes.mdp(gamma, start)


def refuse_suspect_columns(sheet: Sheet, lacking: list[str]) -> None:
    """Refuse a column that we would not read, if it seems meant for one of those `lacking`."""
    states = sheet.read("state", cells.name)
    pairs = list(zip(states, sheet.cells("action"), strict=True))
    for k, name in sheet.others.items():
        typed = [cells.text(cell) for cell in sheet.cells(k)]
        # Zeros and ones can pass for true and false: an index of two rows, or each pair's sum of 1.
        is_index = k == 0 and typed == ["0", "1"]
        with_one = {
            pair for pair, cell in zip(pairs, typed, strict=True) if re.fullmatch(r"1([.,]0*)?", cell)
        }
        harmless = is_index or with_one == set(pairs) or named_like(name, ["features"])
        if kind := named_like(name, lacking) or (not harmless and filled_like(typed, states, lacking)):
            raise ValueError(
                f"Row {sheet.top} has a column {name!r}. Name it {kind!r} if that is what it holds, "
                "and otherwise remove it."
            )


def _take_terminal_states(sheet: Sheet) -> set[str]:
    """Remove the rows that only name a state and call it terminal, and give those names."""
    names, flags = sheet.read("state", cells.name), sheet.read("terminal", cells.flag)
    rows = zip(sheet.rows, names, flags, *map(sheet.cells, REQUIRED[1:]), strict=True)
    bare = {number: name for number, name, flag, *rest in rows if flag and all(map(cells.blank, rest))}
    if len(bare) == len(sheet.rows):
        raise ValueError("The table has terminal states but no outcomes.")
    sheet.rows = {number: row for number, row in sheet.rows.items() if number not in bare}
    return set(bare.values())


def to_rows(mdp: MDP) -> Iterator[list[Any]]:
    """The header and the rows that `from_sheet` reads back as this MDP."""
    checks.within_limit("The number of rows", 1 + int(np.count_nonzero(mdp.P)), MAX_ROWS, "Save it as .npz.")
    for name in (*mdp.states, *mdp.actions):
        if not name.strip() or not name.isprintable() or cells.name(name) != name:
            raise ValueError(
                f"A table would not keep the name {name!r} as it is. Change it, or save as .npz."
            )
    if not (used := mdp.available.any(0)).all():
        raise ValueError(
            f"No state offers {mdp.actions[used.argmin()]!r}, so a table would lose it. Save as .npz."
        )
    # The two columns of order are written only if sorting would not give the names back as they are.
    ordered = all(
        list(each) == _in_order(set(each), {}) and not _lookalikes(each) for each in (mdp.states, mdp.actions)
    )
    width = len(REQUIRED) + (2 if ordered else 4)
    yield [*REQUIRED, *OPTIONAL][:width]
    for s, a, t in np.argwhere(mdp.P).tolist():
        numbers = float(mdp.P[s, a, t]), float(mdp.R[s, a]), bool(mdp.terminal[t]), float(mdp.rho0[s]), s, a
        yield [mdp.states[s], mdp.actions[a], mdp.states[t], *numbers][:width]


def _in_order(names: set[str], given: dict[str, float]) -> list[str]:
    """By their given places, then as in a dictionary, with 2 before 10. Row order plays no part."""

    def place(name: str) -> tuple[float, list[str | int], str]:
        pieces = re.split(r"(\d{1,100})", name.casefold())
        return (
            given.get(name, np.inf),
            [int(piece) if k % 2 else piece for k, piece in enumerate(pieces)],
            name,
        )

    return sorted(names, key=place)


def _names(kind: str, names: set[str], given: dict[str, float]) -> list[str]:
    ordered = _in_order(names, given)
    if not given and (pair := _lookalikes(ordered)):
        raise ValueError(
            f"The {kind}s {pair[0]!r} and {pair[1]!r} look like one name typed in two ways. Spell them "
            f"alike, or if they do differ, number them in a column {kind}_order."
        )
    return ordered


def _lookalikes(names: Sequence[str]) -> tuple[str, str] | None:
    first: dict[str, str] = {}
    pairs = ((first.setdefault(cells.folded(name), name), name) for name in names)
    return next((pair for pair in pairs if pair[0] != pair[1]), None)


def _places(names: list[str], order: list[str]) -> Array:
    place = {name: k for k, name in enumerate(order)}
    return np.array([place[name] for name in names])
