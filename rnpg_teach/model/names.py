"""Names cut to fit a picture, and still told apart."""

from collections.abc import Sequence
from itertools import takewhile


def shorten(name: str, width: int = 14) -> str:
    name = " ".join(name.split())
    return name if len(name) <= width else name[: width - 1] + "…"


def short_names(names: Sequence[str], width: int = 14) -> list[str]:
    """Cut so that no two are alike: at the end, in the middle or at the front. Failing that, numbered."""
    whole = [" ".join(name.split()) for name in names]
    nth_words = zip(*(name.split()[:-1] for name in whole), strict=False)
    shared_words = takewhile(lambda words: len(set(words)) == 1, nth_words)
    shared = sum(len(words[0]) + 1 for words in shared_words)  # the letters with which every name begins
    ways = (
        [shorten(name, width) for name in whole],
        [_middle_cut(name, width) for name in whole],
        [shorten(f"…{name[shared:]}" if shared else name, width) for name in whole],
        [name if len(name) <= width else f"…{name[1 - width :]}" for name in whole],
    )
    numbered = [f"{shorten(name, max(width - len(str(k)) - 1, 1))}#{k}" for k, name in enumerate(whole, 1)]
    return next((way for way in ways if len(set(way)) == len(way)), numbered)


def _middle_cut(name: str, width: int) -> str:
    """Keeps the last word whole, if there is room."""
    last = name.rpartition(" ")[2][2 - width :]
    return name if len(name) <= width else f"{name[: width - len(last) - 1].rstrip()}…{last}"
