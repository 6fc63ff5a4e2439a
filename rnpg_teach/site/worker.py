"""Run one notebook in a kernel and save it with its outputs, or print why it stopped. See `execute.py`."""

import logging
import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError
from traitlets.config import Config


def run_in_place(script: Path) -> None:
    notebook = nbformat.read(script, 4)
    # Beside the script, the connection file is cleared away even if this process is killed.
    kernel = {"transport_encryption": "auto", "connection_file": f"{script}.json"}
    try:
        NotebookClient(
            notebook,
            config=Config(KernelManager=kernel),
            resources={"metadata": {"path": script.parent}},
            store_widget_state=False,
            log=logging.Logger(__name__, logging.CRITICAL),  # whatever it would log, it also raises
        ).execute()
    except DeadKernelError:
        sys.exit("the death of its kernel, which may have run out of memory")
    except CellExecutionError as failure:
        # What fails while a picture is displayed is named only among the cell's outputs.
        outputs = (output for cell in notebook.cells for output in cell.get("outputs", ()))
        error = next((output for output in outputs if output.output_type == "error"), failure)
        sys.exit(f"{error.ename}: {error.evalue}")
    nbformat.write(notebook, script)


if __name__ == "__main__":
    run_in_place(Path(sys.argv[1]))
