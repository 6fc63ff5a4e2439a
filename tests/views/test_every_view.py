"""What must hold for each of the dashboard's views, on each problem."""

import csv
import io
from xml.etree import ElementTree

import numpy as np
import pytest
from pictures import render
from PIL import Image

import rnpg_teach as rt
from rnpg_teach.views import BiasView, EstimatesView, LearningView, OdeView, VarianceView
from rnpg_teach.views.effort import Effort

pytestmark = pytest.mark.parametrize("kind", [EstimatesView, BiasView, VarianceView, OdeView, LearningView])


def random_problem(states, actions, *, rewards=1.0, names=None):
    rng = np.random.default_rng(0)
    P = rng.dirichlet(np.ones(states), (states, actions))
    return rt.Problem(rt.MDP(P, rewards * rng.random((states, actions)), 0.9, np.eye(states)[0], names))


def pixels(file, shrink=1):
    return np.asarray(Image.open(io.BytesIO(file)).convert("RGB").reduce(shrink), dtype=float)


@pytest.mark.parametrize("name", rt.gallery.PROBLEMS)
def test_the_picture_follows_k_while_the_axes_hold_still(kind, name):
    views = [kind.opening(rt.gallery.PROBLEMS[name](), K=K, replications=16) for K in (1, 5, 50)]
    frames = [render(view, hurried=True) for view in views]
    assert len({frame.jpeg for frame in frames}) == len({frame.caption for frame in frames}) == 3
    assert len({view.panels(view.compute(Effort(hurried=True))) for view in views}) == 1
    assert not any("nan" in frame.caption for frame in frames)


@pytest.mark.parametrize(
    "problem",
    [
        random_problem(3, 2, rewards=0),
        random_problem(1, 1),
        random_problem(1, 2),
        random_problem(14, 3, rewards=1e4),
        random_problem(3, 2, names=["$x$", "<b>", r"$\bad{$"]),
    ],
    ids=["no rewards", "no choice", "a bandit", "large rewards", "odd names"],
)
def test_awkward_problems_are_drawn(kind, problem):
    frame = render(kind.opening(problem, replications=8))
    assert frame.complete
    assert "nan" not in frame.caption


def test_the_fast_canvas_draws_what_a_fresh_figure_does(kind):
    view = kind.opening(replications=16)
    render(view.but(K=9))  # must leave no trace
    # At the page's size, since the canvas may move a text by half of one of its own pixels.
    difference = np.abs(pixels(render(view).jpeg, 2) - pixels(view.png(), 2))
    assert difference.mean() < 1.2
    assert (difference > 90).mean() < 1e-4


def test_a_rough_picture_says_that_it_is_rough(kind):
    view = kind.opening(seed=12345, replications=32)
    assert render(view, hurried=True).complete == (kind is EstimatesView)  # one run is never cut short
    full = render(view)
    assert full.complete
    assert render(view, hurried=True) == full


def test_a_script_saves_png_and_svg(kind, tmp_path):
    view = kind.opening(replications=16)
    view.save(tmp_path / "view.png")
    view.save(tmp_path / "view.svg")
    assert pixels((tmp_path / "view.png").read_bytes()).shape == (
        1030 if kind is EstimatesView else 860,
        2080,
        3,
    )
    assert ElementTree.parse(tmp_path / "view.svg").getroot().tag.endswith("svg")


def test_the_csv_holds_the_table_to_the_last_digit(kind):
    view = kind.opening(replications=16)
    for written, row in zip(csv.DictReader(io.StringIO(view.csv())), view.table(), strict=True):
        assert {column: cell for column, cell in written.items() if cell} == {
            c: str(v) for c, v in row.items()
        }


def test_an_unknown_setting_is_named(kind):
    with pytest.raises(ValueError, match="'alfa'"):
        kind.opening(alfa=0.1)


def test_hopeless_work_is_refused(kind):
    with pytest.raises(ValueError, match="past the limit"):
        kind.opening(
            B=4096, replications=16384, sampler="walk", steps=10**5 if kind is EstimatesView else None
        ).numbers()
