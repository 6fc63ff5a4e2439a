"""Whether a column, sheet or array that we do not know was meant to change the MDP.

Left unread, it would give a wrong MDP in silence. Each function takes `lacking`, those keys of HINTS that
the file has not given, and returns the one that its cells seem meant for, or None.
"""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from difflib import get_close_matches
from itertools import zip_longest
from typing import Any

from . import cells
from .sheet import Rows, column_of

HINTS = {  # what a name for each might look like
    "terminal": r"\btermin|terminal|absorb|\b(final|ends?|done)\b",
    "start": r"start(?!ed)|\binit|\brho|ρ",
    "gamma": r"^(gamma|discount( factor| rate)?|γ)\W*$",
    "features": r"^(features?|phi|φ|ϕ)(\b|\d)",
}
REMEDIES = {
    "terminal": "Mark terminal states in the table's column 'terminal'",
    "start": "Put the start in the table's column 'start'",
    "gamma": "Put the discount in the table's column 'gamma'",
    "features": "Give the features a sheet 'features', with the columns state and action",
}


def named_like(name: str, lacking: Collection[str]) -> str | None:
    words = name.casefold().replace("_", " ")
    close = get_close_matches(words, set(lacking) & {"terminal", "start"}, cutoff=0.8)
    return next((kind for kind in lacking if re.search(HINTS[kind], words) or kind in close), None)


def filled_like(values: Sequence[Any], states: Sequence[Any], lacking: Collection[str]) -> str | None:
    """True on some rows and not on others may be `terminal`. A probability for each state may be `start`."""
    if (
        "terminal" in lacking
        and all(map(cells.is_flag, set(values)))
        and len(set(map(cells.flag, set(values)))) == 2
    ):
        return "terminal"
    with suppress(ValueError):
        given = {(state, cell) for state, cell in zip(states, values, strict=True) if not cells.blank(cell)}
        chances = dict(given)
        uneven = len({chances.get(state) for state in states}) > 1  # an even start is the default anyway
        if "start" in lacking and len(chances) == len(given) and uneven:
            return "start" if abs(sum(map(cells.probability_or_flag, chances.values())) - 1) < 0.011 else None
    return None


def meant_as(
    title: str, rows: Rows, states: Collection[str], lacking: Collection[str], gamma: float | None
) -> str | None:
    """What cells outside the table seem to give: by their title, by a label, or beside the names of states.

    A discount that equals the `gamma` of the call changes nothing.
    """
    columns = list(zip_longest(*([cells.text(cell) for cell in row] for row in rows), fillvalue=""))

    def gives(kind: str, text: str) -> bool:
        if kind in ("start", "terminal"):
            return text in states
        with suppress(ValueError):
            value = cells.number(text)
            return kind == "features" or (0 < value <= 1 and value != gamma)
        return False

    if (kind := named_like(title, lacking)) and any(
        gives(kind, text) for column in columns for text in column
    ):
        return kind
    labels = {
        text: column_of(text)
        for text in {text for column in columns for text in column if text[:1].isalpha()}
    }
    for column, beside in zip_longest(columns, columns[1:], fillvalue=()):
        for k, text in enumerate(column):
            kind, values = labels.get(text), (*beside[k : k + 1], *column[k + 1 : k + 2])
            if kind in lacking and text not in states and any(gives(str(kind), value) for value in values):
                return kind
    names = max(columns, key=lambda column: sum(text in states for text in column), default=())
    places = [k for k, text in enumerate(names) if text in states]
    for column in (column for column in columns if column is not names and places):
        heading, entries = column[places[0] - 1] * (places[0] > 0), [column[k] for k in places]
        if column is columns[0] and entries == list(map(str, range(len(entries)))):
            continue  # an index
        by_state = dict.fromkeys(states, "") | dict(zip((names[k] for k in places), entries, strict=True))
        filled = filled_like([*by_state.values()], [*by_state], lacking)
        if kind := named_like(heading, set(lacking) - {"gamma"}) or filled:
            return kind
    return None
