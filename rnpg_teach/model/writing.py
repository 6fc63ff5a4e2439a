"""Every file is written here: whole or not at all, and with the old file's mode and group."""

import errno
import os
import stat
from contextlib import suppress
from os import PathLike
from pathlib import Path
from uuid import uuid4


def write_file(path: str | PathLike[str], content: bytes) -> None:
    """A failure leaves any old file as it was, and its error names `path`."""
    try:
        target = Path(path)
        if target.exists() and not target.is_file():  # a pipe or a device cannot be replaced
            target.write_bytes(content)
        else:
            _replace(target.resolve(), content)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


def _replace(file: Path, content: bytes) -> None:
    old = file.stat() if file.exists() else None
    if old and not (old.st_mode & 0o222 and os.access(file, os.W_OK)):
        raise PermissionError(errno.EACCES, "The file is read-only")
    draft = file.with_name(f".{uuid4().hex}.draft")
    try:
        draft.touch(0o600 if old else 0o666, exist_ok=False)
        with draft.open("wb") as output:
            output.write(content)
            output.flush()
            os.fsync(output.fileno())
        if old:
            # Any member of a group may set it, but only root may set the owner. Windows has neither.
            for owner, group in (-1, old.st_gid), (old.st_uid, -1):
                with suppress(AttributeError, OSError):
                    os.chown(draft, owner, group)
            draft.chmod(stat.S_IMODE(old.st_mode))
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
