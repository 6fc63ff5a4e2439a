"""A lesson's pictures, found by running its cells here, solved, with no kernel and no drawing."""

import ast
import contextlib
from dataclasses import dataclass
from functools import cache
from typing import Any
from unittest.mock import patch

import nbformat

from rnpg_teach.course.solved import exercises_of, solved


@dataclass
class Shown:
    view: Any
    controls: dict
    guess: list
    place: int = 0  # of its cell

    @property
    def opening(self):
        return {name: self.view.value(name) for name in self.controls}


@cache
def pictures_of(lesson):
    names, found = {}, []
    cells = solved(nbformat.read(lesson, 4), exercises_of(lesson)).cells
    with patch("rnpg_teach.app.explorer.Explorer", Shown), contextlib.chdir(lesson.parent):
        for place, cell in enumerate(cells):
            for statement in ast.parse(cell.source).body if cell.cell_type == "code" else ():
                if ast.unparse(statement).startswith("explore("):
                    found.append(eval(ast.unparse(statement), names))
                    found[-1].place = place
                elif not isinstance(statement, ast.Expr | ast.For):  # those only print
                    exec(ast.unparse(statement), names)
    return found
