"""A page of the site: the cells that a kernel must run for it, and what its template then shows."""

import ast
import json
import re
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_notebook

from ..app.guides import TABS
from ..course.exercise import Exercise
from ..course.solved import blank_in, exercise_cells, exercises_of, solved
from ..launch.update import stamped


@dataclass
class Part:
    """A cell of a lesson. Its runs have their outputs once the page's script has been executed."""

    cell: NotebookNode
    exercise: Exercise | None = None  # that the cell sets
    uses: str | None = None  # the exercise whose answer it prints from
    run: NotebookNode | None = None  # with that exercise blank
    solved_run: NotebookNode | None = None


@dataclass
class Page:
    name: str
    title: str
    template: str
    content: dict[str, Any]
    cells: list[NotebookNode] = field(default_factory=list)

    def script(self, frames: Path, stops: int) -> NotebookNode:
        opening = f"import {__package__}.frames as _frames\n"
        opening += f"_studio = _frames.Studio({str(frames)!r}, {self.name!r}, {stops})"
        script: NotebookNode = new_notebook()
        script.cells = [new_code_cell(opening), *self.cells]
        return script

    def runs(self, source: str) -> NotebookNode:
        self.cells.append(new_code_cell(source))
        return self.cells[-1]


def dashboard_page() -> Page:
    page = Page("dashboard", "The five views", "dashboard.html", {})
    page.content["tabs"] = [
        (name, tab, page.runs(f"_studio.show_tab({name!r})")) for name, tab in TABS.items()
    ]
    return page


def lesson_page(path: Path) -> Page:
    notebook, exercises = nbformat.read(path, 4), exercises_of(path)
    course, parts = json.loads(path.read_bytes()), []
    title = notebook.cells[0].source.splitlines()[0].removeprefix("# ").replace("$", "")
    page = Page(path.stem, title, "lesson.html", {"exercises": list(exercises.by_name)})
    blanks: dict[str, str] = {}
    for place, (cell, answered) in enumerate(
        zip(notebook.cells, solved(notebook, exercises).cells, strict=True)
    ):
        parts.append(part := Part(cell))
        if cell in exercise_cells(notebook):
            part.exercise = exercises.by_name[blank_in(cell).name]
            blanks[part.exercise.name] = ast.unparse(blank_in(cell))
            page.runs(answered.source)
        elif cell.cell_type == "code":
            page.runs(f"_studio.text = {prose_around(notebook, place)!r}")
            part.uses = next(
                (name for name in blanks if re.search(rf"(?<![\w.]){name}\(", cell.source)), None
            )
            if part.uses:
                page.runs(blanks[part.uses])
                part.run = page.runs(cell.source)
                page.runs(exercises.by_name[part.uses].source)
                part.solved_run = page.runs(cell.source)
            else:
                part.run = page.runs(cell.source)
    page.content |= {"parts": parts, "notebook": stamped(course, path.name, course).decode()}
    return page


def prose_around(notebook: NotebookNode, place: int) -> str:
    """The text that leads up to a cell, and then the text that follows it, less displayed formulas."""
    sides = reversed(notebook.cells[:place]), notebook.cells[place + 1 :]
    cells = (cell for side in sides for cell in takewhile(lambda cell: cell.cell_type == "markdown", side))
    return re.sub(r"\$\$.*?\$\$|\]\(.*?\)", " ", "\n".join(cell.source for cell in cells), flags=re.DOTALL)
