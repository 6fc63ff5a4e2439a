"""The sheets of an .xlsx file, read and written."""

import io
import re
import warnings
import zipfile
from collections.abc import Mapping
from itertools import islice
from typing import Any

from ..display import listing
from . import cells
from .sheet import MAX_ROWS, REQUIRED, Rows, likeness

FORMULA = rb"<(\w+:)?f[ >]"  # its tag in a sheet's XML
ENCRYPTED = b"\xd0\xcf\x11\xe0"  # how a workbook with a password begins, and so does an old .xls
# The parts of a workbook that openpyxl drops or damages when it saves.
FRAGILE = r"xl/(drawings/drawing|charts|media|pivot|embeddings|slicers|threadedComments|richData)"


def read_workbook(content: bytes) -> dict[str, Rows]:
    """A formula counts as the value saved with it. In a sheet that we use, one without is `Unsaved`."""
    from openpyxl import load_workbook

    def sheets(*, data_only: bool) -> dict[str, Any]:
        book = load_workbook(io.BytesIO(content), read_only=True, data_only=data_only)
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some programs record them wrongly
        return {sheet.title: sheet for sheet in book.worksheets}

    def value(cell: Any, result: Any) -> Any:
        unsaved = (result.value is None and result.data_type != "str") or (stale and not result.value)
        if cell.data_type == "f" and unsaved:
            return cells.Unsaved(getattr(cell.value, "text", cell.value))
        return result.value

    try:
        # It warns of styles and validation rules that it drops, none of which we read.
        with warnings.catch_warnings(action="ignore"), zipfile.ZipFile(io.BytesIO(content)) as parts:
            saved = sheets(data_only=True)
            found: dict[str, Rows] = {name: list(islice(saved[name].values, MAX_ROWS + 1)) for name in saved}
            if any(re.search(FORMULA, parts.read(name)) for name in parts.namelist() if "sheet" in name):
                # Programs that cannot calculate set this, and some then save 0 for every formula.
                stale = re.search(b'fullCalcOnLoad="(1|true)"', parts.read("xl/workbook.xml"))
                for title, typed in sheets(data_only=False).items():
                    if role(title, found[title]):
                        both = islice(zip(typed.rows, saved[title].rows, strict=True), MAX_ROWS + 1)
                        found[title] = [list(map(value, *row)) for row in both]
    except Exception as error:  # openpyxl has no error of its own for a damaged file
        raise ValueError(f"This is not a readable .xlsx workbook ({error}).") from None
    return found


def role(title: str, rows: Rows) -> str:
    """What a sheet holds: "table", "features", "parameters", or "" if it lacks the header for its title."""
    if max(likeness(rows)) == len(REQUIRED):
        return "table"
    kind, by_pair = title.strip().casefold(), max(likeness(rows, ["state", "action"])) == 2
    by_feature = kind == "parameters" and any(likeness(rows, ["feature"]))
    return kind if kind in ("features", "parameters") and (by_pair or by_feature) else ""


def holds_gamma(content: bytes) -> bool:
    """Whether this is a workbook whose table has a column for the discount."""
    sheets = read_workbook(content) if zipfile.is_zipfile(io.BytesIO(content)) else {}
    return any(len(REQUIRED) + 1 in likeness(rows, [*REQUIRED, "gamma"]) for rows in sheets.values())


def workbook_with(sheets: Mapping[str, Rows], old: bytes) -> bytes:
    """A workbook of these sheets, the table first, and of those in the `old` one that they do not replace."""
    from openpyxl import Workbook, load_workbook
    from openpyxl.cell import WriteOnlyCell

    book, titles = Workbook(write_only=True), list(sheets)
    if old.startswith(ENCRYPTED):
        raise ValueError(
            "It has a password or an older format, so its sheets would be lost. Use another name."
        )
    if zipfile.is_zipfile(io.BytesIO(old)):
        if any(re.match(FRAGILE, part) for part in zipfile.ZipFile(io.BytesIO(old)).namelist()):
            raise ValueError("It holds charts or pictures, which saving would lose. Save under another name.")
        before, book = read_workbook(old), load_workbook(io.BytesIO(old), rich_text=True)
        roles = {title: role(title, rows) for title, rows in before.items()}
        if len(tables := [title for title in roles if roles[title] == "table"]) > 1:
            raise ValueError(f"The sheets {listing(tables)} each hold a table. Save under another name.")
        titles[:1] = tables or titles[:1]
        for title in roles:
            if roles[title] == "table" or (roles[title] and "parameters" in sheets):  # a problem has that
                book.remove(book[title])
        if taken := {title.casefold() for title in titles} & {title.casefold() for title in book.sheetnames}:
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
