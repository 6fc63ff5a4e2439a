"""Find the notebooks that ship with the package, and give a learner a copy or bring theirs up to date."""

import json
import shutil
from collections import defaultdict
from collections.abc import Callable
from itertools import count
from pathlib import Path

from ..model.display import listing
from ..model.writing import write_file
from . import LaunchError
from .merge import text_of
from .update import Notebook, provenance, stamped, updated

BACKUP = ".before-update"
COPIED, CURRENT = "copied", "already up to date"
UPDATED = f"brought up to date, with your work kept and each original beside it as NAME{BACKUP}.ipynb"
IN_BOTH = "brought up to date, with both versions of each cell that you and the course both changed"
UNSOLVED = "left unsolved (name a new folder for the solved set)"
# The share of a lesson's lines by which a notebook with no stamp is known as a copy of it, under a lesson's
# name and under any other. Two different lessons share less than a tenth.
SHARE_IF_NAMED, SHARE_IF_RENAMED = 0.15, 0.6


def shipped_notebooks() -> Path:
    """The notebooks' folder: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parents[1]
    inside = package / "notebooks"
    return inside if inside.is_dir() else package.parent / "notebooks"


def copy_notebooks(
    source: Path, folder: Path, read: Callable[[Path], bytes] = Path.read_bytes
) -> dict[str, str]:
    """Copy each file that `folder` lacks, as `read` gives it, and update the rest. Gives each outcome."""
    if folder.exists() and not folder.is_dir():
        raise LaunchError(f"{folder} is a file. Name a folder for the notebooks.")
    names = [file.relative_to(source) for file in sorted(source.rglob("*")) if file.is_file()]
    files = {name.as_posix(): source / name for name in names if not any(p[0] == "." for p in name.parts)}
    course = {name: course_notebook(file) for name, file in files.items() if file.suffix == ".ipynb"}
    outcomes = {}
    for name, file in files.items():
        target, content = folder / name, read(file)
        solved = content != file.read_bytes()
        if name in course:
            content = stamped(json.loads(content) if solved else course[name], name, course[name])
        if not (target.exists() or target.is_symlink()):
            target.parent.mkdir(parents=True, exist_ok=True)
            write_file(target, content)
            outcomes[name] = COPIED
        elif target.is_file() and (found := target.read_bytes()) in (content, file.read_bytes()):
            outcomes[name] = UNSOLVED if solved and found != content else CURRENT
        elif name in course:
            outcome = _update(target, course, SHARE_IF_NAMED)
            outcomes[name] = UNSOLVED if solved and outcome == CURRENT else outcome
        else:
            outcomes[name] = _left("it differs from the course's")
    for other in sorted(folder.glob("*.ipynb")):  # a lesson that its learner has renamed
        if other.name not in files and BACKUP not in other.name:
            outcome = _update(other, course, SHARE_IF_RENAMED)
            outcomes |= {other.name: outcome} if outcome in (UPDATED, IN_BOTH) else {}
    return outcomes


def summary(outcomes: dict[str, str]) -> str:
    """One line. It counts what went as usual, and names the rest."""
    names = defaultdict(list)
    for name, outcome in outcomes.items():
        names[outcome].append(name)
    usual = COPIED, CURRENT, UPDATED, UNSOLVED
    parts = (f"{len(some) if what in usual else listing(some)} {what}" for what, some in names.items())
    return "; ".join(parts)


def untouched(source: Path, folder: Path) -> bool:
    """Whether each lesson in `folder` is as it was copied."""
    return all(
        (copy := folder / file.name).is_file()
        and copy.read_bytes() == stamped(lesson := course_notebook(file), file.name, lesson)
        for file in source.glob("[0-9]*.ipynb")
    )


def course_notebook(file: Path) -> Notebook:
    try:
        notebook: Notebook = json.loads(file.read_bytes())
        if all("id" in cell for cell in notebook["cells"]):
            return notebook
    except (ValueError, LookupError, TypeError):
        pass
    raise LaunchError(f"{file} is not a notebook whose cells have ids. Open and save it in JupyterLab.")


def _update(file: Path, course: dict[str, Notebook], least_share: float) -> str:
    if file.is_symlink() or not file.is_file():
        return _left("it is a link or a folder")
    try:
        copy = json.loads(file.read_bytes())
        name, origin = provenance(copy, course.values(), least_share)
        if name not in course:
            return _left("the course no longer has it")
        notebook, clashes = updated(copy, origin, course[name])
        if list(map(text_of, notebook["cells"])) == list(map(text_of, copy["cells"])):
            return CURRENT
        _replace_keeping_original(file, stamped(notebook, name, course[name]))
    except (json.JSONDecodeError, UnicodeError, LookupError, TypeError, AttributeError):
        return _left("it cannot be read as a notebook")
    except ValueError as error:
        return _left(str(error))
    except PermissionError:
        return _left("it is read-only")
    return IN_BOTH if clashes else UPDATED


def _replace_keeping_original(file: Path, content: bytes) -> None:
    backups = (file.with_stem(f"{file.stem}{BACKUP}{f'-{k}' * (k > 1)}") for k in count(1))
    backup = next(each for each in backups if not (each.exists() or each.is_symlink()))
    try:
        backup.touch(0o600, exist_ok=False)
        shutil.copy2(file, backup)
        write_file(file, content)
    except OSError:
        backup.unlink(missing_ok=True)
        raise


def _left(reason: str) -> str:
    return f"left alone, as {reason}"
