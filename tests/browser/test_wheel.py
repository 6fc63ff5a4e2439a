"""The wheel, installed with no extra in a clean environment, away from the checkout.

Installing needs the network, so these run under `make test-wheel` and not under `make test`.
"""

import subprocess
import venv
from pathlib import Path

import pytest
from pages import picture_changes, run_all, settled, slider_k
from playwright.sync_api import expect
from servers import running

pytestmark = pytest.mark.wheel

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def scripts(wheel, tmp_path_factory):
    """The folder that holds the new environment's `python` and `rnpg-teach`."""
    folder = tmp_path_factory.mktemp("wheel") / "cours d'été"
    venv.create(folder / "env", symlinks=True, with_pip=True)
    install = ["-m", "pip", "install", "-q", "--no-compile", "--constraint", ROOT / "requirements.txt", wheel]
    subprocess.run([folder / "env/bin/python", *install], check=True)
    return folder / "env/bin"


def files(folder):
    names = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {name for name in names if not any(part.startswith((".", "__pycache__")) for part in name.parts)}


def test_every_file_is_installed(scripts):
    (package,) = scripts.parent.glob("lib/*/site-packages/rnpg_teach")
    notebooks = {"notebooks" / name for name in files(ROOT / "notebooks")}
    assert files(package) == files(ROOT / "rnpg_teach") | notebooks


def test_the_dashboard_works_and_says_that_gymnasium_is_missing(page, scripts, tmp_path):
    with running([scripts / "rnpg-teach", "dashboard", "--no-browser", "--port=0"], tmp_path) as server:
        page.goto(server.url("problem=FrozenLake-v1&K=3"))
        expect(page.locator(".rt-notice")).to_contain_text("FrozenLake-v1 needs Gymnasium")
        settled(page, "K = 3")
        with picture_changes(page):
            slider_k(page).press("ArrowRight")
        page.goto("about:blank")


def test_a_solved_lesson_passes_its_check_in_jupyterlab(page, scripts, tmp_path):
    folder = tmp_path / "leçons corrigées"
    subprocess.run([scripts / "rnpg-teach", "copy", "--solved", folder], cwd=tmp_path, check=True)
    page.set_viewport_size({"width": 1366, "height": 5000})  # JupyterLab builds only the cells in sight
    with running([scripts / "rnpg-teach", "lab", folder, "--no-browser", "--port=0"], tmp_path) as server:
        page.goto(server.url(path="/lab/tree/00_overview.ipynb"))
        run_all(page)
        expect(page.locator(".rt-verdict").first).to_contain_text("Right")
        settled(page, "K = 1")
        page.goto("about:blank")
