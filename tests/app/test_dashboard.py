"""The dashboard's widgets, moved from Python. A callback's failure shows in `picture.error`."""

import base64
import io
import re

import ipywidgets
import pytest
from pictures import render
from servers import until

from rnpg_teach.app import Dashboard, explore
from rnpg_teach.app.guides import TABS
from rnpg_teach.app.share import file_stem, python_for
from rnpg_teach.app.state import State
from rnpg_teach.views import LearningView


@pytest.fixture
def opened():
    boards = []

    def open_dashboard(query=""):
        boards.append(Dashboard(f"replications=16&{query}"))
        return boards[-1]

    yield open_dashboard
    for board in boards:
        board.close()


async def shows_its_state(board):
    await until(lambda: not board.picture.status.value)
    return board.picture.image.value == render(board.state.view).jpeg


def move(knob, value):
    knob.widget.value = "off" if value is None else value


@pytest.mark.slow
@pytest.mark.parametrize("view", TABS)
async def test_every_control_goes_to_both_ends(opened, view):
    board = opened(f"view={view}")
    for key, knob in ((key, knob) for key, knob in board.knobs.items() if key in board.state.values):
        original = knob.value
        for value in (
            ("twin", "grid") if key == "problem" else (knob.control.values[0], knob.control.values[-1])
        ):
            move(knob, value)
            assert board.state.values[key] == value
            assert board.picture.error is None or "singular" in str(board.picture.error), (key, value)
        move(knob, original)
    assert await shows_its_state(board)


async def test_a_drag_ends_on_its_last_value(opened):
    board = opened()
    for K in range(2, 14):
        board.knobs["K"].widget.value = K
    assert await shows_its_state(board)
    assert "K = 13" in board.picture.caption.value


async def test_an_error_is_a_sentence_and_the_controls_keep_working(opened):
    board = opened("problem=grid&damping=0")
    assert "damping is 0" in board.picture.caption.value
    assert [button.disabled for button in board.buttons.values()] == [True, True, False]
    board.knobs["damping"].widget.value = 0.1
    assert board.picture.error is None
    assert not any(button.disabled for button in board.buttons.values())
    assert await shows_its_state(board)


def test_the_controls_show_each_views_settings_and_reset_forgets_the_readers(opened):
    board = opened("alpha=0.037&K=9")
    for action in (lambda: setattr(board.tabs, "value", "learning"), board.buttons["Reset"].click):
        action()
        assert all(knob.value == board.state.values.get(key, knob.value) for key, knob in board.knobs.items())
    assert board.state.view == LearningView.opening()


@pytest.mark.parametrize("view", TABS)
def test_the_copied_python_gives_the_saved_numbers(opened, view, tmp_path, monkeypatch):
    board = opened(f"view={view}&K=3&seed=2&problem=kakade")
    board.buttons["Save CSV"].click()
    saved = base64.b64decode(re.search('base64,([^"]*)', board.download.value)[1]).decode("utf-8-sig")
    monkeypatch.chdir(tmp_path)
    script = {}
    exec(python_for(board.state), script)
    assert script["view"].csv() == saved
    assert (tmp_path / f"{view}.png").exists()


def test_a_trust_region_disables_the_step_size_and_disowns_the_theorem(opened):
    board = opened("view=ode&trust_region=0.02&weights=policy&clip=1.3&advantage=rollout")
    assert board.knobs["alpha"].widget.disabled
    assert board.knobs["decay"].widget.disabled
    assert "The theorem does not apply" in board.picture.caption.value
    move(board.knobs["trust_region"], None)
    assert not board.knobs["alpha"].widget.disabled
    assert "trust_region=off" in board.state.query()


@pytest.mark.parametrize("view", TABS)
@pytest.mark.parametrize("setting", ["weights=policy", "clip=1", "advantage=rollout", "trust_region=0.01"])
def test_no_view_ignores_an_advanced_setting(view, setting):
    plain, changed = (
        State.from_query(f"view={view}&replications=8&{part}")[0].view for part in ("", setting)
    )
    assert render(plain, hurried=True).jpeg != render(changed, hurried=True).jpeg


def test_a_links_text_stays_text(opened):
    notice = opened("K=<b>x</b>&<i>=1").notice.value
    assert "&lt;b&gt;" in notice
    assert "<b>" not in notice
    assert "<i>" not in notice


@pytest.mark.parametrize("typed", [2.5, -1, 2**32])
def test_a_seed_that_is_no_seed_is_taken_back(opened, typed):
    board = opened("view=variance&seed=7")
    move(board.knobs["seed"], typed)
    assert "Seed must be a whole number" in board.notice.value
    assert board.knobs["seed"].value == board.state.values["seed"] == 7


@pytest.mark.parametrize(("problem", "follows"), [("tilted_twin", True), ("CliffWalking-v1", False)])
async def test_a_touched_alpha_follows_the_reader_only_to_a_problem_of_its_scale(opened, problem, follows):
    board = opened("view=learning&alpha=0.02&B=32")
    move(board.knobs["problem"], problem)
    opening = board.state.opening
    assert board.knobs["alpha"].value == (0.02 if follows else opening.settings.alpha)
    assert board.knobs["alpha"].control == opening.control("alpha")
    assert board.knobs["B"].value == 32


def test_saved_files_name_their_problem_and_settings(opened):
    board = opened("view=variance&problem=kakade&gamma=0.8&K=3&alpha=0.02&fisher=exact")
    assert (
        file_stem(board.state) == "variance-kakade-gamma=0.8-K=3-B=8-alpha=0.02-fisher=exact-replications=16"
    )
    said = {"problem": "kakade", "gamma": 0.8, "alpha": 0.02, "fisher": "exact", "clip": "off", "seed": 0}
    assert all(row.items() >= said.items() for row in board.state.view.table())
    svg = io.BytesIO()
    board.state.view.save(svg, format="svg", signed=True)
    assert b"problem=kakade, gamma=0.8, start=own, K=3" in svg.getvalue()


def test_closing_leaves_no_widget_behind():
    before = set(ipywidgets.widgets.widget._instances)
    Dashboard("replications=16").close()
    explore(LearningView(replications=8), "K", "fisher", alpha=[0.1, 0.2]).close()
    assert set(ipywidgets.widgets.widget._instances) == before
