import numpy as np

import rnpg_teach as rt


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
