"""The site, built once with few stops, under a sub-path of a server that knows few file types."""

import subprocess
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import quote

import pytest
from servers import RNPG_TEACH


class PlainHandler(SimpleHTTPRequestHandler):
    def guess_type(self, path):
        known = path.endswith((".html", ".css", ".js", ".webp"))
        return super().guess_type(path) if known else "application/octet-stream"

    def log_message(self, *_):
        pass


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("host") / "cours d'été"
    built = subprocess.run([RNPG_TEACH, "site", folder, "--stops=2"], capture_output=True, text=True)
    assert (built.returncode, built.stderr) == (0, "")
    if "checks are off" in built.stdout:
        pytest.skip(built.stdout)
    return folder


@pytest.fixture(scope="session")
def served(site):
    """The site's address, with its last slash."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(PlainHandler, directory=site.parent)) as server:
        Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/{quote(site.name)}/"
        server.shutdown()
