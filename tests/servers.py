"""Run a real server for a test."""

import asyncio
import os
import re
import subprocess
import sys
import sysconfig
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import nbformat

RNPG_TEACH = Path(sysconfig.get_path("scripts")) / "rnpg-teach"
PRINTED_ADDRESS = re.compile(r"(?P<origin>http://127\.0\.0\.1:\d+)(?P<path>/\S*)\?token=(?P<token>\w+)\s")
SERVE = """
import pathlib, sys
from rnpg_teach.launch.dashboard import serve_dashboard
serve_dashboard(pathlib.Path(sys.argv[1]), port=0, browser=False)
"""


def write_notebook(path, *sources):
    kernelspec = {"name": "python3", "display_name": "Python 3", "language": "python"}
    cells = [nbformat.v4.new_code_cell(source.strip()) for source in sources]
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernelspec}), path)
    return path


def wait_until(condition, seconds=90):
    """Return the first true value of `condition()`. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return value


async def until(condition, seconds=90):
    """`wait_until` for a test on an event loop, which must go on turning."""
    async with asyncio.timeout(seconds):
        while not condition():
            await asyncio.sleep(0.005)


@dataclass
class Server:
    process: subprocess.Popen
    log: Path
    origin: str = ""
    path: str = ""
    token: str = ""

    def url(self, query="", *, path=None):
        """The printed address, token included, with `query` added and perhaps another path."""
        return f"{self.origin}{path or self.path}?token={self.token}" + (f"&{query}" if query else "")

    def output(self):
        return self.log.read_text(encoding="utf-8", errors="replace")


@contextmanager
def running(command, home, *, env=None, cwd=None):
    """Start `command`, wait for the address that it prints, and stop it afterwards.

    Jupyter's and IPython's own files go under `home`, so a test neither reads nor changes the user's.
    """
    private = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    env = os.environ | {name: str(home / name.lower()) for name in private} | (env or {})
    log = home / "server.log"
    with log.open("wb") as output:
        process = subprocess.Popen(
            command, cwd=cwd or home, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        )
    server = Server(process, log)
    try:
        wait_until(lambda: PRINTED_ADDRESS.search(server.output()) or process.poll() is not None)
        address = PRINTED_ADDRESS.search(server.output())
        assert address, server.output()
        server.origin, server.path, server.token = address.groups()
        yield server
    finally:
        process.terminate()
        try:
            process.wait(60)
        finally:
            process.kill()
            sys.stdout.write(server.output())  # pytest shows it when a test fails
