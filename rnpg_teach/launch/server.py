"""What the dashboard's server and JupyterLab's have in common."""

import os
import re
import socket
import threading
import webbrowser
from importlib.metadata import version
from pathlib import Path

from jupyter_server.auth.identity import PasswordIdentityProvider, User
from tornado.web import RequestHandler

from . import LaunchError

LOOPBACK = "127.0.0.1"
JUPYTER_FOLDER = Path(__file__).parent / "jupyter"


class Login(PasswordIdentityProvider):
    """Takes the whole printed address as well as its token."""

    def process_login_form(self, handler: RequestHandler) -> User | None:
        typed = handler.get_argument("password", default="")
        if found := re.search(r"token=(\w+)", typed):
            handler.request.arguments["password"] = [found[1].encode()]
        return super().process_login_form(handler)


def require_ipywidgets_8() -> None:
    """pip leaves an ipywidgets 7 in place, for Colab's sake. Our own pages would show it as an error."""
    if (found := version("ipywidgets")).startswith("7."):
        raise LaunchError(
            f"JupyterLab and the dashboard's server need ipywidgets 8, and this Python has {found}. "
            "Run `pip install --upgrade ipywidgets`. Do not in Colab, whose notebooks need no server."
        )


def use_our_jupyter_folder() -> None:
    """Put our settings, kernel and template ahead of the user's, for this process and its kernels."""
    for variable in ("JUPYTER_PATH", "JUPYTER_CONFIG_PATH"):
        os.environ[variable] = os.pathsep.join(filter(None, [str(JUPYTER_FOLDER), os.environ.get(variable)]))


def choose_port(asked: int | None, *, usual: int) -> int:
    """The port asked for or an error. With none asked for, the usual port if it is free, else any."""
    try:
        with socket.create_server((LOOPBACK, usual if asked is None else asked)) as probe:
            return int(probe.getsockname()[1])
    except OSError as error:
        if asked is None:
            return choose_port(0, usual=usual)
        reason = os.strerror(error.errno or 0).lower()
        raise LaunchError(
            f"Cannot listen on port {asked}: {reason}. Choose another, or omit --port."
        ) from error


def announce(name: str, *, port: int, path: str, token: str, browser: bool) -> None:
    """Print the address to open, and open it if asked to."""
    address = f"http://{LOOPBACK}:{port}{path}?token={token}"
    print(f"\n{name} is at\n\n    {address}\n\nPress Ctrl-C to stop.", flush=True)
    if browser:
        # Some browsers do not return until they are closed.
        threading.Thread(target=_open_browser, args=[address], daemon=True).start()


def _open_browser(address: str) -> None:
    if not webbrowser.open(address):
        print("No browser could be opened. Paste the address above into one.", flush=True)
