"""Run notebooks side by side, so that Ctrl-C or a failure ends them all quietly and leaves no kernel.

Each runs in a worker process whose output is kept from the terminal. nbclient, ZeroMQ and the kernel can
all print tracebacks when they are cut short.
"""

import os
import subprocess
import sys
from collections.abc import Generator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, as_completed, wait
from contextlib import suppress
from pathlib import Path

import nbformat
import psutil
from nbformat import NotebookNode

from ..launch import LaunchError

MOST_KERNELS = 8  # each takes about 350 MB, with its worker


def execute(notebooks: Mapping[str, NotebookNode], folder: Path) -> Generator[str, None, None]:
    """Give each notebook its outputs, and yield its name as it finishes. It runs in `folder`."""
    workers: list[psutil.Popen] = []

    def run(name: str) -> str:
        script = folder / f"{name}.script"
        nbformat.write(notebooks[name], script)
        command = [sys.executable, "-P", "-Xutf8", "-m", f"{__package__}.worker", str(script)]
        workers.append(worker := psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT))
        printed = worker.communicate()[0].decode(errors="replace").strip()
        if worker.returncode:
            raise LaunchError(f"{name} stopped with {printed or f'status {worker.returncode}'}")
        for cell, executed in zip(notebooks[name].cells, nbformat.read(script, 4).cells, strict=True):
            cell.update(executed)
        return name

    threads, runs = ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_KERNELS)), list[Future[str]]()
    try:
        runs += (threads.submit(run, name) for name in notebooks)
        yield from (finished.result() for finished in as_completed(runs))
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        while running := [each for each in runs if not each.done()]:  # a worker may not have started yet
            for worker in workers:
                _kill_with_its_kernel(worker)
            wait(running, timeout=0.1)


def _kill_with_its_kernel(worker: psutil.Process) -> None:
    family = [worker]
    with suppress(psutil.NoSuchProcess):
        worker.suspend()  # so that it starts no kernel between the listing and the kill
        family += worker.children(recursive=True)
    for process in family:
        with suppress(psutil.NoSuchProcess):
            process.kill()
