"""Save an MDP or a problem in the format that a file's name ends in."""

import csv
import io
from os import PathLike
from pathlib import Path

from ..mdp import MDP, check_mdp
from ..problem import Problem
from ..writing import write_file
from . import cells
from .archive import archive_of
from .files import SEPARATORS, parse, suffix_of
from .policy_class import to_sheets
from .table import to_rows
from .workbook import holds_gamma, workbook_with


def save(mdp: MDP | Problem, path: str | PathLike[str]) -> None:
    """Write what `load`, or for a problem `load_problem`, reads back the same. A failure changes nothing."""
    problem, mdp = (mdp, mdp.mdp) if isinstance(mdp, Problem) else (None, mdp)
    check_mdp(mdp)
    suffix, file = suffix_of(path), Path(path)
    if suffix == ".npz":
        content = archive_of(mdp, problem)
    elif suffix == ".xlsx":
        content = _workbook(mdp, problem, file)
    elif problem:
        raise ValueError(f"{file.name} cannot keep θ0 or the box. Use .xlsx or .npz, or save problem.mdp.")
    else:
        text = io.StringIO()
        csv.writer(text, delimiter=SEPARATORS[suffix]).writerows(
            map(cells.inert, row) for row in to_rows(mdp)
        )
        content = text.getvalue().encode("utf-8-sig")  # the byte-order mark tells Excel that this is UTF-8
    write_file(path, content)


def _workbook(mdp: MDP, problem: Problem | None, file: Path) -> bytes:
    header, first, *rest = to_rows(mdp)
    old = file.read_bytes() if file.is_file() else b""
    try:
        if problem or holds_gamma(old):
            header, first = [*header, "gamma"], [*first, mdp.gamma]
        content = workbook_with(
            {"MDP": [header, first, *rest], **(to_sheets(problem) if problem else {})}, old
        )
        if old:  # a sheet that was kept may not fit the new table
            parse(file.name, content, gamma=mdp.gamma)
    except ValueError as error:
        raise ValueError(f"{file.name} was left as it is. {error}") from None
    return content
