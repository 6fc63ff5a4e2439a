"""Merge the course's changes to a notebook with a learner's.

A copy remembers what the course gave as its `Origin`: a short hash of each line of each cell. Against that,
a line that differs in the copy is the learner's edit, and one that differs in the course is the course's.
"""

from difflib import SequenceMatcher
from itertools import product
from typing import Any, TypeAlias
from uuid import uuid4
from zlib import crc32

Cell: TypeAlias = dict[str, Any]  # as in a notebook's JSON
Origin: TypeAlias = dict[str, str]  # by each cell's id, in order: the hashes of its lines


def text_of(cell: Cell) -> str:
    return "".join(cell["source"])


def with_text(cell: Cell, text: str) -> Cell:
    """Outputs go with the code that made them."""
    if text == text_of(cell):
        return cell
    unrun: Cell = {"outputs": [], "execution_count": None} if cell["cell_type"] == "code" else {}
    return cell | {"source": text.splitlines(keepends=True)} | unrun


def origin_of(cells: list[Cell]) -> Origin:
    return {cell["id"]: " ".join(_hashes(text_of(cell))) for cell in cells}


def share_kept(origin: Origin, cells: list[Cell]) -> float:
    """The share of the origin's lines that are still among these cells."""
    given = " ".join(origin.values())
    return _overlap(given, "\n".join(map(text_of, cells)))


def merge_cells(origin: Origin, theirs: list[Cell], course: list[Cell]) -> tuple[list[Cell], int]:
    """The cells with both sides' changes, and how many had to be kept in both versions."""
    names, renewed = _recognise(origin, theirs), {cell["id"]: cell for cell in course}
    # Each of the course's cells leads a group, with the learner's own cells that follow it.
    groups: dict[str, list[Cell]] = {"": []}
    group, clashes = groups[""], 0
    for place, cell in enumerate(theirs):
        name = names.get(place, "")
        if name in renewed:
            group = groups[name] = _merge_cell(origin[name].split(), cell, renewed[name])
            clashes += len(group) - 1
        elif not name or _hashes(text_of(cell)) != origin[name].split():
            group.append(cell)
    order = list(groups)
    if [name for name in origin if name in groups] != [name for name in renewed if name in groups]:
        order = ["", *(name for name in renewed if name in groups)]  # the course has moved its cells
    before = ""
    for name, hashes in origin_of(course).items():
        # A cell that the learner deleted comes back only if the course has changed it.
        if name not in groups and origin.get(name) != hashes:
            groups[name] = [renewed[name]]
            order.insert(order.index(before) + 1, name)
        before = name if name in groups else before
    return _with_distinct_ids([cell for name in order for cell in groups[name]], groups), clashes


def _recognise(origin: Origin, cells: list[Cell]) -> dict[int, str]:
    """The origin's id for the cell at each place.

    Pasting and some editors change ids, so half of a cell's lines count for as much as its id.
    """
    likeness = {
        (place, name): _overlap(origin[name], text_of(cell)) + 0.5 * (cell.get("id") == name)
        for (place, cell), name in product(enumerate(cells), origin)
    }
    names: dict[int, str] = {}
    for place, name in sorted(likeness, key=lambda pair: -likeness[pair]):
        if likeness[place, name] >= 0.5 and place not in names and name not in names.values():
            names[place] = name
    return names


def _merge_cell(given: list[str], theirs: Cell, course: Cell) -> list[Cell]:
    """One cell; or, if the two sides' changes clash, the course's and then the learner's."""
    own, new, cell = text_of(theirs), text_of(course), theirs | {"id": course["id"]}
    if _hashes(new) in (given, _hashes(own)):
        return [cell]
    if _hashes(own) == given:
        return [course | {"metadata": theirs["metadata"] | course["metadata"]}]
    if "exercise" in course["metadata"].get("tags", ()):  # an answer is the learner's alone
        return [cell]
    merged = _merge_lines(given, own, new, code=course["cell_type"] == "code")
    return [course, theirs] if merged is None else [with_text(cell, merged)]


def _merge_lines(given: list[str], own: str, new: str, *, code: bool) -> str | None:
    """The text with the learner's edits and the course's, or None if they clash."""
    (kept, learners), (_, courses) = _edits(given, own), _edits(given, new)
    learners = [edit for edit in learners if edit not in courses]
    # The course's new code may rely on a line that the learner has changed or removed.
    if code and any(start < stop for start, stop, _ in learners):
        return None
    if any(a < d and c < b for (a, b, _), (c, d, _) in product(learners, courses)):  # two edits overlap
        return None
    lines, done = list[str](), 0
    for start, stop, replacement in sorted([*courses, *learners], key=lambda edit: edit[:2]):
        lines += [*(kept[k] for k in range(done, start)), *replacement]
        done = stop
    return "\n".join([*lines, *(kept[k] for k in range(done, len(given)))])


def _edits(given: list[str], text: str) -> tuple[dict[int, str], list[tuple[int, int, list[str]]]]:
    """The lines that `text` kept, by their place in `given`; and each (start, stop, what replaced those)."""
    lines, kept, edits = text.split("\n"), dict[int, str](), []
    for change, a, b, c, d in SequenceMatcher(None, given, _hashes(text), autojunk=False).get_opcodes():
        if change == "equal":
            kept.update(zip(range(a, b), lines[c:d], strict=True))
        else:
            edits.append((a, b, lines[c:d]))
    return kept, edits


def _with_distinct_ids(cells: list[Cell], groups: dict[str, list[Cell]]) -> list[Cell]:
    owners = {name: group[0] for name, group in groups.items() if name}
    return [
        cell if "id" in cell and owners.setdefault(cell["id"], cell) is cell else cell | {"id": uuid4().hex}
        for cell in cells
    ]


def _overlap(given: str, text: str) -> float:
    """The share of the `given` hashes that are those of lines of `text`. Blank lines do not count."""
    wanted = set(given.split()) - set(_hashes(""))
    return len(wanted & set(_hashes(text))) / max(len(wanted), 1)


def _hashes(text: str) -> list[str]:
    return [f"{crc32(line.rstrip().encode()):x}" for line in text.split("\n")]
