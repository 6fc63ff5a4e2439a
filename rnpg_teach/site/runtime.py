"""Put a Python for the browser into the site. pip and npm fetch it, so the user's own indexes serve it."""

import hashlib
import io
import json
import shutil
import subprocess
import sys
import tarfile
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from ..launch import LaunchError

PACKAGE = Path(__file__).parents[1]
NOT_NEEDED = {"app", "launch", "notebooks", "pictures", "views"}  # folders that no check uses

NPM = ("npm", "pack", "--ignore-scripts", "--loglevel=error", "--fetch-retries=1", "--no-update-notifier")
PIP = (sys.executable, "-m", "pip", "download", "--quiet", "--disable-pip-version-check", "--retries=1")
FOR_PYODIDE = (
    "--no-deps",
    "--only-binary=:all:",
    "--python-version=3.14",
    "--platform=pyemscripten_2026_0_wasm32",
)


class UnavailableError(Exception):
    """A release could not be fetched. The message says which, and the note says what the tool reported."""


@dataclass(frozen=True)
class Release:
    name: str
    command: tuple[str, ...]  # puts one file into the working folder
    sha256: str

    def fetch(self) -> tuple[str, bytes]:
        """The file's name and content."""
        if not (program := shutil.which(self.command[0])):
            raise UnavailableError(f"fetching {self.name} needs {self.command[0]}, which was not installed")
        with TemporaryDirectory() as folder:
            done = subprocess.run(
                [program, *self.command[1:]], cwd=folder, capture_output=True, text=True, errors="replace"
            )
            if done.returncode:
                error = UnavailableError(f"{self.name} could not be fetched")
                error.add_note(done.stderr.strip())
                raise error
            (file,) = Path(folder).iterdir()
            content = file.read_bytes()
        if (found := hashlib.sha256(content).hexdigest()) != self.sha256:
            raise LaunchError(
                f"Your package index gave a {self.name} whose SHA-256 is {found}, and not {self.sha256}. "
                "The site was not built."
            )
        return file.name, content


# The wheel's platform names the Pyodide releases that can load it, so these two move together.
PYODIDE = Release(
    "Pyodide 314.0.8",
    (*NPM, "pyodide@314.0.8"),
    "9a52704e0ae5b07aaacb8e4fed9f1658e8024694a078695ea45ac79dee4cefcb",
)
NUMPY = Release(
    "NumPy 2.6.0",
    (*PIP, *FOR_PYODIDE, "numpy==2.6.0"),
    "25d2d483a1f15de63ea4a840f2ba0995bcf6e752a51394d67d3460632022a7fc",
)
LICENCE_TEXTS = Release(  # Pyodide's package names its licence, and holds no copy
    "spdx-license-list 6.12.0",
    (*NPM, "spdx-license-list@6.12.0"),
    "54cc8d13086187333ca1457c8edaa06d9a412144f076aa7f7c1b59c4f3b0a1ef",
)


def python_files(data: Iterable[Path]) -> dict[str, bytes]:
    """What the site's `python` folder holds, by name. The lessons' code can read each file of `data`."""
    pyodide, (wheel_name, wheel), texts = PYODIDE.fetch()[1], NUMPY.fetch(), LICENCE_TEXTS.fetch()[1]
    loaded = {
        "pyodide.asm.wasm": _member(pyodide, "pyodide.asm.wasm"),
        "python_stdlib.zip": _member(pyodide, "python_stdlib.zip"),
        wheel_name: wheel,
        "course.zip": _course(data),
    }
    manifest = {
        "numpy": wheel_name,
        "bytes": sum(map(len, loaded.values())),
        # With no packages in its list, Pyodide has nothing to look for on its makers' servers.
        "lock": json.loads(_member(pyodide, "pyodide-lock.json")) | {"packages": {}},
    }
    # Many servers give .mjs a type that browsers refuse to run.
    scripts = {f"{name}.js": _member(pyodide, f"{name}.mjs") for name in ("pyodide", "pyodide.asm")}
    licences = {
        f"licences/{name}.txt": json.loads(_member(texts, f"licenses/{name}.json"))["licenseText"].encode()
        for name in ("MPL-2.0", "Python-2.0.1", "MIT")
    }
    licences["licences/NumPy.txt"] = _licences_in(wheel)
    return loaded | scripts | licences | {"manifest.json": json.dumps(manifest).encode()}


def _member(package: bytes, name: str) -> bytes:
    with tarfile.open(fileobj=io.BytesIO(package)) as archive:
        file = archive.extractfile(f"package/{name}")
        assert file
        return file.read()


def _licences_in(wheel: bytes) -> bytes:
    with zipfile.ZipFile(io.BytesIO(wheel)) as archive:
        names = [name for name in archive.namelist() if ".dist-info/licenses/" in name and name[-1] != "/"]
        return b"\n\n".join(f"{name}\n\n".encode() + archive.read(name) for name in names)


def _course(data: Iterable[Path]) -> bytes:
    files = {file.relative_to(PACKAGE.parent): file for file in sorted(PACKAGE.rglob("*.py"))}
    files = {name: file for name, file in files.items() if NOT_NEEDED.isdisjoint(name.parts)}
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, file in (files | {Path(file.name): file for file in data}).items():
            archive.writestr(zipfile.ZipInfo(name.as_posix()), file.read_bytes(), zipfile.ZIP_DEFLATED)
    return content.getvalue()
