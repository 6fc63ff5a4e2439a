"""Pins, and the film of one run, on the dashboard."""

import io

import pytest
from PIL import Image
from servers import until

from rnpg_teach.app import Dashboard
from rnpg_teach.app.guides import TABS
from rnpg_teach.app.share import python_for
from rnpg_teach.app.state import State


def pinned(view="learning"):
    state = State(view, chosen={"replications": 16, "steps": 10}).with_pin().with_value("K", 20)
    return state.with_value("clip", 1.5).with_value("seed", 3).with_pin().with_value("clip", None)


@pytest.mark.parametrize("view", TABS)
def test_the_link_the_csv_and_the_python_carry_the_pins(view, tmp_path, monkeypatch):
    state = pinned(view)
    assert state.query().endswith("&pin=K:5+seed:0+touched&pin=clip:1.5")
    reopened, complaints = State.from_query(state.query())
    assert (reopened.view, complaints) == (state.view, [])
    assert reopened.with_value("view", "bias").view == state.with_value("view", "bias").view
    assert {row["pin"] for row in state.view.table()} == {"", "pin 1 (K = 5, seed = 0)", "pin 2 (cap = 1.5)"}
    monkeypatch.chdir(tmp_path)
    exec(python_for(state), script := {})
    assert script["view"].csv() == state.view.csv()


def test_a_pin_stays_while_the_reader_moves_on():
    state = State("learning").with_pin()
    before = [row["eta"] for row in state.view.table() if row.get("series") == "this K" and not row["pin"]]
    moved = state.with_value("K", 9).with_value("B", 16).with_value("alpha", 0.05).view.table()
    assert [row["eta"] for row in moved if row.get("series") == "this K" and row["pin"]] == before


def test_what_was_not_touched_suits_each_view_in_a_pin_too():
    assert State("learning").with_pin().with_value("K", 9).with_value("view", "bias").pinned == {
        "pin 1 (K = 5)": {"K": 5}
    }


@pytest.mark.parametrize(
    "state",
    [
        State("bias").with_pin().with_value("B", 4),
        State("bias").with_value("B", 4).with_pin().with_value("B", 16),
    ],
    ids=["touched after pinning", "touched before pinning"],
)
def test_a_link_says_whether_a_pins_default_value_was_touched(state):
    reopened, complaints = State.from_query(state.query())
    assert (reopened, complaints) == (state, [])
    assert reopened.with_value("view", "learning").view == state.with_value("view", "learning").view


@pytest.mark.parametrize("pin", ["K:0", "K", "problem:grid", "alpha:<b>", "K:1&pin=K:2&pin=K:3&pin=K:4"])
def test_a_bad_pin_is_left_out_with_a_message(pin):
    state, (complaint,) = State.from_query(f"pin={pin}&K=7")
    assert "is left out" in complaint
    assert (len(state.pins), state.values["K"]) == (pin.count("&"), 7)


def test_the_buttons_add_three_pins_and_take_any_away():
    board = Dashboard("steps=10")
    for K in 1, 2, 3:
        board.knobs["K"].widget.value = K
        assert not board.pin.disabled
        board.pin.click()
        assert board.pin.disabled
    board.knobs["K"].widget.value = 4
    assert board.pin.disabled
    board.pins[1].click()
    assert [pin.description for pin in board.pins] == ["pin 1 (K = 1)", "pin 2 (K = 3)", ""]
    assert "With pin 2 (K = 3)" in board.picture.caption.value
    board.buttons["Reset"].click()
    assert not board.state.pins
    board.close()


async def test_a_film_is_coarse_and_the_frame_that_it_stops_on_is_sharp():
    board = Dashboard("steps=9&n=0&seed=41")

    def width():
        return Image.open(io.BytesIO(board.picture.image.value)).width

    sharp = width()
    board.player.button.click()
    assert (board.state.values["n"], width()) == (1, sharp // 2)
    board.player.button.click()
    assert (board.state.values["n"], width()) == (1, sharp)
    board.player.button.click()
    await until(lambda: board.player.button.description == "Play")
    assert (board.state.values["n"], width()) == (8, sharp)
    board.knobs["n"].widget.value = 5
    assert width() == sharp
    board.close()


async def test_play_shows_every_iteration_and_stops_at_the_end_or_on_another_tab():
    board, seen = Dashboard("steps=5&n=4"), []
    board.knobs["n"].widget.observe(lambda change: seen.append(change.new), "value")
    board.player.button.click()
    assert board.player.button.description == "Pause"
    await until(lambda: board.player.button.description == "Play")
    assert seen == [0, 1, 2, 3, 4]
    assert "Step 4 changes" in board.picture.caption.value
    board.player.button.click()
    board.tabs.value = "variance"
    assert board.player.button.description == "Play"
    board.close()


def test_the_dashboard_opens_on_estimates_and_each_view_explains_itself():
    assert State.from_query("")[0].view_name == "estimates"
    guides = "".join(tab.guide() for tab in TABS.values())
    assert guides.count("How to read this") == guides.count("see lesson") == 5
    assert all(f"<dt>{term}" in guides for term in ("Best in the box", "Mean field", "± and bands"))
