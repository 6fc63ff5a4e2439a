"""Run notebooks side by side, so that Ctrl-C or a failure ends them all quietly and leaves no kernel."""

import logging
import os
from collections.abc import Generator, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed, wait
from pathlib import Path
from typing import Any

from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbformat import NotebookNode
from traitlets.config import Config

from ..launch import LaunchError

MOST_KERNELS = 8  # each takes about 300 MB


def execute(notebooks: Mapping[str, NotebookNode], folder: Path) -> Generator[str, None, None]:
    """Give each notebook its outputs, and yield its name as it finishes."""
    clients = {name: _client(notebook, folder) for name, notebook in notebooks.items()}
    # nbclient prints a traceback at exit if a kernel is killed as it starts, so each is let start first.
    started = set[str]()
    for name, client in clients.items():
        client.on_notebook_start = lambda notebook, name=name: started.add(name)
    # On the main thread nbclient takes over Ctrl-C, and answers it with several tracebacks.
    threads = ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_KERNELS))
    runs = {threads.submit(client.execute): name for name, client in clients.items()}
    try:
        for run in as_completed(runs):
            try:
                run.result()
            except CellExecutionError as failure:
                raise LaunchError(
                    f"{runs[run]} stopped with {_error(notebooks[runs[run]], failure)}"
                ) from None
            yield runs[run]
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        while running := [run for run in runs if not run.done()]:
            for name in started.intersection(runs[run] for run in running):
                if kernel := getattr(getattr(clients[name].km, "provisioner", None), "process", None):
                    kernel.kill()
            wait(running, timeout=0.1)


def _client(notebook: NotebookNode, folder: Path) -> Any:
    return NotebookClient(
        notebook,
        config=Config(KernelManager={"transport_encryption": "auto"}),
        resources={"metadata": {"path": folder}},
        store_widget_state=False,
        log=logging.Logger(__name__, logging.CRITICAL),  # whatever it would log, it also raises
    )


def _error(notebook: NotebookNode, failure: CellExecutionError) -> str:
    """What fails while a picture is displayed is named only among the cell's outputs."""
    outputs = (output for cell in notebook.cells for output in cell.get("outputs", ()))
    error = next((output for output in outputs if output.output_type == "error"), failure)
    return f"{error.ename}: {error.evalue}"
