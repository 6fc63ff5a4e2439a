"""Whether a column, sheet or array that we do not know was meant to change the MDP."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from difflib import get_close_matches
from typing import Any

from . import cells

HINTS = {
    "terminal": r"\btermin|terminal|absorb|\b(final|ends?|done)\b",
    "start": r"start|\binit|\brho|ρ",
    "gamma": r"^(gamma|discount( factor| rate)?|γ)\W*$",
    "features": r"^(features?|phi|φ|ϕ)(\b|\d)",
}


def named_like(name: str, kinds: Collection[str]) -> str | None:
    words = name.casefold().replace("_", " ")
    close = get_close_matches(words, set(kinds) & {"terminal", "start"}, cutoff=0.8)
    return next((kind for kind in kinds if re.search(HINTS[kind], words) or kind in close), None)


def filled_like(values: Sequence[Any], states: Sequence[Any], kinds: Collection[str]) -> str | None:
    """True on some rows and not on others may be `terminal`. A probability for each state may be `start`."""
    if (
        "terminal" in kinds
        and all(map(cells.is_flag, set(values)))
        and len(set(map(cells.flag, set(values)))) == 2
    ):
        return "terminal"
    with suppress(ValueError):
        given = {(state, cell) for state, cell in zip(states, values, strict=True) if not cells.blank(cell)}
        chances = dict(given)
        if "start" in kinds and len(chances) == len(given) and len(set(states)) > 1:
            return "start" if abs(sum(map(cells.chance, chances.values())) - 1) < 0.011 else None
    return None
