"""Every picture that a learner's answer draws on: it follows the answer, and says what `check` says."""

import pkgutil
from importlib import import_module

import numpy as np
import pytest
from pictures import render

import rnpg_teach.course
from rnpg_teach.app import explore
from rnpg_teach.course import Yours
from rnpg_teach.course.answer import AnswerView
from rnpg_teach.course.lesson03 import exercises as lesson03
from rnpg_teach.course.lesson03.pictures.sliding_window import WindowView
from rnpg_teach.course.yours import every_exercise

for module in pkgutil.walk_packages(rnpg_teach.course.__path__, "rnpg_teach.course."):
    import_module(module.name)
EXERCISES = every_exercise()
each_view = pytest.mark.parametrize("kind", AnswerView.__subclasses__(), ids=lambda kind: kind.exercise)


@each_view
def test_the_verdict_is_the_checks(kind):
    exercise, blank = EXERCISES[kind.exercise], render(kind())
    right = render(kind(yours=Yours(exercise.solution)))
    assert right.caption == f"{blank.caption} Your {exercise.name} passes its check."
    assert right.jpeg != blank.jpeg
    assert render(kind(yours=Yours(lambda *_: None))) == blank
    # Many of these are right at the picture's own settings, as a missing wall is inside the box.
    for mistake in exercise.mistakes[-3:]:
        assert "does not pass its check yet" in kind(yours=Yours(exercise.making(mistake))).caption()


@each_view
@pytest.mark.parametrize(
    ("answer", "words"),
    [(lambda *_: np.zeros((7, 1, 3)), "must have shape"), (lambda *_: 1 / 0, "ZeroDivisionError")],
)
def test_an_answer_that_cannot_be_drawn_leaves_the_exact_curves(kind, answer, words):
    frame = render(kind(yours=Yours(answer)))
    assert frame.jpeg == render(kind()).jpeg
    assert words in frame.caption


def test_a_picture_follows_its_answer_and_the_functions_that_it_calls():
    notebook = {"solution": lesson03.rnpg}
    exec("def helper(*given): return solution(*given)\ndef rnpg(*given): return helper(*given)", notebook)
    explorer = explore(WindowView(yours=Yours(notebook["rnpg"])), "n")

    def after(cell, n):
        exec(cell, notebook)
        explorer.picture.follow_readers_code(explorer.view)
        at_once = explorer.picture.caption.value
        explorer.knobs["n"].widget.value = n
        return ["passes its check" in caption for caption in (at_once, explorer.picture.caption.value)]

    assert after("", 1) == [True, True]
    assert after("def helper(*given): return solution(*given) + 1", 0) == [False, False]
    assert after("def rnpg(*given): return solution(*given)", 1) == [True, True]


def test_an_answer_whose_check_was_interrupted_is_not_run_again():
    calls = []

    def rnpg(*given):
        calls.append(1)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        lesson03.check(rnpg)
    assert "Your rnpg was interrupted" in WindowView(yours=Yours(rnpg)).caption()
    assert calls == [1]
