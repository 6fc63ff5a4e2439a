"""An MDP's card says what a homework answer needs, and its names can be told apart."""

import base64
import pickle
import re
from html import unescape
from xml.etree import ElementTree

import numpy as np
import pytest
from pictures import sparse_mdp

import rnpg_teach as rt
from rnpg_teach.model.names import short_names
from rnpg_teach.views import LearningView


def rows(mdp):
    found = re.findall("<tr>(<td>.*?)</tr>", mdp._repr_html_())
    return [[unescape(cell) for cell in re.findall("<td>(.*?)</td>", row)] for row in found]


def drawn(mdp):
    svg = base64.b64decode(re.search('base64,([^"]*)', mdp._repr_html_())[1])
    return [element.text for element in ElementTree.fromstring(svg) if element.text]


def test_it_gives_the_value_and_the_best_action_of_each_state_and_every_transition():
    assert rows(rt.gallery.kakade().mdp) == [
        ["poor", "0.8", "18.0000", "switch"],
        ["rich", "0.2", "20.0000", "stay"],
        ["poor", "stay", "1", "poor"],
        ["poor", "switch", "0", "rich"],
        ["rich", "stay", "2", "rich"],
        ["rich", "switch", "0", "poor"],
    ]
    assert {"stay [+1]", "stay [+2]", "switch", "start 80%"} <= set(drawn(rt.gallery.kakade().mdp))


def test_a_grid_marks_its_cells_and_a_tie_names_both_actions():
    lake = rt.from_gymnasium("FrozenLake-v1", gamma=0.99)
    assert [drawn(lake).count(mark) for mark in ("start", "hole", "goal")] == [1, 4, 1]
    assert (rows(lake)[0][2], rows(lake)[6][3]) == ("0.542026", "left or right")
    texts = [text.get_text() for text in LearningView.opening(lake, replications=8).figure().axes[1].texts]
    assert [texts.count(mark) for mark in ("start", "hole", "goal")] == [1, 4, 1]


@pytest.mark.parametrize("penalty", [1e6, 1e10])
def test_a_huge_penalty_elsewhere_hides_no_value_and_makes_no_tie(penalty):
    P, R = np.eye(2)[[[0, 0, 1], [1, 1, 1]]], [[1, 0.5, 0], [-penalty] * 3]
    assert rows(rt.MDP(P, R, 0.9, actions=["good", "meh", "jump"]))[0][2:] == ["10.000", "good"]


def test_a_large_mdp_is_a_table_that_says_where_it_stops():
    mdp = sparse_mdp(700, 4)
    assert "<img" not in mdp._repr_html_()
    assert re.search(r"the first 2,0\d\d of 2,800 pairs", mdp._repr_html_())
    assert [row[0] for row in rows(mdp)[:700]] == list(mdp.states)


def test_it_says_what_was_assumed_until_that_no_longer_holds():
    mdp = rt.MDP(np.eye(3)[[1, 2, 2], None], [1, 1, 0], 0.9, states=["a", "b", "c"])
    for words in "No start was given, so it starts in “a” and “b”", "happens: “c”", "Nothing leads to “a”":
        assert words in pickle.loads(pickle.dumps(mdp.with_gamma(0.5)))._repr_html_()
    assert not re.search("No start|Nothing leads", mdp.with_start([1, 0, 0])._repr_html_())


@pytest.mark.parametrize("seed", range(30))
def test_any_small_mdp_is_drawn_as_valid_svg(seed):
    plain = sparse_mdp(1 + seed % 4, 2, seed=seed, unavailable=seed % 2)
    names = ["<b>&", "\x00\x07", "$x$ " * 9, ""][: len(plain.states)]
    assert drawn(rt.MDP(plain.P, plain.marked_R, 0.9, states=names))


@pytest.mark.parametrize("width", [4, 8, 14, 20])
@pytest.mark.parametrize(
    "pattern",
    [
        "inventory level {}",
        "{} in stock at the depot",
        "at the depot {} are in stock now",
        "x" * 30 + "{}" + "y" * 30,
    ],
)
def test_short_names_are_told_apart(pattern, width):
    names = short_names([pattern.format(k) for k in range(11)], width)
    assert len(set(names)) == 11
    assert max(map(len, names)) <= width


@pytest.mark.parametrize(("actions", "note"), [(11, False), (15, True)])
def test_the_picture_shows_every_action_or_says_how_many(actions, note):
    plain = sparse_mdp(3, actions)
    mdp = rt.MDP(
        plain.P, plain.R, 0.9, None, *([f"order quantity {k}" for k in range(n)] for n in (3, actions))
    )
    ax = LearningView.opening(mdp, replications=8).figure().axes[1]
    headings = {text.get_text() for text in ax.texts if "…" in text.get_text()}
    assert len(headings) == min(actions, 12)
    assert any("12 of 15 actions" in text.get_text() for text in ax.get_legend().get_texts()) == note
