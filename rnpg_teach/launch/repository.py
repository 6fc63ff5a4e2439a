"""Read a repository's address, in any of the forms that git takes."""

import re
from dataclasses import dataclass

from . import LaunchError

GITHUB, GITLAB = "github.com", "gitlab.com"

# A user name or password in the address is matched so as to leave it out: the links are for publishing.
ADDRESS = re.compile(
    r"(?:(?P<scheme>https?|ssh)://)?(?:[^/@\s]+@)?(?:www\.)?"
    r"(?P<host>[\w-]+(?:\.[\w-]+)+)(?(scheme)(?P<port>:\d+)?/|[:/])"
    r"(?P<path>[\w.~-]+(?:/[\w.~-]+)*)/?",
    re.ASCII,
)


@dataclass(frozen=True)
class Repository:
    host: str
    path: str  # OWNER/NAME on GitHub
    url: str  # where anyone can clone it


def repository_at(address: str) -> Repository:
    match = ADDRESS.fullmatch(address.strip())
    if not match:
        raise LaunchError("ADDRESS must be a public repository's, such as https://github.com/OWNER/NAME.")
    host, path = match["host"].lower(), match["path"]
    if host not in (GITHUB, GITLAB):
        port = match["port"] if match["port"] and match["scheme"] != "ssh" else ""
        scheme = "http" if match["scheme"] == "http" else "https"
        return Repository(host, path, f"{scheme}://{host}{port}/{path}")
    path = path.removesuffix(".git")
    whole = path.count("/") == 1 if host == GITHUB else "/" in path and "/-/" not in path
    if not whole:
        raise LaunchError(
            f"ADDRESS must end at the repository: https://{host}/OWNER/NAME. A branch goes in --ref."
        )
    return Repository(host, path, f"https://{host}/{path}")
