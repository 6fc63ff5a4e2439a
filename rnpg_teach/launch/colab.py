"""Write the notebooks for Google Colab, which opens one file from GitHub and nothing that lies beside it."""

import hashlib
import json
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from ..model.display import listing
from ..model.writing import write_file
from . import LaunchError
from .merge import Cell, text_of, with_text
from .notebooks import course_notebook
from .repository import GITHUB, Repository, repository_at
from .update import Notebook

SEAL = "rnpg_teach_colab"  # in a notebook's metadata: a hash of its cells as they were written
# What git allows in a name, less @, # and %, which pip would read as parts of the address.
REF = re.compile(r"(?![-/.])(?!.*(?:\.\.|//))[^\s\x00-\x1f\x7f~^:?*\[\\@#%]+(?<![/.])")
LINK_TO_NEIGHBOUR = re.compile(r"\]\(([\w.-]+)(#[^)\s]*)?\)")
COLABS_WORDS = {
    "Run ▸ Run All Cells": "Runtime ▸ Run all",
    "Run ▸ Run Selected Cell and All Below": "Runtime ▸ Run cell and below",
    "right-click it, then *Open With ▸ Editor*": "double-click it under *Files*, on the left",
    "JupyterLab's file browser": "that list",
}

INSTALL = """\
# Run this cell first: it installs the course. To keep your work, choose File ▸ Save a copy in Drive.
import importlib.util
import subprocess
import sys

if importlib.util.find_spec("rnpg_teach") is None:
    course = {requirement!r}
    pip = subprocess.run([sys.executable, "-m", "pip", "install", course], capture_output=True, text=True)
    if pip.returncode:
        raise RuntimeError(f"The course could not be installed from {{course}}.\\n{{pip.stderr}}")
    importlib.invalidate_caches()"""
BRING_FILES = """

# The files that this lesson uses. One that is here already is left as it is.
from importlib.resources import files
from pathlib import Path

for name in {names!r}:
    if not Path(name).exists():
        Path(name).write_bytes((files("rnpg_teach") / "notebooks" / name).read_bytes())"""


@dataclass(frozen=True)
class Published:
    """Where the written notebooks will be, once they have been pushed."""

    repository: Repository
    ref: str
    folder: str  # from the top of the repository

    @property
    def requirement(self) -> str:
        return f"git+{self.repository.url}" + f"@{self.ref}" * (self.ref != "HEAD")

    def link(self, name: str) -> str:
        """A notebook opens in Colab. Any other file is shown by GitHub, from the course's own folder."""
        version = f"{self.repository.path}/blob/{quote(self.ref, safe='')}"
        if name.endswith(".ipynb"):
            return f"https://colab.research.google.com/github/{version}/{quote(self.path(name))}"
        return f"https://{GITHUB}/{version}/notebooks/{quote(name)}"

    def path(self, name: str) -> str:
        return Path(self.folder, name).as_posix()


def published_at(address: str, ref: str, folder: Path) -> Published:
    repository = repository_at(address)
    if repository.host != GITHUB:
        raise LaunchError(
            f"Colab opens notebooks only from GitHub, and ADDRESS is on {repository.host}. "
            "Push a copy to GitHub, or use `rnpg-teach binder`."
        )
    if not REF.fullmatch(ref):
        raise LaunchError(f"--ref must name a branch, tag or commit, with no @, # or % in it, not {ref!r}.")
    return Published(repository, ref, _place_in_clone(folder.resolve()))


def write_for_colab(source: Path, folder: Path, published: Published) -> dict[str, str]:
    """Write each notebook of `source` into `folder`, and give its link. A refusal comes before any is."""
    if folder.exists() and not folder.is_dir():
        raise LaunchError(f"{folder} is a file. Name a folder for the notebooks.")
    neighbours = sorted(file.name for file in source.iterdir() if file.is_file() and file.name[0] != ".")
    names = [name for name in neighbours if name.endswith(".ipynb")]
    if theirs := [name for name in names if not _may_replace(folder / name)]:
        raise LaunchError(
            f"Nothing was written, since {folder} holds notebooks that this command did not write, or that "
            f"have been edited since: {listing(theirs)}. Move them, or name another folder."
        )
    notebooks = {name: _for_colab(course_notebook(source / name), neighbours, published) for name in names}
    folder.mkdir(parents=True, exist_ok=True)
    for name, notebook in notebooks.items():
        write_file(folder / name, f"{json.dumps(notebook, indent=1, ensure_ascii=False)}\n".encode())
    return {name: published.link(name) for name in names}


def _place_in_clone(folder: Path) -> str:
    """Outside any clone, the folder is taken to be bound for the top of one."""
    top = next((each for each in (folder, *folder.parents) if (each / ".git").exists()), folder.parent)
    return folder.relative_to(top).as_posix()


def _for_colab(notebook: Notebook, neighbours: list[str], published: Published) -> Notebook:
    def absolute(link: re.Match[str]) -> str:
        return f"]({published.link(link[1])}{link[2] or ''})" if link[1] in neighbours else link[0]

    def reworded(cell: Cell) -> Cell:
        text = LINK_TO_NEIGHBOUR.sub(absolute, text_of(cell))
        for jupyters, colabs in COLABS_WORDS.items():
            text = text.replace(jupyters, colabs)
        return with_text(cell, text)

    whole_text = "\n".join(map(text_of, notebook["cells"]))
    needed = [name for name in neighbours if name in whole_text and not name.endswith(".ipynb")]
    code = INSTALL.format(requirement=published.requirement) + BRING_FILES.format(names=needed) * bool(needed)
    install: Cell = {"cell_type": "code", "execution_count": None, "id": "install", "metadata": {}}
    cells = [install | {"outputs": [], "source": code.splitlines(keepends=True)}]
    cells += [reworded(cell) if cell["cell_type"] == "markdown" else cell for cell in notebook["cells"]]
    return notebook | {"cells": cells, "metadata": notebook["metadata"] | {SEAL: _seal(cells)}}


def _seal(cells: list[Cell]) -> str:
    return hashlib.sha256(json.dumps(cells, sort_keys=True).encode()).hexdigest()[:16]


def _may_replace(file: Path) -> bool:
    if file.is_symlink() or not file.is_file():
        return not (file.is_symlink() or file.exists())
    try:
        notebook = json.loads(file.read_bytes())
        return notebook["metadata"][SEAL] == _seal(notebook["cells"])
    except (ValueError, LookupError, TypeError):
        return False
