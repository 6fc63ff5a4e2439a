"""The Learning view says when a run is stuck, and its advice works."""

import pickle

import numpy as np
import pytest
from pictures import ladder_mdp, not_in_the_table

import rnpg_teach as rt
from rnpg_teach.views import LearningView

CLIFF = rt.Problem(rt.from_gymnasium("CliffWalking-v1", gamma=0.99))


@pytest.mark.parametrize("problem", [CLIFF, rt.Problem(ladder_mdp(50))], ids=["cliff", "chain"])
def test_a_stuck_run_is_called_so_and_the_advice_frees_it(problem):
    stuck = LearningView.opening(problem, replications=16)
    assert stuck.caption().startswith("It is stuck")
    assert "Try Start “anywhere”, with B = 128 and a trust region of δ = 0.1" in stuck.caption()
    assert not not_in_the_table(stuck)
    freed = LearningView.opening(problem.starting_anywhere(), B=128, trust_region=0.1, replications=16)
    assert "stuck" not in freed.caption()
    assert freed.numbers().best == stuck.numbers().best
    assert freed.numbers().now.eta[-1] == pytest.approx(freed.numbers().best, rel=0.3)


def test_on_the_cliff_the_advice_gives_a_policy_that_walks_to_the_goal():
    view = LearningView.opening(CLIFF.starting_anywhere(), B=128, trust_region=0.1, replications=16)
    theta = rt.run(view.problem, view.settings, steps=60, replications=16).theta[:, -1]
    truths = [rt.exact(CLIFF, each) for each in theta]
    assert view.numbers().now.eta[-1] == pytest.approx(np.mean([truth.eta for truth in truths]))
    assert view.numbers().now.eta[-1] == pytest.approx(-16, abs=0.5)
    assert min(truth.occupancy[47].sum() for truth in truths) > 0.8


@pytest.mark.parametrize("name", rt.gallery.PROBLEMS)
def test_the_gallery_is_not_stuck(name):
    assert "stuck" not in LearningView.opening(rt.gallery.PROBLEMS[name](), replications=32).caption()


def test_a_problem_remembers_its_own_start():
    problem = pickle.loads(pickle.dumps(CLIFF.starting_anywhere().with_gamma(0.9)))
    assert problem.mdp.rho0 == pytest.approx([1 / 47] * 47 + [0])
    assert problem.as_judged.mdp.rho0.argmax() == 36
