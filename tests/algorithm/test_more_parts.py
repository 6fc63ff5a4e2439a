"""Returns, the critic, the other metrics and PPO, each against its plain form."""

import itertools

import numpy as np
import plain
import pytest
from numpy.testing import assert_allclose

import rnpg_teach as rt
from rnpg_teach import formulas
from rnpg_teach.algorithm import ppo
from rnpg_teach.algorithm.experiment import Experiment
from rnpg_teach.algorithm.walking import Walks, successor_table

PROBLEM = plain.random_problem(0, 4, 3, 2, reach=1, unavailable=True)


def steps_of(settings, steps, replications=2, problem=PROBLEM):
    return [step for _, step in Experiment(problem, settings, steps, replications, 0).watch("test")]


@pytest.mark.parametrize(
    ("problem", "B", "in_a_band"),
    [
        (PROBLEM, 3, False),
        (rt.gallery.corridor(), 2, False),
        (rt.gallery.grid(), 9, True),
        (rt.Problem(rt.from_gymnasium("FrozenLake-v1", gamma=0.9)), 12, True),
        (plain.random_problem(0, 30, 3, unavailable=True), 7, False),
    ],
    ids=["small", "small, with an end", "band", "band, with ends", "dense"],
)
@pytest.mark.parametrize("runs", [2, 200])
def test_the_critic_solves_the_mdp_of_the_windows_transitions(problem, B, in_a_band, runs):
    assert bool(problem.bellman.band) == in_a_band
    assert not in_a_band or problem.bellman.has_rounds_for(runs) == (runs == 200)
    steps = steps_of(rt.Settings(K=3, B=B, advantage="critic", weights="policy"), 6, runs, problem)[:6]
    MDP, successors = problem.mdp, successor_table(problem.mdp)[0]
    for (n, step), r in itertools.product(enumerate(steps), range(2)):
        N = np.zeros((MDP.R.size, len(MDP.states)))
        for old in steps[: n + 1][-3:]:
            went = np.rint(B * old.batch.transitions[..., r]).reshape(successors.shape)
            np.add.at(N, (np.arange(MDP.R.size), successors), went)
        N = N.reshape(MDP.P.shape)
        assert not N[MDP.P == 0].any()
        P, R = formulas.empirical_mdp(N, MDP.R)
        pi = step.truth.pi[..., r]
        A = formulas.advantage(P, R, formulas.values(P, R, pi, 0.9), 0.9)
        assert_allclose(
            step.estimate.weighted_advantage[..., r], step.estimate.occupancy[..., r] * A, atol=1e-10
        )


@pytest.mark.parametrize("B", [5, 500], ids=["one at a time", "whole counts"])
def test_a_critics_steps_follow_p(B):
    (step,) = steps_of(rt.Settings(B=B, advantage="critic"), 1, replications=1000)
    chances = successor_table(PROBLEM.mdp)[1].reshape(-1, *PROBLEM.mdp.R.shape)
    assert_allclose(step.batch.transitions.sum(0), step.batch.share)
    expected = chances * step.truth.occupancy[..., 0]
    plain.assert_within_errors(step.batch.transitions.mean(-1), expected, np.sqrt(expected / (1000 * B)))


def test_with_many_draws_the_critic_is_the_true_advantage():
    (step,) = rt.trace(PROBLEM, rt.Settings(B=10**9, advantage="critic"), steps=1)
    assert_allclose(step.estimate.gradient, step.exact.gradient, rtol=2e-3)


def test_a_return_is_unbiased_and_a_small_critic_is_not():
    def measured(advantage, **more):
        settings = rt.Settings(K=1, B=4, advantage=advantage)
        return rt.bias(rt.gallery.twin(), settings, steps=1, replications=20_000, **more)

    assert not measured("return", control_variate=False).gradient_norm.clear[0]
    quiet, loud = measured("critic"), measured("critic", control_variate=False)
    assert quiet.gradient_norm.clear[0]
    plain.assert_within_errors(loud.gradient, quiet.gradient, np.hypot(loud.gradient_se, quiet.gradient_se))


@pytest.mark.parametrize(
    ("part", "cost"),
    [({"advantage": "return"}, 160), ({"advantage": "critic"}, 88), ({"fisher": "fresh"}, 160)],
)
def test_each_counts_its_environment_steps(part, cost):
    (row,) = rt.sweep(rt.gallery.twin(), part | {"sampler": "walk"}, budget=20 * cost)
    assert row["steps"] == 20
    plain.assert_within_errors(row["environment_steps"], 20 * cost, row["environment_steps_se"])


def test_a_fresh_fisher_is_its_own_newest_batch_and_none_leaves_the_gradient():
    for step in steps_of(rt.Settings(K=4, fisher="fresh"), 4):
        assert step.estimate.fisher_occupancy is step.fisher_batch.share is not step.batch.share
    for step in rt.trace(PROBLEM, rt.Settings(fisher="none", alpha=0.001, damping=0), steps=4):
        assert_allclose(step.move, 0.001 * step.estimate.gradient)
    assert not rt.bias(PROBLEM, rt.Settings(fisher="fresh"), steps=8, replications=8).fisher.any()


@pytest.mark.parametrize(
    "part", [{"fisher": "fresh"}, {"fisher": "none"}, {"advantage": "return"}, {"advantage": "critic"}]
)
def test_the_mean_field_is_the_mean_direction_at_rest(part):
    twin, settings = rt.gallery.twin(), rt.Settings(K=2, B=3, alpha=1e-9, damping=0.1, **part)
    moves = np.diff(rt.run(twin, settings, steps=2, replications=40_000).theta, axis=1)[:, -1] / 1e-9
    drift, error = rt.mean_field_with_error(twin, settings, twin.theta0)
    plain.assert_within_errors(moves.mean(0), drift, np.hypot(moves.std(0) / 200, error))


def test_ppo_climbs_the_clipped_objective_of_each_draw(monkeypatch):
    """Draws of one pair differ in sign, so the objective is built here from the return of each."""
    rng, draws = np.random.default_rng(1), []

    def known_returns(self, pair, r):
        draws.append((pair, returns := rng.normal(size=len(pair))))
        return pair, returns, np.ones(len(pair))

    monkeypatch.setattr(Walks, "follow", known_returns)
    settings = rt.Settings(K=2, B=12, alpha=0.2, update="ppo", advantage="return", weights="policy")
    first, second = rt.trace(PROBLEM, settings, steps=2)
    pair, A = map(np.concatenate, zip(*draws, strict=True))
    pi = second.exact.pi.ravel()[pair]
    omega = np.concatenate([pi[:12] / first.exact.pi.ravel()[pair[:12]], np.ones(12)])

    def ratio(theta):
        return plain.truth(PROBLEM, theta).pi.ravel()[pair] / pi

    def objective(theta):
        clipped = np.clip(ratio(theta), 1 - ppo.WIDTH, 1 + ppo.WIDTH)
        return np.mean(omega * np.minimum(ratio(theta) * A, clipped * A)) / (1 - 0.9)

    theta = second.theta
    for _ in range(ppo.EPOCHS):
        theta = np.clip(theta + 0.2 * plain.derivative(objective, theta, 1e-7), -2, 2)
    assert np.abs(ratio(theta) - 1).max() > ppo.WIDTH
    assert_allclose(second.theta + second.move, theta, atol=1e-6)


@pytest.mark.parametrize("update", [{}, {"update": "ppo"}, {"trust_region": 0.01}])
@pytest.mark.parametrize("advantage", ["exact", "rollout", "return", "critic"])
def test_the_parts_combine(advantage, update):
    problem = plain.random_problem(1, 3, 2, None, unavailable=True)
    grid = {
        "weights": ["policy", "none", "normalised", "mixture"],
        "fisher": ["shared", "fresh", "none"],
        "clip": [None, 1.5],
    }
    table = rt.sweep(
        problem, grid, settings=rt.Settings(advantage=advantage, **update), steps=3, replications=2
    )
    assert np.isfinite([[row["eta"], row["effective_sample_size"], row["kl"]] for row in table]).all()
