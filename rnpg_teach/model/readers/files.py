"""Load an MDP, with its policy class if it has one, from CSV, TSV, .xlsx or .npz."""

import codecs
import csv
import io
import math
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

from .. import checks
from ..display import listing
from ..mdp import MDP
from ..problem import Problem
from . import cells
from .archive import read_archive
from .outcomes import NO_DISCOUNT, Start
from .policy_class import PAIR, read_features, read_parameters
from .sheet import MAX_ROWS, TITLE_ROWS, Rows, Sheet, likeness
from .suspects import REMEDIES, meant_as, named_like
from .table import from_sheet, outcomes_sheet, own_gamma, refuse_suspect_columns
from .workbook import read_workbook, role

MAX_BYTES = 4e8  # of a file, and of a workbook or an archive once unpacked
SEPARATORS = {".csv": ",", ".tsv": "\t", ".txt": "\t"}
SUFFIXES = (*SEPARATORS, ".xlsx", ".npz")


def load(path: str | PathLike[str], *, gamma: float | None = None, start: Start | None = None) -> MDP:
    """The MDP in a file. `gamma` is needed unless the file holds its own.

    `start` overrides the file's: a state's name, a mapping of names to probabilities, or an array.
    """
    return load_problem(path, gamma=gamma, start=start).mdp


def load_problem(
    path: str | PathLike[str], *, gamma: float | None = None, start: Start | None = None
) -> Problem:
    """`load`, with the file's features, θ0 and box. Without those the problem is tabular."""
    suffix_of(path)
    file = Path(path)
    checks.within_limit(
        f"The size of {file.name}, in bytes,", file.stat().st_size, MAX_BYTES, "Use a smaller MDP."
    )
    return parse(file.name, file.read_bytes(), gamma=gamma, start=start)


def parse(
    name: str,
    content: bytes,
    *,
    gamma: float | None,
    start: Start | None = None,
    default_gamma: float | None = None,
) -> Problem:
    """`load_problem`, for a file that is already in memory. `default_gamma` serves if there is no other."""
    suffix = suffix_of(name)
    with _within(name):
        if not content:
            raise ValueError("The file is empty.")
        if suffix in SEPARATORS:
            rows, marks, notes = _text_rows(content)
            sheets = {"": rows}
        else:
            _check_unpacked_size(content)
            if suffix == ".npz":
                return read_archive(content, name, gamma, start, default_gamma)
            sheets, marks, notes = read_workbook(content), ".", []
        mdp, policy_class, more = _from_sheets(sheets, marks, gamma, start, default_gamma)
        return Problem(mdp.described(notes=(*mdp.about.notes, *more, *notes)), name=name, **policy_class)


def suffix_of(path: str | PathLike[str]) -> str:
    if not isinstance(path, str | PathLike):
        raise ValueError(f'path must name a file, such as "mdp.csv", but its type is {type(path).__name__}')
    checks.one_of(f"The ending of {Path(path).name}", suffix := Path(path).suffix.lower(), SUFFIXES)
    return suffix


def _from_sheets(
    sheets: dict[str, Rows], marks: str, gamma: float | None, start: Start | None, default_gamma: float | None
) -> tuple[MDP, dict[str, Any], list[str]]:
    """The MDP, the rest of its problem, and notes on what was assumed or left unread."""
    if len(tables := [title for title, rows in sheets.items() if role(title, rows) == "table"]) > 1:
        raise ValueError(f"The sheets {', '.join(map(repr, tables))} each hold a table. Keep one.")
    rows = sheets.pop(max(sheets, key=lambda title: max(likeness(sheets[title]))))
    table = outcomes_sheet(rows)
    own = own_gamma(table)
    discount = _discount(own, gamma, default_gamma)
    given = {
        "terminal": "terminal" in table.header,
        "start": "start" in table.header or start is not None,
        "gamma": own is not None or gamma is not None,
    }
    notes = [] if given["gamma"] else [NO_DISCOUNT]
    refuse_suspect_columns(table, [kind for kind in given if not given[kind]])
    mdp = from_sheet(table, discount, start, marks)
    policy_class, unread_columns = _take_policy_class(table, sheets, mdp, marks)
    # Outside the table, look for a discount even if the call gave one: the two may disagree.
    given |= {"gamma": own is not None, "features": "features" in policy_class}
    lacking = [kind for kind in given if not given[kind]]
    unread_sheets = [
        title for title, rows in sheets.items() if any(any(map(cells.text, row)) for row in rows)
    ]
    for title, each in [("", rows[: table.top - 1]), *((title, sheets[title]) for title in unread_sheets)]:
        if kind := meant_as(title, each, set(mdp.states), lacking, gamma):
            place = f"The sheet {title!r}" if title else "What stands above the header"
            raise ValueError(f"{place} would not be read. {REMEDIES[kind]}, or remove it.")
    for kind, names in ("column", unread_columns), ("sheet", unread_sheets):
        if names:
            notes.append(f"Left unread: the {kind}{'s' * (len(names) > 1)} {listing(names)}.")
    return mdp, policy_class, notes


def _discount(own: float | None, gamma: float | None, default: float | None) -> float:
    """The file's own, which the caller's must not contradict; or the caller's; or the default."""
    if (
        own is not None
        and gamma is not None
        and not math.isclose(own, checks.real("gamma", gamma, 0), rel_tol=1e-14)
    ):
        raise ValueError(
            f"It has gamma = {own:g}, but gamma={gamma!r} was given. Leave that out, and use with_gamma."
        )
    if (discount := next((each for each in (own, gamma, default) if each is not None), None)) is None:
        raise ValueError("It does not hold a discount. Give one, as in gamma=0.9, or add a column gamma.")
    return discount


def _take_policy_class(
    table: Sheet, sheets: dict[str, Rows], mdp: MDP, marks: str
) -> tuple[dict[str, Any], list[str]]:
    """Problem's arguments, and the table's columns that are left unread. Sheets that it reads are removed."""
    ours = {role(title, each): title for title, each in sheets.items()}  # each role's sheet
    source, columns = table, {k: name for k, name in table.others.items() if named_like(name, ["features"])}
    unread = [name for k, name in table.others.items() if name and k not in columns]
    policy_class: dict[str, Any] = {}
    with _within(f"Sheet {ours['features']!r}" if "features" in ours else ""):
        if "features" in ours:
            if columns:
                raise ValueError(
                    f"The table has features too, in {listing([*columns.values()])}. Keep one set."
                )
            source = Sheet(sheets.pop(ours["features"]), PAIR, ["note", "notes"])
            # An index has no heading, and comes first.
            columns = {k: name for k, name in source.others.items() if name or (k and any(source.cells(k)))}
        if len(set(columns.values()) - {""}) < len(columns):
            raise ValueError("Each column of features needs a name of its own.")
        if columns:
            policy_class["features"] = read_features(source, columns, mdp, marks)
    if "parameters" in ours:
        with _within(f"Sheet {ours['parameters']!r}"):
            names = [cells.name(name) for name in columns.values()]
            policy_class |= read_parameters(sheets.pop(ours["parameters"]), names, mdp)
    return policy_class, unread


def _text_rows(content: bytes) -> tuple[Rows, str, list[str]]:
    """The rows, the decimal marks that can be taken on trust, and a note of the encoding."""
    if zipfile.is_zipfile(io.BytesIO(content)):
        raise ValueError("This is a workbook or an archive, not text. End its name in .xlsx or .npz.")
    is_utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    for encoding in ["UTF-16"] if is_utf16 else ["UTF-8", "Windows-1252"]:
        try:
            text = content.decode(encoding).removeprefix("\ufeff")
            break
        except UnicodeDecodeError as error:
            line = content.count(b"\n", 0, error.start) + 1
    else:
        raise ValueError(f"Line {line} is not in UTF-8, UTF-16 or Windows-1252. Save the file as CSV UTF-8.")

    def split(separator: str, count: int) -> list[list[str]]:
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
        return [[cells.without_apostrophe(cell) for cell in row] for row in islice(reader, count)]

    separator = max(",;\t ", key=lambda mark: max(likeness(split(mark, TITLE_ROWS))))
    header, *rows = split(separator, MAX_ROWS + 1) or [[]]
    if rows and all(len(row) == len(header) + 1 and row[0] == str(k) for k, row in enumerate(rows, 1)):
        header.insert(0, "")  # R numbers the rows, and gives that column no place in the header
    advice = " If a name looks wrong, save the file as CSV UTF-8." * (encoding == "Windows-1252")
    # Where commas do not separate the cells, 1.200 may well be twelve hundred.
    return [header, *rows], "." * (separator in ", "), [f"The text was read as {encoding}.{advice}"]


def _check_unpacked_size(content: bytes) -> None:
    try:
        size = sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(content)).infolist())
    except zipfile.BadZipFile:
        raise ValueError("It is damaged, or it is not the kind of file that its name says.") from None
    checks.within_limit("Its unpacked size, in bytes,", size, MAX_BYTES, "Use a smaller MDP.")


@contextmanager
def _within(place: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{place}: {error}" if place else str(error)) from None
