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
from .sheet import Rows
from .table import to_rows
from .workbook import workbook_with


def save(mdp: MDP | Problem, path: str | PathLike[str]) -> None:
    """Write what `load`, or for a problem `load_problem`, reads back the same. A failure changes nothing."""
    problem, mdp = (mdp, mdp.mdp) if isinstance(mdp, Problem) else (None, mdp)
    check_mdp(mdp)
    suffix, file = suffix_of(path), Path(path)
    if suffix == ".npz":
        content = archive_of(mdp, problem)
    elif suffix == ".xlsx":
        header, first, *rest = to_rows(mdp)
        sheets: dict[str, Rows] = {"MDP": [header, first, *rest]}
        if problem:
            sheets = {"MDP": [[*header, "gamma"], [*first, mdp.gamma], *rest], **to_sheets(problem)}
        old = file.read_bytes() if file.is_file() else b""
        try:
            content = workbook_with(sheets, old)
            if old:  # a sheet that was kept may not fit the new table
                parse(file.name, content, gamma=mdp.gamma)
        except ValueError as error:
            raise ValueError(f"{file.name} was left as it is. {error}") from None
    elif problem:
        raise ValueError(f"{file.name} cannot keep θ0 or the box. Use .xlsx or .npz, or save problem.mdp.")
    else:
        text = io.StringIO()
        csv.writer(text, delimiter=SEPARATORS[suffix]).writerows(
            map(cells.inert, row) for row in to_rows(mdp)
        )
        content = text.getvalue().encode("utf-8-sig")  # the byte-order mark tells Excel that this is UTF-8
    write_file(path, content)
