"""Bring a learner's copy of a notebook up to date.

A copy of format 2 holds its origin in its metadata. Format 1, from release 0.1.0, held none.
`format1.json` has the origin of each of that release's notebooks, and the names that have since moved.
A later notebook that was taken straight from the repository, as on Binder, has no origin that we can know.
"""

import json
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

from .merge import Cell, Origin, merge_cells, origin_of, share_kept, text_of, with_text

Notebook: TypeAlias = dict[str, Any]  # its JSON

KEY, FORMAT = "rnpg_teach", 2
QUOTATION = re.compile(r"""show_source\(\s*([\w.]+)(?:,\s*(?:"[^"]*"|'[^']*'))*,?\s*\)""")
IMPORT = re.compile(r"^(from \S+ import|import \S+ as|import) (\w+(?:, \w+)*)$", re.MULTILINE)


def stamped(notebook: Notebook, name: str, course: Notebook) -> bytes:
    """The file of a notebook that began as `course`, which the course calls `name`."""
    stamp = {"format": FORMAT, "notebook": name, "origin": origin_of(course["cells"])}
    whole = notebook | {"metadata": notebook["metadata"] | {KEY: stamp}}
    return f"{json.dumps(whole, indent=1, ensure_ascii=False)}\n".encode()


def provenance(copy: Notebook, course: Iterable[Notebook], least_share: float) -> tuple[str, Origin]:
    """Which of the course's notebooks this began as, and what that held then. A ValueError if none.

    One of format 1 is known by its lines, of which it must have kept `least_share`.
    """
    if stamp := copy["metadata"].get(KEY):
        if stamp["format"] > FORMAT:
            raise ValueError("it comes from a later release")
        return stamp["notebook"], stamp["origin"]
    origins: dict[str, Origin] = _format1()["origins"]
    name = max(origins, key=lambda name: share_kept(origins[name], copy["cells"]))
    of_format1 = share_kept(origins[name], copy["cells"])
    of_today = max((share_kept(origin_of(each["cells"]), copy["cells"]) for each in course), default=0)
    if max(of_format1, of_today) < least_share:
        raise ValueError("it is not a copy of the course's")
    if of_today > of_format1:  # merged as format 1, it would get each newer cell a second time
        raise ValueError("it does not record which version of the course it came from")
    return name, origins[name]


def updated(copy: Notebook, origin: Origin, course: Notebook) -> tuple[Notebook, int]:
    """`copy` with the course's changes, and how many cells it now has in two versions."""
    cells, clashes = merge_cells(origin, copy["cells"], course["cells"])
    cells = _with_needed_imports(cells, copy["cells"])
    if KEY not in copy["metadata"]:
        cells = [
            with_text(cell, _with_todays_names(text_of(cell))) if _is_code(cell) else cell for cell in cells
        ]
    return copy | {"cells": cells, "nbformat_minor": max(copy["nbformat_minor"], 5)}, clashes  # 5 has ids


def _with_needed_imports(cells: list[Cell], before: list[Cell]) -> list[Cell]:
    """An import that the course has dropped stays, if the learner's own code uses it."""
    needed = dict.fromkeys(
        f"{statement} {name}"
        for statement, names in IMPORT.findall(_code(before))
        for name in names.split(", ")
        if _used_before_imported(name, _code(cells)) and not _used_before_imported(name, _code(before))
    )
    first = next(filter(_is_code, cells), None)
    return [with_text(cell, "\n".join([text_of(cell), *needed])) if cell is first else cell for cell in cells]


def _used_before_imported(name: str, code: str) -> bool:
    first = re.search(rf"^.*(?<![\w.]){name}\b(?! as )", code, re.MULTILINE)
    return first is not None and not re.match(r"(from|import) ", first[0])


def _code(cells: list[Cell]) -> str:
    return "\n".join(text_of(cell) for cell in cells if _is_code(cell))


def _with_todays_names(code: str) -> str:
    for old, new in _format1()["moved"].items():
        code = re.sub(rf"\b{re.escape(old)}\b", new, code)
    # In format 1, `show_source` also took a first and a last line, and some of what it quoted has gone.
    quoted = _format1()["quoted"]
    return QUOTATION.sub(lambda call: f"show_source({quoted.get(call[1], call[1])})", code)


def _is_code(cell: Cell) -> bool:
    return cell["cell_type"] == "code"


@cache
def _format1() -> dict[str, Any]:
    return json.loads(Path(__file__).with_name("format1.json").read_bytes())
