"""The build itself: its refusals, its fetching, and the workflow that runs it on GitHub."""

import os
import shutil
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import nbformat
import psutil
import pytest
from playwright.sync_api import expect
from servers import RNPG_TEACH, wait_until

from rnpg_teach.launch import LaunchError
from rnpg_teach.launch.notebooks import shipped_notebooks
from rnpg_teach.site import runtime

BUILD_LESSONS_IN = """
import pathlib, sys
from rnpg_teach.site import build, pages
pages.TABS = {}
print(*build.build_site(*map(pathlib.Path, sys.argv[1:]), stops=2), sep="\\n")
"""


def test_someone_elses_folder_is_left_alone(tmp_path):
    (tmp_path / "index.html").write_text("mine")
    refused = subprocess.run([RNPG_TEACH, "site", tmp_path], capture_output=True, text=True)
    assert "holds other files" in refused.stderr
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize("mishap", ["Ctrl-C", "a failed write"])
def test_a_build_that_is_cut_short_ends_with_one_line(tmp_path, mishap):
    (tmp_path / ".rnpg-teach-site").touch()
    if mishap == "a failed write":
        (tmp_path / "frames/00_overview-0-1.webp").mkdir(parents=True)
    build = subprocess.Popen(
        [RNPG_TEACH, "site", tmp_path], stderr=subprocess.PIPE, text=True, start_new_session=True
    )
    wait_until(lambda: any(tmp_path.glob("frames/00_*-0.webp")), seconds=600)
    kernels = psutil.Process(build.pid).children(recursive=True)
    if mishap == "Ctrl-C":
        os.killpg(build.pid, signal.SIGINT)
    printed = build.communicate()[1]
    assert printed.count("\n") == 1, printed
    assert ("Interrupted" if mishap == "Ctrl-C" else "00_overview-0-1.webp") in printed
    assert build.returncode == (130 if mishap == "Ctrl-C" else 1)
    assert not psutil.wait_procs(kernels, timeout=30)[1]


@pytest.mark.parametrize(
    ("without", "reason"), [("network", "Pyodide 314.0.8 could not be fetched"), ("npm", "needs npm")]
)
def test_built_with_no_python_it_reads_and_says_why_the_checks_are_off(page, tmp_path, without, reason):
    (tmp_path / "lessons").mkdir()
    shutil.copy(shipped_notebooks() / "00_overview.ipynb", tmp_path / "lessons")
    offline = {"npm_config_offline": "true", "npm_config_cache": str(tmp_path / "empty")}
    env = os.environ | (offline if without == "network" else {"PATH": str(Path(sys.executable).parent)})
    command = [sys.executable, "-c", BUILD_LESSONS_IN, tmp_path / "lessons", tmp_path / "site"]
    assert reason in subprocess.check_output(command, env=env, text=True).splitlines()[-1]
    page.goto((tmp_path / "site/00_overview.html").as_uri())
    expect(page.locator(".exercise")).to_contain_text(reason)
    page.locator("textarea").fill("my answer")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download as a notebook").click()
    assert "my answer" in [cell.source for cell in nbformat.read(download.value.path(), 4).cells]


def test_a_release_comes_from_the_users_own_index_and_must_match_its_checksum(tmp_path, site, monkeypatch):
    (wheel,) = site.glob("python/*.whl")
    (tmp_path / "index/numpy").mkdir(parents=True)
    (tmp_path / "index/numpy/index.html").write_text(f'<a href="{wheel.name}">{wheel.name}</a>')
    (tmp_path / "index/numpy" / wheel.name).write_bytes(wheel.read_bytes() + b"\0")
    monkeypatch.setenv("PIP_INDEX_URL", (tmp_path / "index").as_uri())
    with pytest.raises(LaunchError, match=f"NumPy .* whose SHA-256 is .*, and not {runtime.NUMPY.sha256}"):
        runtime.NUMPY.fetch()
    with pytest.raises(runtime.UnavailableError, match="could not be fetched"):
        replace(runtime.NUMPY, command=(*runtime.PIP, "--no-index", "no-such-release")).fetch()


def test_the_pages_workflow_passes_actionlint():
    if not (actionlint := shutil.which("actionlint")):
        pytest.skip("No actionlint on PATH.")
    workflow = Path(__file__).parents[3] / ".github/workflows/pages.yml"
    checked = subprocess.run([actionlint, workflow], capture_output=True, text=True)
    assert (checked.returncode, checked.stdout) == (0, "")
