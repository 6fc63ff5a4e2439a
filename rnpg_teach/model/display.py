"""How the library's objects show themselves in a notebook."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

import numpy as np


def brief(value: object) -> str:
    """A value in a few characters: small arrays in full, large ones by their shape."""
    if isinstance(value, np.ndarray):
        if value.size > 24:
            return f"array of shape {value.shape}"
        return np.array2string(value, formatter={"float_kind": "{:.4g}".format}, separator=", ")
    if isinstance(value, tuple):
        return ", ".join(map(str, value[:12])) + (f", … ({len(value)} in all)" if len(value) > 12 else "")
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def listing(names: Sequence[str], which: Any = None) -> str:
    """“a”, “b” and 40 more: the first few of these names, or of those that a mask picks."""
    picked = [
        f"“{names[k]}”" for k in (range(len(names)) if which is None else np.flatnonzero(which).tolist())
    ]
    *first, last = picked[:8] + [f"{len(picked) - 8:,} more"] * (len(picked) > 8) or [""]
    return f"{', '.join(first)} and {last}" if first else last


def close_widget(widget: Any) -> None:
    """With its children, layout and style: ipywidgets keeps each alive until it is closed."""
    for part in (
        *getattr(widget, "children", ()),
        getattr(widget, "layout", None),
        getattr(widget, "style", None),
    ):
        if part is not None:
            close_widget(part)
    widget.close()


class Shown:
    """An object that a notebook shows as a table of its `facts`, and a terminal as lines."""

    def facts(self) -> Mapping[str, object]:
        raise NotImplementedError

    def __repr__(self) -> str:
        lines = (f"  {name}: {' '.join(brief(value).split())}" for name, value in self.facts().items())
        return "\n".join([type(self).__name__, *lines])

    def _repr_html_(self) -> str:
        # A <pre> keeps MathJax away from names such as $x$.
        rows = "".join(
            f'<tr><th style="text-align:left">{escape(name)}</th>'
            f'<td style="text-align:left"><pre style="margin:0;background:none">{escape(brief(value))}</pre>'
            "</td></tr>"
            for name, value in self.facts().items()
        )
        return f'<table><caption style="text-align:left">{type(self).__name__}</caption>{rows}</table>'
