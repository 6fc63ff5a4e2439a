"""Uploads and Gymnasium's environments in the dashboard."""

import datetime
import tracemalloc

import pytest
from pictures import render

import rnpg_teach as rt
from rnpg_teach.algorithm.progress import watching
from rnpg_teach.app import Dashboard, source
from rnpg_teach.app.guides import TABS
from rnpg_teach.app.share import python_for
from rnpg_teach.app.state import State
from rnpg_teach.launch.notebooks import shipped_notebooks

TEMPLATE = (shipped_notebooks() / "template.csv").read_bytes()


@pytest.fixture
def board():
    dashboard = Dashboard("replications=8")
    yield dashboard
    dashboard.close()


def upload(board, name, content):
    now = datetime.datetime.now(datetime.UTC)
    file = {
        "name": name,
        "type": "",
        "size": len(content),
        "content": memoryview(content),
        "last_modified": now,
    }
    board.upload.value = (file,)


async def test_an_upload_works_in_every_view_at_the_readers_gamma(board):
    board.knobs["gamma"].widget.value = 0.8
    upload(board, "exam.csv", TEMPLATE)
    for view in TABS:
        board.tabs.value = view
        assert board.picture.error is None
        assert (board.picture.view.problem.name, board.picture.view.problem.mdp.gamma) == ("exam.csv", 0.8)
    assert "in a terminal state" in board.facts.value


def test_an_upload_outlasts_a_reset_and_a_look_at_another_problem(board):
    upload(board, "exam.csv", TEMPLATE)
    board.buttons["Reset"].click()
    board.knobs["problem"].widget.value = "kakade"
    board.knobs["problem"].widget.value = "file"
    assert board.picture.view.problem.name == "exam.csv"


def test_an_archive_brings_its_own_gamma(board, tmp_path):
    rt.save(rt.gallery.twin().mdp.with_gamma(0.77), tmp_path / "a.npz")
    board.knobs["gamma"].widget.value = 0.5
    upload(board, "a.npz", (tmp_path / "a.npz").read_bytes())
    assert board.knobs["gamma"].value == 0.77


@pytest.mark.parametrize(
    ("content", "words"),
    [(TEMPLATE.replace(b"0.7", b"<b>"), "Row 2, column"), (b" " * (source.MAX_UPLOAD + 1), "past the limit")],
    ids=["bad", "large"],
)
def test_a_failed_upload_changes_nothing(board, content, words):
    upload(board, "exam.csv", TEMPLATE)
    before = board.state
    upload(board, "<b>.csv", content)
    assert words in board.upload_notice.value
    assert "<b>" not in board.upload_notice.value
    assert (board.state, board.picture.view, board.picture.error) == (before, before.view, None)


@pytest.mark.parametrize("same", [True, False])
def test_a_link_to_an_upload_asks_for_the_file_and_shows_nothing_else(board, same):
    upload(board, "exam.csv", TEMPLATE)
    board.knobs["K"].widget.value = 3
    other = Dashboard(board.state.query())
    other.knobs["seed"].widget.value = 0
    assert "needs the file exam.csv" in other.picture.caption.value
    assert not other.picture.image.value
    assert other.state.query() == board.state.query()
    upload(other, "exam.csv", TEMPLATE if same else TEMPLATE.replace(b"10", b"20"))
    assert other.picture.view.settings == board.picture.view.settings
    assert ("not the very file" in other.upload_notice.value) != same
    other.close()


@pytest.mark.parametrize("problem", ["file", "FrozenLake-v1", "corridor"])
def test_the_copied_python_rebuilds_the_problem(board, problem, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = "it's $x$.csv"
    (tmp_path / name).write_bytes(TEMPLATE)
    upload(board, name, TEMPLATE)
    state, script = board.state.with_value("problem", problem).with_value("gamma", 0.7), {}
    exec(python_for(state), script)
    assert script["view"].table() == state.view.table()
    assert ("needs the file" in python_for(state)) == (problem == "file")


@pytest.mark.parametrize("then", ["upload it again", "choose another problem"])
def test_a_link_to_a_file_does_not_make_its_defaults_the_readers_choices(board, then):
    upload(board, "exam.csv", TEMPLATE)
    board.knobs["K"].widget.value = 3
    board.knobs["K"].widget.value = 5
    reloaded = Dashboard(board.state.query())
    if then == "upload it again":
        upload(reloaded, "exam.csv", TEMPLATE)
        assert reloaded.state.chosen == board.state.chosen == {"replications": 8, "K": 5}
    else:
        reloaded.knobs["problem"].widget.value = "twin"
        assert reloaded.state.view == State().view
    reloaded.close()


def test_going_back_to_another_files_settings_says_so(board):
    upload(board, "exam.csv", TEMPLATE)
    earlier = board.state.query()
    upload(board, "exam.csv", TEMPLATE.replace(b"10", b"20"))
    board.address.value = f"?{earlier}"
    assert "not the very file" in board.notice.value


def test_an_upload_brings_its_policy_class_and_its_card(board):
    upload(board, "a.xlsx", (shipped_notebooks() / "template_with_features.xlsx").read_bytes())
    assert board.picture.view.problem.theta0.tolist() == [0, -2]
    assert "linear in features, with 2 parameters" in board.card.value
    upload(board, "typo.csv", b"state,action,next_state,probability,reward\nlow,x,low,1,1\nlwo,x,low,1,0")
    for shown in board.card, board.upload_notice:
        assert "Nothing leads to “lwo”" in shown.value


def test_a_dashboard_opens_on_a_problem_from_a_notebook(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    problem = rt.gallery.twin().starting_at([1, 1])
    board = Dashboard(problem, "view=variance&K=3&replications=8")
    assert (board.picture.view.problem, board.picture.view.settings.K) == (problem, 3)
    script = {"problem": problem}
    exec(python_for(board.state), script)
    assert script["view"] == board.state.view
    board.buttons["Reset"].click()
    assert board.picture.view.problem is problem
    board.close()


def test_the_start_is_in_the_link_and_in_the_copied_python(board, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    board.knobs["start"].widget.value = "anywhere"
    assert board.picture.view.problem.mdp.rho0 == pytest.approx([1 / 6] * 6)
    assert State.from_query(board.state.query())[0].view == board.state.view
    script = {}
    exec(python_for(board.state), script)
    assert script["view"].table() == board.state.view.table()


def test_the_opening_batch_makes_up_for_terminal_draws():
    lake, twin = (State.from_query(f"problem={name}")[0].view.settings for name in ("FrozenLake-v1", "twin"))
    assert pytest.approx(twin.B, rel=0.3) == lake.B * 0.07


@pytest.mark.parametrize("view", ["bias", "variance", "ode", "learning"])
def test_a_link_that_asks_too_much_of_taxi_is_refused_even_at_k_1(view):
    board = Dashboard(f"problem=Taxi-v4&view={view}&K=1&replications=16384")
    assert "past the limit" in board.picture.caption.value
    board.close()


@pytest.mark.parametrize("view", TABS)
def test_taxi_opens_in_little_memory(view):
    tracemalloc.start()
    with watching(lambda done: None):
        render(State.from_query(f"problem=Taxi-v4&view={view}")[0].view, hurried=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 150e6  # two dense Fisher matrices
