"""A tidy table: a list of dicts, which `pandas.DataFrame` takes as it is."""

import csv
import io
from html import escape
from os import PathLike
from typing import Any

from ..model.readers.cells import inert
from ..model.writing import write_file

Row = dict[str, Any]

SHOWN_ROWS = 60


class Table(list[Row]):
    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(column for row in self for column in row))

    def csv(self) -> str:
        text = io.StringIO()
        writer = csv.DictWriter(text, self.columns)
        writer.writeheader()
        writer.writerows({column: inert(cell) for column, cell in row.items()} for row in self)
        return text.getvalue()

    def to_csv(self, path: str | PathLike[str]) -> None:
        write_file(path, self.csv().encode())

    def _repr_html_(self) -> str:
        """Columns that never change are said once, above the rest."""
        fixed = [c for c in self.columns if len(self) > 1 and all(r.get(c) == self[0].get(c) for r in self)]
        varying = [column for column in self.columns if column not in fixed]
        caption = ", ".join(f"{column} = {_cell(self[0].get(column))}" for column in fixed)
        if len(self) > SHOWN_ROWS:
            caption += f" (the first {SHOWN_ROWS} of {len(self):,} rows)"
        head = "".join(f"<th>{escape(column)}</th>" for column in varying)
        body = "".join(
            "<tr>" + "".join(f"<td>{escape(_cell(row.get(column, '')))}</td>" for column in varying) + "</tr>"
            for row in self[:SHOWN_ROWS]
        )
        caption = f'<caption style="text-align:left">{escape(caption)}</caption>'
        return f'<table class="mathjax_ignore">{caption}<tr>{head}</tr>{body}</table>'


def _cell(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)
