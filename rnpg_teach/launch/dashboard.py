"""Serve one notebook under Voilà, and nothing else."""

import logging
import mimetypes
import secrets
from pathlib import Path
from typing import Any

from tornado.ioloop import PeriodicCallback
from traitlets.config import Config
from voila.app import Voila

from .server import (
    JUPYTER_FOLDER,
    LOOPBACK,
    Login,
    announce,
    choose_port,
    require_ipywidgets_8,
    use_our_jupyter_folder,
)

# A page ends its kernel as it closes. This catches the pages that could not, such as a crashed tab's.
# A kernel is never culled once its page has connected, but on a busy machine that can take minutes.
ABANDONED_SECONDS = 600


class _Server(Voila):  # type: ignore[misc]
    def init_settings(self) -> dict[str, Any]:
        settings: dict[str, Any] = super().init_settings()
        settings["jinja2_env"] = settings["voila_jinja2_env"]  # for our login page
        settings["allow_remote_access"] = False  # refuse a request made under another host's name
        return settings


def serve_dashboard(notebook: Path, *, port: int | None, browser: bool) -> None:
    """Serve `notebook` on loopback, behind a new token, until Ctrl-C or SIGTERM."""
    require_ipywidgets_8()
    use_our_jupyter_folder()
    port = choose_port(port, usual=8866)
    token = secrets.token_hex(24)
    logging.getLogger("tornado").setLevel(logging.ERROR)  # it warns of a default of Jupyter's at every visit
    # Windows takes these from its registry, which often has them wrong, and a browser then runs no script.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    server = _Server(
        notebook_path=str(notebook),
        ip=LOOPBACK,
        port=port,
        port_retries=0,
        token=token,
        identity_provider_class=Login,
        log_level="ERROR",
        config_file_paths=[],  # Voilà would run a voila.py that it found in the current folder
    )
    server.load_config_file("jupyter_server_config", path=str(JUPYTER_FOLDER))
    server.update_config(
        Config(
            MappingKernelManager={
                "cull_idle_timeout": ABANDONED_SECONDS,
                "cull_interval": ABANDONED_SECONDS // 4,
            }
        )
    )

    def listening() -> None:
        PeriodicCallback(lambda: None, 250).start()  # on Windows, Ctrl-C does not wake a sleeping event loop
        announce("The dashboard", port=port, path="/", token=token, browser=browser)

    # Voilà calls this once it is listening. Its own version leaves the token out of the address.
    server.launch_browser = listening
    server.initialize([])
    server.start()
