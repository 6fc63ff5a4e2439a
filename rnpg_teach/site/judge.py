"""Runs in the reader's browser: check an exercise's cell as JupyterLab would, after the cells above it."""

import ast
import io
import json
import linecache
import traceback
from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout, suppress
from typing import Any

from ..course.yours import every_exercise

MOST_PRINTED = 4000  # characters; a check may call an answer thousands of times
ONLY_NUMPY = "This page has only NumPy and Python's own library. For anything else, download the notebook."
DEFINITIONS = ast.Import, ast.ImportFrom, ast.Assign, ast.AnnAssign, ast.FunctionDef, ast.ClassDef


class _Printed(io.StringIO):
    def write(self, text: str) -> int:
        super().write(text[: MOST_PRINTED + 1 - self.tell()])
        return len(text)

    def shown(self) -> str:
        return self.getvalue()[:MOST_PRINTED] + "\n… and more" * (self.tell() > MOST_PRINTED)


def judge(exercise: str, cells: Sequence[str]) -> str:
    """JSON: the `outcome` and `message` for the last of `cells`, and what it `printed`."""
    *above, answer = cells
    names: dict[str, Any] = {"__name__": "__main__"}
    with redirect_stdout(_Printed()), redirect_stderr(_Printed()):
        for number, source in enumerate(above):
            _define(source, f"cell {number}", names)
    with redirect_stdout(printed := _Printed()), redirect_stderr(printed):
        outcome, message = _verdict(exercise, answer, names)
    if "ModuleNotFoundError" in message:
        message = f"{message.rstrip('.')}. {ONLY_NUMPY}"
    return json.dumps({"outcome": outcome, "message": message, "printed": printed.shown()})


def _define(source: str, file: str, names: dict[str, Any]) -> None:
    """Run a cell's imports, assignments and definitions. Skip any that fails, say for lack of SciPy."""
    with suppress(SyntaxError):
        for statement in _parsed(source, file).body:
            if isinstance(statement, DEFINITIONS):
                with suppress(Exception):
                    exec(compile(ast.Module([statement], []), file, "exec"), names)


def _verdict(exercise: str, source: str, names: dict[str, Any]) -> tuple[str, str]:
    names["check"] = lambda answer: None  # the check runs once, below, whether or not the cell asks for it
    try:
        exec(compile(_parsed(source, "answer"), "answer", "exec"), names)
        if not callable(names.get(exercise)):
            return "wrong", f"Not yet. The check looks for a function called {exercise}."
        verdict = every_exercise()[exercise].judge(names[exercise])
    except SyntaxError as error:
        quoted = f", `{error.text.strip()}`" if error.text and error.text.strip() else ""
        return "wrong", f"Not yet. Python cannot read line {error.lineno}{quoted}: {error.msg}"
    except BaseException as error:  # exit() too
        lines = [each.line for each in traceback.extract_tb(error.__traceback__) if each.filename == "answer"]
        place = f" at `{lines[-1]}`" if lines else ""
        return "wrong", f"Not yet. Your code raised {type(error).__name__}{place}: {error}"
    return verdict.outcome, verdict.message


def _parsed(source: str, file: str) -> ast.Module:
    linecache.cache[file] = len(source), None, source.splitlines(keepends=True), file  # for errors to quote
    return ast.parse(source, file)
