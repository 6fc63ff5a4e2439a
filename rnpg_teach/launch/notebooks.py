"""Find the notebooks that ship with the package, and give a learner a copy."""

from collections.abc import Callable, Iterator
from pathlib import Path

from ..model.writing import write_file
from . import LaunchError


def shipped_notebooks() -> Path:
    """The notebooks' folder: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parents[1]
    inside = package / "notebooks"
    return inside if inside.is_dir() else package.parent / "notebooks"


def copy_notebooks(
    source: Path, folder: Path, read: Callable[[Path], bytes] = Path.read_bytes
) -> Iterator[tuple[Path, str]]:
    """Copy each file that `folder` lacks, as `read` gives it, and yield every name with its outcome."""
    if folder.exists() and not folder.is_dir():
        raise LaunchError(f"{folder} is a file. Name a folder for the notebooks.")
    for original in sorted(source.rglob("*")):
        name = original.relative_to(source)
        if original.is_file() and not any(part.startswith(".") for part in name.parts):
            yield name, _copy_if_absent(original, read(original), folder / name)


def _copy_if_absent(original: Path, content: bytes, target: Path) -> str:
    target.parent.mkdir(parents=True, exist_ok=True)
    if target.exists() or target.is_symlink():
        found = target.read_bytes() if target.is_file() else None
        if found == content:
            return "up to date"
        if found == original.read_bytes():
            return "kept yours, which is unsolved (name a new folder for the solved set)"
        return "kept yours, which differs (rename it to get a fresh copy)"
    write_file(target, content)
    return "copied"
