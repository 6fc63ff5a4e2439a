"""Serve a folder of notebooks in JupyterLab, with Voilà as a server extension."""

import secrets
import signal
from pathlib import Path

from jupyterlab.labapp import LabApp

from .server import LOOPBACK, Login, announce, choose_port, require_ipywidgets_8, use_our_jupyter_folder


def serve_lab(folder: Path, *, port: int | None, browser: bool, first: str = "") -> None:
    """Serve `folder` on loopback, behind a new token, until Ctrl-C or SIGTERM. It opens the file `first`."""
    require_ipywidgets_8()
    use_our_jupyter_folder()
    port = choose_port(port, usual=8888)
    token = secrets.token_hex(24)
    # As arguments, these win over whatever the user's own Jupyter settings say.
    server = LabApp.initialize_server(  # type: ignore[no-untyped-call]
        [
            f"--ServerApp.root_dir={folder.absolute()}",
            f"--ServerApp.ip={LOOPBACK}",
            f"--ServerApp.port={port}",
            "--ServerApp.port_retries=0",
            "--ServerApp.base_url=/",
            f"--ServerApp.identity_provider_class={Login.__module__}.{Login.__name__}",
            f"--IdentityProvider.token={token}",
            # Not among our shared settings, where it would override the cull that Binder or a hub has set.
            "--MappingKernelManager.cull_idle_timeout=7200",
            "--Application.log_level=WARN",
            "--ServerApp.jpserver_extensions=notebook_shim=False",  # reads Notebook 6 settings, and warns
            "--allow-root",  # the only user in many containers
            "--no-browser",
        ]
    )
    # Jupyter's own Ctrl-C asks twice in a terminal, and outside one it does not stop the kernels.
    signal.signal(signal.SIGINT, lambda *_: server.stop(from_signal=True))
    path = f"/lab/tree/{first}" if first else "/lab"
    server.io_loop.add_callback(announce, "JupyterLab", port=port, path=path, token=token, browser=browser)
    server.start()
