"""Names cut to fit a picture, and still told apart."""

from collections.abc import Sequence
from itertools import takewhile


def shorten(name: str, width: int = 14) -> str:
    name = " ".join(name.split())
    return name if len(name) <= width else name[: width - 1] + "…"


def short_names(names: Sequence[str], width: int = 14) -> list[str]:
    """No two alike. It cuts the end, or else the middle, or else what all share; or else it numbers them."""
    whole = [" ".join(name.split()) for name in names]
    words = zip(*(name.split()[:-1] for name in whole), strict=False)
    front = sum(len(alike[0]) + 1 for alike in takewhile(lambda alike: len(set(alike)) == 1, words))
    ways = (
        [shorten(name, width) for name in whole],
        [_middle_cut(name, width) for name in whole],
        [shorten(f"…{name[front:]}" if front else name, width) for name in whole],
        [name if len(name) <= width else f"…{name[1 - width :]}" for name in whole],
    )
    numbered = [f"{shorten(name, max(width - len(str(k)) - 1, 1))}#{k}" for k, name in enumerate(whole, 1)]
    return next((way for way in ways if len(set(way)) == len(way)), numbered)


def _middle_cut(name: str, width: int) -> str:
    """Keeps the last word whole, if there is room."""
    last = name.rpartition(" ")[2][2 - width :]
    return name if len(name) <= width else f"{name[: width - len(last) - 1].rstrip()}…{last}"
