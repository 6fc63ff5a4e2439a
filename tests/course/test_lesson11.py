"""The claims of lesson 11."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from prose import Prose

import rnpg_teach as rt
from rnpg_teach.analysis.baseline import Returns, variance_with
from rnpg_teach.analysis.joint_tuning import ROUNDS, SCORING_RUNS, USUAL_PAIRS
from rnpg_teach.course.lesson11.agents import AGENT, CRITIC, WHOLE, WINDOWS
from rnpg_teach.course.lesson11.exercises import actor_gradient
from rnpg_teach.course.lesson11.pictures import BaselineView, ContestView, CriticView, MethodsView
from rnpg_teach.course.lesson11.pictures.contest import SEARCHES, WIDE
from rnpg_teach.course.lesson11.problems import random_problem, river, tabular

says = Prose("11")
TWIN, KAKADE = rt.gallery.twin(), rt.gallery.kakade()
OTHER_SEED = 10


def gaps(view):
    """In the picture's order: no reuse first, and full reuse last."""
    return np.array([each.gap[-1] for each in view.numbers().values()])


def test_a_second_return_adds_variance_and_no_baseline_nears_the_true_advantage():
    numbers = BaselineView().numbers()
    none, second, with_V, true = numbers.by_kind.values()
    says("rises from # to #. The true $V$ would cut it to #", none, second, with_V)
    says("the true advantage's #", true)
    assert numbers.by_multiple[0] == pytest.approx(none)
    assert numbers.by_multiple.min() > 5 * true


@pytest.mark.parametrize("seed", [0, OTHER_SEED])
def test_the_critic_needs_many_draws(seed):
    view = CriticView(seed=seed)
    numbers = view.numbers()
    K = min(numbers.bias, key=lambda K: abs(numbers.bias[K][0] - numbers.gradient_length / 10))
    says("About # draws, at $K = #$", K * view.B, K)
    says("once in about # draws", 1 / rt.exact(TWIN).occupancy.min(), within=50)


@pytest.mark.parametrize("seed", [0, OTHER_SEED])
def test_at_one_cost_the_critic_is_biased_and_best(seed):
    costs, errors = [], []
    for advantage, B in ("return", 33), ("rollout", 22), ("critic", 60):
        assert f'("{advantage}", {B})' in says.code
        agent = rt.Settings(K=1, B=B, advantage=advantage)
        costs.append(agent.environment_steps(TWIN.mdp.gamma) / B)
        says("each method # steps", costs[-1] * B)
        bias = rt.bias(
            TWIN, agent, steps=1, replications=4096, seed=seed, control_variate=False
        ).gradient_norm
        assert bias.clear[0] == (advantage == "critic")
        variance = rt.variance(TWIN, agent, [TWIN.theta0], replications=4096, seed=seed).total["frozen_path"]
        errors.append(variance + bias.clear[0] * bias.value[0] ** 2)
    says("costs # steps with REINFORCE, # with a second return, and # with a critic", *costs)
    says("about # times smaller", errors[0] / errors[2], within=1)


@pytest.mark.parametrize("window", [WHOLE, CRITIC])
def test_the_loop_computes_the_lessons_gradient(window):
    steps = rt.trace(TWIN, replace(WINDOWS[window], K=6, alpha=0.1), steps=6)
    counts, pi = np.array([step.counts for step in steps]), np.array([step.exact.pi for step in steps])
    P, R = rt.formulas.empirical_mdp(counts.sum(0)[..., None] * TWIN.mdp.P, TWIN.mdp.R)  # moves are certain
    gamma, kept = TWIN.mdp.gamma, slice(0 if window == WHOLE else -1, None)
    A = rt.formulas.advantage(P, R, rt.formulas.values(P, R, pi[-1], gamma), gamma)
    gradient = actor_gradient(counts[kept], pi[kept], A, rt.formulas.score(TWIN.features, pi[-1]), gamma)
    assert gradient == pytest.approx(steps[-1].estimate.gradient)


def test_the_search_is_as_described():
    says("tries # combinations", len(WIDE.of(AGENT, ContestView().draws)))
    says("split into #, #, #, #, # or # batches", *WIDE.iterations)
    says("runs from # to # in", WIDE.alphas[0], WIDE.alphas[-1])
    says(
        "run # times, the best # run # times more, and the best # of those run # times", *np.ravel(ROUNDS)[:5]
    )
    says("mean of # to # new runs", *SCORING_RUNS)
    assert TWIN.mdp.R.size == USUAL_PAIRS
    narrow = SEARCHES["narrow"]
    says(
        "stops at $\\alpha = #$ and $\\varepsilon = 10^{#}$",
        max(narrow.alphas),
        np.log10(min(narrow.dampings)),
    )


@pytest.mark.parametrize("seed", [0, OTHER_SEED])
def test_reuse_wins_on_twin(seed):
    view = ContestView(seed=seed)
    alone, critic, whole = view.numbers().values()
    says("it cuts the share left from about # to #, and on", alone.gap[-1], whole.gap[-1], within=0.004)
    assert alone.gap[-1] > critic.gap[-1]
    assert "more of the gap" in view.caption()
    says("batches of # and can afford only # updates", alone.settings.B, len(alone.gap) - 1)
    says("With reuse it takes batches of # or fewer", max(whole.settings.B, 32))


@pytest.mark.parametrize("which", [0, 1, 2])
def test_reuse_wins_on_random_problems_with_features(which):
    alone, critic, whole = gaps(ContestView(random_problem(which), seed=OTHER_SEED))
    assert critic < alone
    assert whole < 0.8 * alone
    if which == 0:
        says("on `random` from about # to #", alone, whole, within=0.01)
        assert alone - critic > 0.7 * (alone - whole)


def test_one_enormous_step_solves_tabular_twin():
    view = ContestView(tabular(TWIN), seed=OTHER_SEED)
    for each in view.numbers().values():
        assert view.draws == each.settings.B
        assert each.gap[-1] < 0.001


@pytest.mark.parametrize("seed", [0, OTHER_SEED])
@pytest.mark.parametrize("problem", [rt.gallery.grid(), tabular(random_problem())], ids=["grid", "random"])
def test_other_tabular_problems_gain_little(problem, seed):
    alone, _, whole = gaps(ContestView(problem, seed=seed))
    says("reuse closes at most a few hundredths more")
    assert abs(alone - whole) < 0.05


def test_the_river_is_tabular_and_gains():
    view = ContestView(river(), draws=7680, seed=OTHER_SEED)
    says("with # draws, reuse cuts the share left from about # to #", view.draws, *gaps(view)[::2])


def test_the_lead_on_kakade_comes_from_a_narrow_search():
    view = ContestView(KAKADE, draws=240, search="narrow", seed=OTHER_SEED)
    alone, critic, whole = view.numbers().values()
    says("without it leaves about #", alone.gap[-1])
    assert critic.gap[-1] == pytest.approx(0.1, abs=0.03)
    assert whole.gap[-1] < 0.01
    assert alone.settings.damping == min(SEARCHES["narrow"].dampings)
    assert gaps(view.but(search="wide")).max() < 0.002


def test_no_method_wins_everywhere():
    PG, NPG, TRPO, PPO = range(4)
    twin, random, kakade = (
        gaps(MethodsView(each, seed=OTHER_SEED)).reshape(2, 4) for each in (TWIN, random_problem(), KAKADE)
    )
    assert twin[0].argmin() == NPG
    assert np.ptp(twin[1]) < np.ptp(twin[0]) / 2
    assert random[1].argmin() == TRPO
    assert kakade[0, [PG, PPO]].min() > 0.3
    assert max(*kakade[0, [NPG, TRPO]], *kakade[1]) < 0.02


def test_on_paper():
    rewards, score = np.array([10.0, 12.0]), np.array([-0.5, 0.5])
    returns = Returns(np.full((1, 2), 0.5), rewards[None], np.zeros((1, 2)), score[None, :, None], 0.0)
    says("its mean is # and its variance is #", (rewards * score).mean(), variance_with(returns, np.zeros(1)))
    says("the same, and the variance is #", variance_with(returns, rewards.mean(keepdims=True)))
    sampled = [(rewards[a] - rewards[b]) * score[a] for a, b in product(range(2), repeat=2)]
    says("is again the same, and its variance is #", np.var(sampled))
