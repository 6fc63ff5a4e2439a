import numpy as np

import rnpg_teach as rt
from rnpg_teach.model.numerals import number, with_error


def test_an_infinity_keeps_its_sign_and_a_zero_has_none():
    assert [number(each) for each in (-np.inf, np.inf, -0.0)] == ["−inf", "inf", "0"]
    assert with_error(0.5, np.inf).split() == ["0.5", "±", "inf"]


def test_names_stay_text():
    name = "<script>alert(1)</script>"
    mdp = rt.MDP([[[1]]], [[0]], 0.9, [1], [name], [name])
    problem = rt.Problem(mdp, name=name)
    for shown in (mdp, problem, rt.run(problem, rt.Settings(), steps=1)):
        assert "<script" not in shown._repr_html_()
        assert "&lt;script&gt;" in shown._repr_html_()
        assert name in repr(shown)


def test_every_result_shows_itself_briefly():
    problem, settings = rt.gallery.grid(), rt.Settings()
    for shown, word in [
        (problem, "tabular"),
        (problem.mdp, "r1c1"),
        (rt.exact(problem), "occupancy"),
        (rt.optimal(problem.mdp), "eta"),
        (rt.best_in_box(problem), "theta"),
        (rt.run(problem, settings, steps=0, replications=1), "mean eta"),
        (rt.bias(problem, settings, steps=1, replications=2), "bins"),
        (rt.variance(problem, settings, np.zeros((2, 64))), "frozen_path"),
    ]:
        assert word in repr(shown)
        assert word in shown._repr_html_()
        assert len(repr(shown)) < 1000
