"""What one cell of a table means, as people type it."""

import datetime
import re
import unicodedata
from collections.abc import Iterable
from typing import Any

from ..checks import LARGEST

_DECIMAL = r"(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][+-]?\d+)?"
_NUMBER = re.compile(rf"([+-]?{_DECIMAL})\s*(?:(%)|/\s*({_DECIMAL}))?")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")  # or a decimal with three places
_FORMULA = re.compile(r"'*\s*[=+\-@]")
# A spreadsheet writes TRUE and FALSE to a CSV in its own language.
_TRUE = re.compile(r"true|yes|[tyx]|1([.,]0+)?|wahr|vrai|verdadero|verdadeiro|vero|waar", re.IGNORECASE)
_FALSE = re.compile(r"|false|no|[fn]|0([.,]0+)?|falsch|faux|falso|onwaar", re.IGNORECASE)


class Unsaved(str):
    """A workbook's formula that has no saved value."""


def text(cell: Any) -> str:
    """A cell as a CSV would hold it, though a workbook's may be a number or None."""
    if isinstance(cell, str):
        return cell.strip()
    return "" if cell is None else str(cell).removesuffix(".0")


def blank(cell: Any) -> bool:
    """Whether it is empty, or the NA that R writes for that. Not for names, where NA is a name."""
    return text(cell) in ("", "NA")


def name(cell: Any) -> str:
    if not (typed := text(cell)):
        raise ValueError("it is empty. Every row needs its own name here, even under a merged cell")
    return unicodedata.normalize("NFC", " ".join(typed.split()))  # what looks the same is the same


def folded(name: str) -> str:
    """What two spellings of one name would share. Single letters such as A and a are taken as meant."""
    return name if len(name) == 1 else unicodedata.normalize("NFKC", name).casefold().rstrip(".")


def flag(cell: Any) -> bool:
    if not is_flag(cell):
        raise ValueError(f"{text(cell)!r} is neither true nor false")
    return bool(_TRUE.fullmatch(text(cell)))


def is_flag(cell: Any) -> bool:
    return blank(cell) or bool(_TRUE.fullmatch(text(cell)) or _FALSE.fullmatch(text(cell)))


def number(cell: Any, marks: str = ".,") -> float:
    """0.5, 0,5, 5e-1, 1/2 or 50%. `marks` are those that cannot be a separator of thousands here."""
    if isinstance(cell, datetime.date):
        raise ValueError(f"it holds the date {cell:%Y-%m-%d}. For a fraction in a spreadsheet, type =1/3")
    typed = text(cell).replace("−", "-")
    if not typed:
        raise ValueError("it is empty, and a number is needed")
    if not (match := _NUMBER.fullmatch(typed)):
        raise ValueError(f"{typed!r} is not a number such as -1200.5, 1/3 or 70%")
    if isinstance(cell, str) and (unsure := _THOUSANDS.fullmatch(typed)) and unsure[1] not in marks:
        whole, part = typed.split(unsure[1])
        raise ValueError(f"{typed!r} could be {whole}{part} or a decimal. Write {whole}{part} or {typed}0")
    top, percent, bottom = match.groups()
    divisor = 100.0 if percent else float((bottom or "1").replace(",", "."))
    if divisor == 0 or not abs(value := float(top.replace(",", ".")) / divisor) <= LARGEST:
        raise ValueError(f"{typed!r} is infinite, or past the limit of {LARGEST:g}")
    return value


def probability(cell: Any) -> float:
    if (value := number(cell)) < 0:
        raise ValueError(f"it is {value:g}, but a probability cannot be negative")
    return value


def rounding(cell: Any) -> float:
    """How far rounding may have moved a typed probability. 0.5 counts as 0.50, and 1/3 and 1 as exact."""
    if not (match := re.fullmatch(r"\d*(?:[.,](\d*))?(?:[eE]([+-]?\d+))?\s*(%?)", text(cell))):
        return 0.0
    places = len(match[1] or "") - int(match[2] or 0) + 2 * len(match[3])
    return 0.0 if number(cell) in (0, 1) else 0.5 * 10.0 ** -max(places, 2)


def bound(cell: Any) -> float:
    """A number, or an infinity."""
    typed = text(cell).casefold().replace("−", "-").replace("∞", "inf")
    return float(typed) if re.fullmatch(r"[+-]?inf(inity)?", typed) else number(cell)


def probability_or_flag(cell: Any) -> float:
    """A probability, where true stands for 1 and false for 0."""
    return float(flag(cell)) if is_flag(cell) else probability(cell)


def decimal_marks(cells: Iterable[Any], usual: str) -> str:
    """The marks that these cells show to be decimal ones, or the `usual` ones if they show none."""
    unambiguous = {
        cell for cell in cells if isinstance(cell, str) and not _THOUSANDS.fullmatch(text(cell).lstrip("−"))
    }
    point, comma = (any(mark in cell for cell in unambiguous) for mark in ".,")
    if point and comma:
        return ""  # then neither can be trusted
    return "." if point else "," if comma else usual


def inert(cell: Any) -> Any:
    """For a CSV. A spreadsheet would run a name such as =A1 as a formula, unless an apostrophe leads it."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def without_apostrophe(cell: str) -> str:
    """Undoes `inert`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
