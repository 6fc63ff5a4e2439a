"""A picture never passes for live when it is not: as the page connects, after a restart, and the next day."""

import sys

import nbformat
import psutil
import pytest
from pages import picture_changes, run_all, settled, slider_k
from playwright.sync_api import expect
from servers import SERVE, running, wait_until, write_notebook

HELD_BACK = """
import dataclasses, pathlib, time
from rnpg_teach.app import explore
from rnpg_teach.course.lesson05.pictures import PileUpView

@dataclasses.dataclass(frozen=True)
class HeldBack(PileUpView):
    def compute(self, effort):
        while not effort.hurried and not pathlib.Path("go").exists():
            time.sleep(0.01)
        return super().compute(effort)

explore(HeldBack(), "K")
"""
IMPORTS = """
import os, pathlib
from rnpg_teach.app import explore
from rnpg_teach.course import Yours
from rnpg_teach.course.lesson05 import exercises as lesson05
from rnpg_teach.course.lesson05.pictures import PileUpView
pathlib.Path("kernel.pid").write_text(str(os.getpid()));
"""
ANSWER = "def long_run(Sigma, K, B, N):\n    {}\nlesson05.check(long_run)"
RIGHT = "return lesson05.long_run(Sigma, K, B, N)"
PICTURE = 'explore(PileUpView(yours=Yours(long_run)), "K")'


def test_a_picture_finished_while_the_page_connects_still_arrives(page, tmp_path):
    """The page's snapshot of the widgets is held up until the kernel has sent the finished picture."""
    snapshots, lost = [], []

    def relay(browser_side):
        def from_kernel(message):
            text = message if isinstance(message, str) else message.decode("latin-1")
            if "update_states" in text:
                snapshots.append(message)
                (tmp_path / "go").touch()
                return
            browser_side.send(message)
            if snapshots and not lost and '"state": {"value": ""}' in text:  # the status line, cleared
                lost.append(text)
                browser_side.send(snapshots[0])

        browser_side.connect_to_server().on_message(from_kernel)

    with running(
        [sys.executable, "-c", SERVE, write_notebook(tmp_path / "held.ipynb", HELD_BACK)], tmp_path
    ) as server:
        page.route_web_socket("**/channels*", relay)
        page.goto(server.url())
        settled(page, "K = 10")
        assert lost
        assert "Refining" in str(snapshots[0])
        page.goto("about:blank")


@pytest.fixture
def notebook(page, lab, lab_folder, tmp_path):
    """A small lesson, answered and run, with K moved to 11."""
    path = write_notebook(lab_folder / f"{tmp_path.name}.ipynb", IMPORTS, ANSWER.format(RIGHT), PICTURE)
    page.set_viewport_size({"width": 1366, "height": 1600})
    page.goto(lab.url(path=f"/lab/workspaces/{tmp_path.name}/tree/{path.name}"))
    run_all(page)
    settled(page, "passes its check")
    slider_k(page).press("ArrowRight")
    settled(page, "K = 11")
    expect(page.locator(".rt-still")).to_contain_text("Window K: 11.")
    expect(page.locator(".rt-still")).to_be_hidden()
    return path


def choose(page, menu, command):
    page.get_by_role("menuitem", name=menu, exact=True).click()
    page.locator(f'.lm-Menu [data-command="{command}"]').click()


def answer(page, body):
    page.locator(".jp-CodeCell", has_text="def long_run").locator(".cm-content").click()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.insert_text(ANSWER.format(body))
    page.keyboard.press("Control+Enter")


def assert_still(page):
    expect(page.locator(".rt-still img")).to_be_visible()
    expect(page.get_by_text("run all the cells")).to_be_visible()
    expect(page.locator(".rt-explorer")).to_be_hidden()
    expect(page.get_by_text("Error displaying widget")).to_be_hidden()


def assert_comes_to_life(page):
    run_all(page)
    settled(page, "K = 10")
    expect(page.locator(".rt-still")).to_be_hidden()
    with picture_changes(page):
        slider_k(page).press("ArrowRight")


def end_session(page, lab, notebook):
    for session in page.request.get(lab.url(path="/api/sessions")).json():
        if session["path"] == notebook.name:
            assert page.request.delete(lab.url(path=f"/api/sessions/{session['id']}")).ok


@pytest.mark.parametrize("trusted", [True, False], ids=["trusted", "from another machine"])
def test_the_next_day_shows_a_still_and_how_to_bring_it_to_life(page, lab, notebook, complaints, trusted):
    choose(page, "File", "docmanager:save")
    wait_until(lambda: "Window K: 11." in notebook.read_text("utf-8"))
    still, widget = (output.data for output in nbformat.read(notebook, 4).cells[2].outputs[-2:])
    assert "data:image/jpeg" in still["text/html"]
    assert "A rough picture" not in still["text/html"]
    assert "passes its check" not in still["text/html"]
    assert not widget["text/plain"]

    address = page.url
    page.goto("about:blank")
    end_session(page, lab, notebook)
    if not trusted:  # JupyterLab then strips our style and script
        notebook.write_text(notebook.read_text("utf-8").replace("import os", "import  os"), "utf-8")
    page.goto(address)
    expect(page.get_by_text("Error displaying widget")).to_have_count(trusted * 1)
    assert_still(page)
    complaints[:] = [text for text in complaints if "model not found" not in text]
    assert_comes_to_life(page)


@pytest.mark.parametrize("end", ["restart", "shutdown", "culled", "crash"])
def test_a_kernel_that_ends_leaves_a_still_and_no_dead_slider(page, lab, notebook, complaints, end):
    if end == "crash":
        psutil.Process(int((notebook.parent / "kernel.pid").read_text())).kill()
    elif end == "culled":
        end_session(page, lab, notebook)
    else:
        choose(page, "Kernel", f"kernelmenu:{end}")
    comes_back = end in ("restart", "crash")
    if comes_back:
        page.locator(".jp-Dialog .jp-mod-accept").click()
    assert_still(page)
    complaints[:] = [text for text in complaints if "/api/" not in text]  # JupyterLab looking for the kernel
    if comes_back:
        assert_comes_to_life(page)


def test_the_picture_follows_the_answer_and_interrupt_reaches_its_loops(page, notebook):
    answer(page, "return 2 * Sigma")
    settled(page, "K = 11")
    settled(page, "does not pass its check yet")

    def interrupt_once_it_loops():
        wait_until((notebook.parent / "looping").exists)
        (notebook.parent / "looping").unlink()
        choose(page, "Kernel", "kernelmenu:interrupt")

    endless = 'pathlib.Path("looping").touch(); sum(0 for _ in iter(int, 1))'
    answer(page, endless)
    interrupt_once_it_loops()
    settled(page, "Your long_run was interrupted")

    answer(page, f"if K == 12: {endless}\n    {RIGHT}")
    settled(page, "passes its check")
    slider_k(page).press("ArrowRight")
    interrupt_once_it_loops()
    settled(page, "It was interrupted")
    slider_k(page).press("ArrowRight")
    settled(page, "K = 13")
