"""The sheets of an .xlsx file, read and written."""

import io
import re
import warnings
import zipfile
from collections.abc import Collection, Mapping, Sequence
from itertools import islice, zip_longest
from typing import Any

from . import cells
from .sheet import MAX_ROWS, REQUIRED, Rows, likeness
from .suspects import filled_like, named_like

REMEDIES = {
    "terminal": "Mark terminal states in the table's column 'terminal'",
    "start": "Put the start in the table's column 'start'",
    "gamma": "Put the discount in the table's column 'gamma'",
    "features": "Name the sheet of features 'features'",
}
FRAGILE = r"xl/(drawings/drawing|charts|media|pivot|embeddings|slicers|threadedComments|richData)"


def read_workbook(content: bytes) -> dict[str, Rows]:
    """A formula counts as the value saved with it, and is `Unsaved` if there is none."""
    from openpyxl import load_workbook

    def read(*, data_only: bool) -> dict[str, list[tuple[Any, ...]]]:
        sheets = load_workbook(io.BytesIO(content), read_only=True, data_only=data_only).worksheets
        for sheet in sheets:
            sheet.reset_dimensions()  # some programs record them wrongly
        return {sheet.title: list(islice(sheet.rows, MAX_ROWS + 1)) for sheet in sheets}

    try:
        # It warns of styles and validation rules that it drops, none of which we read.
        with warnings.catch_warnings(action="ignore"):
            typed = saved = read(data_only=False)
            if any(cell.data_type == "f" for rows in typed.values() for row in rows for cell in row):
                saved = read(data_only=True)
        # Programs that cannot calculate set this, and some then save 0 for every formula.
        stale = re.search(
            b'fullCalcOnLoad="(1|true)"', zipfile.ZipFile(io.BytesIO(content)).read("xl/workbook.xml")
        )
    except Exception as error:  # openpyxl has no error of its own for a damaged file
        raise ValueError(f"This is not a readable .xlsx workbook ({error}).") from None

    def value(cell: Any, result: Any) -> Any:
        unsaved = (result.value is None and result.data_type != "str") or (stale and not result.value)
        return (
            cells.Unsaved(getattr(cell.value, "text", cell.value))
            if cell.data_type == "f" and unsaved
            else result.value
        )

    return {
        title: [list(map(value, *both)) for both in zip(rows, saved[title], strict=True)]
        for title, rows in typed.items()
    }


def is_policy_sheet(title: str, rows: Rows) -> bool:
    """A sheet of notes may be called "parameters" too, but then has none of our columns."""
    kind = title.strip().casefold()
    return kind == "features" or (
        kind == "parameters" and any(likeness(rows, ["feature", "action", "theta0"]))
    )


def refuse_suspect_sheet(title: str, rows: Rows, states: Sequence[str], kinds: Collection[str]) -> None:
    """By its title, by a label beside a value, or by what stands beside the names of states."""
    known, table = set(states), [[cells.text(cell) for cell in row] for row in rows]
    labels = [row[0] for row in table if len(row) > 1 and row[1] and len(row[0].split()) <= 2]
    by_state = [row for row in table if row and row[0] in known]
    names, *columns = zip_longest(*by_state, fillvalue="") if by_state else [()]
    if by_state:
        labels += table[max(table.index(by_state[0]) - 1, 0)]
    # A state may well be called "start", and a sentence may hold any word.
    words = [
        text
        for text in (title, *labels)
        if text not in {*known, "state"} - {title} and len(text.split()) <= 2
    ]
    found = [
        *(named_like(text, kinds) for text in words),
        *(filled_like(each, names, kinds) for each in columns),
    ]
    if kind := next(filter(None, found), None):
        raise ValueError(f"The sheet {title!r} would not be read. {REMEDIES[kind]}, or remove the sheet.")


def workbook_with(sheets: Mapping[str, Rows], old: bytes) -> bytes:
    """These sheets, the table first, in place of their like in an `old` workbook whose others are kept."""
    from openpyxl import Workbook, load_workbook
    from openpyxl.cell import WriteOnlyCell

    book, titles = Workbook(write_only=True), list(sheets)
    if zipfile.is_zipfile(io.BytesIO(old)):
        if any(re.match(FRAGILE, part) for part in zipfile.ZipFile(io.BytesIO(old)).namelist()):
            raise ValueError("It holds charts or pictures, which saving would lose. Save under another name.")
        before, book = read_workbook(old), load_workbook(io.BytesIO(old), rich_text=True)
        for title, rows in before.items():
            if max(likeness(rows)) == len(REQUIRED):
                titles[0] = title
                book.remove(book[title])
            elif len(sheets) > 1 and is_policy_sheet(title, rows):
                book.remove(book[title])
        if taken := {title.casefold() for title in titles[1:]} & {
            title.casefold() for title in book.sheetnames
        }:
            raise ValueError(f"Its sheet {taken.pop()!r} holds something else. Save under another name.")

    def as_text(sheet: Any, name: str) -> Any:
        cell = WriteOnlyCell(sheet, name)
        cell.data_type, cell.number_format = "s", "@"  # never a formula, even after an edit
        return cell

    for place, (title, rows) in enumerate(zip(titles, sheets.values(), strict=True)):
        sheet = book.create_sheet(title, place)
        for row in rows:
            sheet.append([as_text(sheet, cell) if isinstance(cell, str) else cell for cell in row])
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()
