"""A real Chromium, and the real servers for it to visit."""

import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from pages import QUIET
from playwright.sync_api import expect, sync_playwright
from servers import RNPG_TEACH, running

PATIENCE_MS = 60_000


@pytest.fixture(scope="session")
def browser():
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        path = (
            shutil.which("chromium")
            or shutil.which("chromium-browser")
            or playwright.chromium.executable_path
        )
        if not Path(path).exists():
            pytest.skip("No Chromium: put it on PATH, or run `playwright install chromium`.")
        chromium = playwright.chromium.launch(executable_path=path, args=QUIET)
        yield chromium
        chromium.close()


@pytest.fixture
def complaints():
    """What went wrong in the browser. A test that provokes an error removes it from this list."""
    return []


@pytest.fixture
def page(browser, complaints):
    """A laptop-sized page that fails its test on a page error, a console error or a request off loopback."""

    def check_request(request):
        address = urlsplit(request.url)
        if address.scheme not in ("data", "blob", "file") and address.hostname != "127.0.0.1":
            complaints.append(f"request off the machine: {request.url}")

    def check_console(message):
        if message.type == "error":
            complaints.append(f"console error: {message.text} ({message.location['url']})")

    context = browser.new_context(
        viewport={"width": 1366, "height": 768}, permissions=["clipboard-read", "clipboard-write"]
    )
    context.set_default_timeout(PATIENCE_MS)
    context.on("request", check_request)
    context.on("console", check_console)
    context.on("weberror", lambda error: complaints.append(f"page error: {error.error}"))
    yield context.new_page()
    seen = list(complaints)
    for tab in context.pages:
        tab.goto("about:blank")  # leaving a dashboard ends its kernel; closing the context would not
    context.close()
    assert not seen, "\n".join(seen)


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    """This checkout's wheel. Building it needs the network."""
    folder, root = tmp_path_factory.mktemp("built") / "cours d'été", Path(__file__).parents[2]
    subprocess.run([sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", folder, root], check=True)
    (file,) = folder.glob("*.whl")
    return file


@pytest.fixture(scope="session")
def dashboard(browser, tmp_path_factory):
    """`rnpg-teach dashboard`. Open `dashboard.url("view=ode&K=3")`."""
    command = [RNPG_TEACH, "dashboard", "--no-browser", "--port=0"]
    with running(command, tmp_path_factory.mktemp("dashboard")) as server:
        yield server


@pytest.fixture(scope="session")
def lab_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("notebooks") / "leçons de Zoë"


@pytest.fixture(scope="session")
def lab(browser, lab_folder, tmp_path_factory):
    """`rnpg-teach lab` in `lab_folder`. Open `lab.url(path="/lab/tree/dashboard.ipynb")`."""
    command = [RNPG_TEACH, "lab", lab_folder, "--no-browser", "--port=0"]
    with running(command, tmp_path_factory.mktemp("lab")) as server:
        yield server
