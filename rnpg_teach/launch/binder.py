"""Launch links for mybinder.org."""

import re
from urllib.parse import quote

from . import LaunchError
from .repository import GITHUB, GITLAB, Repository, repository_at

PAGES = {"Lessons": "lab/tree/notebooks", "Dashboard": "voila/render/notebooks/dashboard.ipynb"}


def launch_links(address: str, *, ref: str = "HEAD") -> dict[str, str]:
    """The links that open the lessons and the dashboard from the repository at `address`."""
    if not re.fullmatch(r"\S+", ref):
        raise LaunchError(f"--ref must name a branch, tag or commit, not {ref!r}.")
    launch = f"https://mybinder.org/v2/{_binder_name(repository_at(address))}/{quote(ref, safe='')}"
    return {name: f"{launch}?urlpath={quote(page, safe='')}" for name, page in PAGES.items()}


def _binder_name(repository: Repository) -> str:
    """A provider's prefix, then the repository in that provider's form."""
    if repository.host == GITHUB:
        return f"gh/{repository.path}"
    if repository.host == GITLAB:
        return "gl/" + quote(repository.path, safe="")
    return "git/" + quote(repository.url, safe="")
