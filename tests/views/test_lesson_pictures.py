"""Each picture of each lesson, solved, as it opens and at both ends of each control."""

from functools import partial

import pytest
from lessons import pictures_of
from pictures import cut_off, laid_out, sparse_mdp, unmarked

import rnpg_teach as rt
from rnpg_teach.course import Yours
from rnpg_teach.course.lesson01.pictures.filling_in import FillingInView
from rnpg_teach.course.lesson03.pictures.importance_weights import WeightsView
from rnpg_teach.course.lesson03.pictures.sliding_window import WindowView
from rnpg_teach.course.lesson04.pictures.bias_slope import SlopeView
from rnpg_teach.course.lesson04.pictures.steered_path import SteeringView
from rnpg_teach.course.lesson04.pictures.two_steps import TwoStepsView
from rnpg_teach.course.lesson04.pictures.update_split import SplitView
from rnpg_teach.course.lesson05.pictures.pile_up import PileUpView
from rnpg_teach.course.lesson06.pictures.clock import ClockView
from rnpg_teach.course.lesson07.pictures.overshoot import OvershootView
from rnpg_teach.course.lesson07.pictures.reuse_map import ReuseMapView
from rnpg_teach.course.lesson08.pictures.line_search import LineSearchView
from rnpg_teach.course.lesson08.pictures.shortcuts import ShortcutsView
from rnpg_teach.course.solved import lessons
from rnpg_teach.course.yours import every_exercise
from rnpg_teach.launch.notebooks import shipped_notebooks


def opening_and_ends(shown):
    yield shown.view
    for name, control in shown.controls.items():
        yield from (shown.view.but(**{name: control.values[end]}) for end in (0, -1))


@pytest.mark.slow
@pytest.mark.parametrize("lesson", lessons(shipped_notebooks()), ids=lambda path: path.stem)
def test_nothing_leaves_the_axes_unmarked_and_no_legend_is_cut(lesson):
    every = dict.fromkeys(view for shown in pictures_of(lesson) for view in opening_and_ends(shown))
    views = [view for view in every if (getattr(view, "replications", None) or 0) <= 2048]
    assert views
    for view in views:
        figure = laid_out(view)
        assert (unmarked(figure), cut_off(figure)) == ([], []), view


ANY_PROBLEM = [
    SlopeView,
    ClockView,
    FillingInView,
    WeightsView,
    LineSearchView,
    OvershootView,
    PileUpView,
    ShortcutsView,
    WindowView,
    SteeringView,
    TwoStepsView,
    SplitView,
    partial(ReuseMapView, replications=8),
]
OTHERS = {
    "one parameter": rt.gallery.corridor(),
    "typed features": rt.load_problem(shipped_notebooks() / "template_with_features.xlsx"),
    "tabular": rt.Problem(sparse_mdp(7, 3, scale=1e4, shift=-5e3)),
}


@pytest.mark.parametrize("problem", OTHERS.values(), ids=OTHERS)
@pytest.mark.parametrize("kind", ANY_PROBLEM, ids=lambda kind: getattr(kind, "func", kind).__name__)
def test_a_picture_that_is_not_about_one_problem_takes_any(kind, problem):
    view = kind(problem=problem)
    if hasattr(view, "exercise") and (problem.features is not None or view.exercise != "rnpg"):
        view = view.but(yours=Yours(every_exercise()[view.exercise].solution))
        # The solutions divide by d, which is 0 for an unavailable action.
        assert view.caption().endswith("passes its check.") or not problem.mdp.available.all()
    figure = laid_out(view)
    assert (unmarked(figure), cut_off(figure)) == ([], [])
    assert "nan" not in view.csv() + view.describe(view.numbers())
    assert view.table() != view.but(problem=rt.gallery.twin()).table()
