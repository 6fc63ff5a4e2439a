"""Run a notebook, so that Ctrl-C ends it quietly and leaves no kernel behind."""

import logging
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

from nbclient import NotebookClient
from nbformat import NotebookNode
from traitlets.config import Config


def execute(notebook: NotebookNode, folder: Path) -> None:
    silent = logging.Logger(__name__, logging.CRITICAL)  # whatever it would log, it also raises
    client: Any = NotebookClient(
        notebook,
        config=Config(KernelManager={"transport_encryption": "auto"}),
        resources={"metadata": {"path": folder}},
        store_widget_state=False,
        log=silent,
    )
    # On the main thread nbclient takes over Ctrl-C, and answers it with several tracebacks.
    with ThreadPoolExecutor(1) as thread:
        run = thread.submit(client.execute)
        try:
            run.result()
        finally:
            while not run.done():  # the kernel may not have started yet
                if kernel := getattr(getattr(client.km, "provisioner", None), "process", None):
                    kernel.kill()
                wait([run], timeout=0.1)
