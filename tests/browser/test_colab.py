"""The course on Colab's versions of every package. Colab itself is out of reach, so this stands in for it.

The page is classic Notebook's, which has ipywidgets 7's front end and, like a Colab output, no Voilà address.
"""

import json
import shutil
import subprocess
import venv
from pathlib import Path

import nbformat
import pytest
from kernels import COUNT_WIDGETS, MOVE_EVERY_CONTROL, executed, verdicts
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from pages import picture_changes, settled, slider_k, upload
from playwright.sync_api import expect
from servers import running, write_notebook

from rnpg_teach.cli import main
from rnpg_teach.course.solved import exercise_cells, exercises_of, lessons, solved
from rnpg_teach.launch.notebooks import shipped_notebooks
from rnpg_teach.launch.server import LOOPBACK, choose_port

pytestmark = pytest.mark.wheel

ROOT = Path(__file__).parents[2]
ADDRESS, REF = "https://github.com/OWNER/NAME", "term/it's-$1"
TEMPLATE = (shipped_notebooks() / "template.csv").read_bytes()

# Run as each kernel starts. Colab's page is reported to miss what a widget sends between two requests.
LIKE_COLAB = """
def like_colab():
    import sys, types
    from ipykernel.comm import Comm

    sys.modules["google.colab"] = types.ModuleType("google.colab")
    kernel, send, statuses = get_ipython().kernel, Comm.send, ["busy"]
    publish = kernel._publish_status
    kernel._publish_status = lambda status, *rest: (statuses.append(status), publish(status, *rest))
    Comm.send = lambda *arguments, **options: statuses[-1] == "busy" and send(*arguments, **options)

like_colab()
"""


def pip(scripts, *arguments):
    command = [scripts / "python", "-I", "-m", "pip", *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def installed(scripts):
    return set(pip(scripts, "list", "--format=freeze").splitlines())


@pytest.fixture(scope="module")
def before_and_scripts(wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("colab")
    venv.create(folder, symlinks=True, with_pip=True)
    pip(folder / "bin", "install", "--no-compile", "--no-deps", "-r", ROOT / "tests/colab-pins.txt")
    before = installed(folder / "bin")
    pip(folder / "bin", "install", "--no-compile", wheel)
    return before, folder / "bin"


@pytest.fixture
def scripts(before_and_scripts, tmp_path_factory, monkeypatch):
    """The folder of the environment's `python`, which every kernel of the test then runs on."""
    _, scripts = before_and_scripts
    spec = tmp_path_factory.mktemp("jupyter") / "kernels/python3/kernel.json"
    spec.parent.mkdir(parents=True)
    argv = [str(scripts / "python"), "-Xfrozen_modules=off", "-m", "ipykernel", "-f", "{connection_file}"]
    spec.write_text(json.dumps({"argv": argv, "display_name": "Python 3", "language": "python"}))
    monkeypatch.setenv("JUPYTER_PATH", str(spec.parents[2]))
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    monkeypatch.delenv("PYTHONPATH", raising=False)
    return scripts


def test_installing_the_wheel_replaces_nothing(before_and_scripts):
    before, scripts = before_and_scripts
    assert {"ipykernel==6.17.1", "ipywidgets==7.7.1"} <= before
    assert before - installed(scripts) == set()
    assert "No broken requirements" in pip(scripts, "check")


@pytest.mark.parametrize("lesson", lessons(shipped_notebooks()), ids=lambda path: path.stem)
def test_solved_a_lesson_passes_every_check_and_every_control_works(lesson, scripts, tmp_path):
    notebook = solved(nbformat.read(lesson, 4), exercises_of(lesson))
    outputs = executed(notebook, tmp_path, MOVE_EVERY_CONTROL, "print(ipywidgets.__version__)")
    assert outputs[-1].text == "7.7.1\n"
    assert verdicts(outputs) == ["right"] * len(exercise_cells(notebook))
    for cell in notebook.cells:  # in Colab, no cell's output can use another's stylesheet or script
        if "explore(" in cell.source and cell.cell_type == "code":
            assert ".rt-held" in (shown := json.dumps(cell.outputs))
            assert "<script>" in shown


def test_a_cell_that_is_run_again_leaves_no_widget_behind(scripts, tmp_path):
    cell = "from rnpg_teach.app import Dashboard; Dashboard('replications=8')"
    notebook = nbformat.v4.new_notebook()
    executed(notebook, tmp_path, LIKE_COLAB, cell, COUNT_WIDGETS, cell, COUNT_WIDGETS)
    assert int(notebook.cells[2].outputs[0].text) == int(notebook.cells[4].outputs[0].text) > 0


@pytest.fixture
def run_in_classic(page, complaints, scripts, tmp_path):
    """A function that opens a notebook of `tmp_path` and runs all its cells."""
    startup = tmp_path / "ipythondir/profile_default/startup/colab.py"
    startup.parent.mkdir(parents=True)
    startup.write_text(LIKE_COLAB)
    port = choose_port(0, usual=0)  # given 0, this server prints 0
    command = [
        scripts / "jupyter-notebook",
        "--no-browser",
        "--allow-root",
        f"--ip={LOOPBACK}",
        f"--port={port}",
    ]

    def run(name):
        page.goto(server.url(path=f"/notebooks/{name}"))
        page.wait_for_function(
            "window.Jupyter?.notebook?.kernel?.info_reply.status && Jupyter.notebook.kernel.widget_manager"
        )
        page.evaluate("Jupyter.notebook.execute_all_cells()")

    with running(command, tmp_path) as server:
        yield run
        page.goto("about:blank")
    classics_own = "nbextensions/", "MathJax/fonts", "about:blank"  # files that it asks for and lacks
    complaints[:] = [each for each in complaints if not any(words in each for words in classics_own)]


def test_a_guess_uncovers_a_picture_that_follows_its_slider(page, run_in_classic, tmp_path):
    shutil.copy(shipped_notebooks() / "00_overview.ipynb", tmp_path)
    run_in_classic("00_overview.ipynb")
    explorer = page.locator(".rt-explorer").first
    expect(explorer.locator(".rt-caption")).to_be_hidden()
    explorer.locator(".rt-guess button").first.click()
    settled(explorer, "K = 1")
    with picture_changes(explorer):
        slider_k(explorer).press("ArrowRight")
    settled(explorer, "K = 2")
    expect(page.locator(".rt-still").first).to_be_attached()
    expect(page.locator(".rt-still:visible")).to_have_count(0)


def test_the_dashboard_plays_refines_uploads_saves_and_copies(page, run_in_classic, tmp_path):
    write_notebook(tmp_path / "board.ipynb", "from rnpg_teach.app import Dashboard; Dashboard('K=3')")
    page.set_viewport_size({"width": 1366, "height": 1200})
    run_in_classic("board.ipynb")
    settled(page, "K = 3")
    page.get_by_role("button", name="Play").click()
    page.wait_for_function("Number(document.querySelector('.rt-film .widget-readout').textContent) > 5")
    page.get_by_role("button", name="Bias").click()
    settled(page, "bias")
    page.get_by_role("button", name="Advanced").press("Enter")
    expect(page.get_by_label("Sampler")).to_be_visible()

    page.get_by_role("button", name="Copy link").click()
    expect(page.locator(".rt-clipped")).to_contain_text("has no address here")
    assert 'Dashboard("view=bias&' in page.evaluate("navigator.clipboard.readText()")
    with page.expect_download() as download:
        page.get_by_role("button", name="Save CSV").click()
    assert download.value.suggested_filename.startswith("bias-twin")

    for _ in range(2):  # the same file can come twice
        page.get_by_label("Problem").select_option("twin")
        expect(page.locator(".rt-about h2")).to_contain_text("twin")
        upload(page, "exam.csv", TEMPLATE)
        expect(page.locator(".rt-about h2")).to_contain_text("exam")
    upload(page, "huge.csv", bytes(8_000_001))
    expect(page.locator(".rt-own")).to_contain_text("past the limit")


@pytest.mark.parametrize("command", ["dashboard", "lab"])
def test_a_server_says_that_it_needs_ipywidgets_8(command, scripts, tmp_path):
    arguments = [scripts / "rnpg-teach", command, "--no-browser", "--port=0"]
    result = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True, timeout=90)
    assert result.returncode == 1
    assert "need ipywidgets 8, and this Python has 7.7.1. Run `pip install --upgrade" in result.stderr


def test_with_ipywidgets_8_the_dashboard_works_on_the_old_kernel(page, scripts, tmp_path):
    pinned = ["--constraint", ROOT / "requirements.txt", "ipywidgets", "comm"]
    pip(scripts, "install", "--no-deps", "--target", tmp_path / "upgraded", *pinned)
    command = [scripts / "rnpg-teach", "dashboard", "--no-browser", "--port=0"]
    with running(command, tmp_path, env={"PYTHONPATH": str(tmp_path / "upgraded")}) as server:
        page.goto(server.url("K=3"))
        settled(page, "K = 3")
        with picture_changes(page):
            slider_k(page).press("ArrowRight")
        page.goto("about:blank")


@pytest.fixture
def pushed(tmp_path, monkeypatch):
    """A repository of this checkout's files at REF, which git goes to in place of ADDRESS."""
    folder = tmp_path / "repository"
    for name in "rnpg_teach", "notebooks":
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in "pyproject.toml", "README.md", "LICENSE":
        shutil.copy(ROOT / name, folder)
    settings = {f"url.{folder.as_uri()}.insteadOf": ADDRESS, "user.name": "A", "user.email": "a@example.org"}
    monkeypatch.setenv("GIT_CONFIG_COUNT", str(len(settings)))
    for k, (key, value) in enumerate(settings.items()):
        monkeypatch.setenv(f"GIT_CONFIG_KEY_{k}", key)
        monkeypatch.setenv(f"GIT_CONFIG_VALUE_{k}", value)
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    for command in (
        ["init", "--initial-branch=main"],
        ["commit", "--allow-empty", "--message=Nothing to install"],
        ["switch", "--create", REF],
        ["add", "."],
        ["commit", "--message=The course"],
        ["switch", "main"],
    ):
        subprocess.run(["git", *command], cwd=folder, check=True, capture_output=True)
    return folder


def test_the_first_cell_installs_the_course_and_brings_the_lessons_files(
    before_and_scripts, scripts, pushed, tmp_path
):
    def run_lesson_9(ref, cells):
        main(["colab", ADDRESS, "--ref", ref, "--folder", str(pushed / "colab")])
        notebook = nbformat.read(pushed / "colab/09_your_own_mdp.ipynb", 4)
        notebook.cells = notebook.cells[:cells]
        return NotebookClient(notebook, timeout=600, resources={"metadata": {"path": content}}).execute()

    (content := tmp_path / "content").mkdir()
    (mine := content / "template_with_features.xlsx").write_text("mine")
    pip(scripts, "uninstall", "--yes", "rnpg-teach")
    with pytest.raises(CellExecutionError, match=r"(?s)could not be installed from git\+.*no-such-ref"):
        run_lesson_9("no-such-ref", cells=1)
    notebook = run_lesson_9(REF, cells=None)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert verdicts(outputs) == ["blank"] * 3
    assert ((content / "template.csv").read_bytes(), mine.read_text()) == (TEMPLATE, "mine")
    assert before_and_scripts[0] - installed(scripts) == set()
