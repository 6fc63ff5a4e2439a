"""The rows under a header, read a column at a time. A fault is reported by its row and column."""

import re
from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np

from .. import checks
from ..checks import Array
from . import cells

Rows: TypeAlias = Sequence[Sequence[Any]]

MAX_ROWS = 2**20  # a whole sheet, since some programs write out its empty rows too
TITLE_ROWS = 50  # the header is looked for in this many rows
REQUIRED = ("state", "action", "next_state", "probability", "reward")
OPTIONAL = ("terminal", "start", "state_order", "action_order", "gamma")
ALIASES = {
    "state": ["idstatefrom"],
    "action": ["idaction"],
    "next_state": ["idstateto"],
    "probability": ["prob"],
    "terminal": ["terminated", "done", "isterminal"],
    "start": ["startprobability", "startprob", "isstart", "rho0"],
    "gamma": ["discount", "discountfactor", "γ"],
}
SPELLINGS = {
    spelling: column
    for column in REQUIRED + OPTIONAL
    for spelling in [column.replace("_", ""), *ALIASES.get(column, ())]
}


def column_of(cell: Any) -> str:
    """Which of our columns a cell names, whatever its case and spacing; or else its own text."""
    return SPELLINGS.get(re.sub(r"[\W_]", "", cells.text(cell).casefold()), cells.text(cell))


def likeness(rows: Rows, wanted: Sequence[str] = REQUIRED) -> list[int]:
    """How many of the wanted columns each of the first rows names."""
    first_rows = rows[:TITLE_ROWS] or [[]]
    return [len({column_of(cell).casefold() for cell in row} & set(wanted)) for row in first_rows]


class Sheet:
    """`rows` are keyed by their numbers, counted from 1 as a spreadsheet does, and `top` is the header's.

    `others` holds the names of the columns that are neither required nor optional, by their places.
    """

    def __init__(
        self, rows: Rows, required: Sequence[str], optional: Sequence[str], example: str = ""
    ) -> None:
        """`example` is shown to someone whose rows have no header at all."""
        checks.within_limit("The number of rows", len(rows), MAX_ROWS, "Use an .npz file.")
        top, known = int(np.argmax(likeness(rows, required))), {*required, *optional}
        names = [cells.text(cell) for cell in (rows[top] if rows else ())]
        self.header = [ours if (ours := column_of(name).casefold()) in known else name for name in names]
        if missing := [column for column in required if column not in self.header]:
            found = len(missing) < len(required)
            fault = f"Row {top + 1} has no column {missing[0]!r}" if found else "No header was found"
            raise ValueError(
                f"{fault}. The table needs the columns {', '.join(required)}.{example * (not found)}"
            )
        if twice := [name for name in self.header if name in known and self.header.count(name) > 1]:
            raise ValueError(f"Row {top + 1} names the column {twice[0]!r} twice.")
        self.top = top + 1
        self.rows = {k + 1: rows[k] for k in range(top + 1, len(rows)) if any(map(cells.text, rows[k]))}
        if not self.rows:
            raise ValueError("The table has a header but no rows.")
        width = max(k for k, name in enumerate(names) if name) + 1
        self.others = {k: name for k, name in enumerate(self.header[:width]) if name not in known}
        for number, row in self.rows.items():
            if any(map(cells.text, row[width:])):
                raise ValueError(
                    f"Row {number} has more cells than the header has names. Name the extra column, or if "
                    "a number or a name holds a comma, put it in quotes."
                )

    def cells(self, column: str | int) -> list[Any]:
        """By its name or its place. An optional column that is absent is empty."""
        if isinstance(column, str) and column not in self.header:
            return [None] * len(self.rows)
        k = column if isinstance(column, int) else self.header.index(column)
        return [row[k] if k < len(row) else None for row in self.rows.values()]

    def read(self, column: str | int, meaning: Callable[[Any], Any]) -> list[Any]:
        values, once = [], lru_cache(maxsize=None, typed=True)(meaning)  # most cells repeat
        for number, cell in zip(self.rows, self.cells(column), strict=True):
            try:
                if isinstance(cell, cells.Unsaved):
                    raise ValueError(
                        f"the formula {cell} has no saved value. Open and save it in a spreadsheet"
                    )
                values.append(once(cell))
            except ValueError as error:
                raise ValueError(f"{self._place(number, column)}: {error}.") from None
        return values

    def by_name(
        self, column: str | int, names: Sequence[Any], meaning: Callable[[Any], float]
    ) -> dict[Any, float]:
        """A column that says something of a name, on one of that name's rows or alike on several."""
        found: dict[Hashable, float] = {}
        values = self.read(column, lambda cell: None if cells.blank(cell) else meaning(cell))
        for number, name, value in zip(self.rows, names, values, strict=True):
            if value is not None and found.setdefault(name, value) != value:
                raise ValueError(
                    f"{self._place(number, column)}: {name!r} has {value:g}, but {found[name]:g} above. "
                    "Give it the same value on each of its rows, or on just one."
                )
        return found

    def where(self, outcomes: Array) -> str:
        """Such as " (rows 2, 5)", for the outcomes at these places."""
        numbers = np.array(list(self.rows))[outcomes]
        listed = ", ".join(map(str, numbers[:8])) + (", …" if len(numbers) > 8 else "")
        return f" (row{'s' * (len(numbers) > 1)} {listed})"

    def _place(self, number: int, column: str | int) -> str:
        return f"Row {number}, column {self.header[column] if isinstance(column, int) else column!r}"
