import numpy as np
import plain
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import rnpg_teach as rt
from rnpg_teach.algorithm import sampling, walking
from rnpg_teach.algorithm.run import standard_error
from rnpg_teach.algorithm.walking import Walks


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.integers(2, 70), st.integers(1, 255), st.booleans(), st.integers(0, 1000))
def test_bisecting_and_comparing_are_searchsorted(pairs, B, one_policy, seed):
    rng = np.random.default_rng(seed)
    # Whole numbers make empty pairs, and draws that land exactly on a boundary.
    cdf = rng.integers(0, 3, (pairs, 1 if one_policy else 3)).cumsum(0).astype(float)
    cdf[-1] += 1
    uniforms, columns = np.floor(rng.random((B, 3)) * cdf[-1]), np.arange(cdf.shape[1])
    drawn = [np.searchsorted(cdf[:, r % len(columns)], uniforms[:, r], side="right") for r in range(3)]
    counts = np.transpose([np.bincount(column, minlength=pairs) for column in drawn])
    first = pairs * columns
    assert_array_equal((sampling.bisect(cdf.T.ravel(), first, pairs, 1, uniforms) - first).T, drawn)
    assert_array_equal(sampling._count_by_comparing(cdf, uniforms), counts)
    assert_array_equal(sampling._count_by_bisecting(cdf, uniforms), counts)


@pytest.mark.parametrize(
    ("S", "B"), [(3, 8), (60, 200), (3, 10**6)], ids=["compare", "bisect", "multinomial"]
)
def test_counts_are_multinomial(S, B):
    d = np.linspace(1, 3, 2 * S)
    d[[0, -1]] = 0
    d /= d.sum()
    counts = sampling.draw_counts(d.reshape(S, 2, 1), B, 4000, np.random.default_rng(0)).reshape(2 * S, -1).T
    assert_array_equal(counts.sum(1), B)
    plain.assert_within_errors(counts.mean(0), B * d, standard_error(counts))
    assert_allclose(counts.var(0), B * d * (1 - d), rtol=0.15)


@pytest.mark.parametrize("width", [3, 300])
def test_running_sum_is_cumsum(width):
    rows = np.random.default_rng(0).random((5, width))
    assert_array_equal(sampling.running_sum(rows), rows.cumsum(0))


@pytest.mark.parametrize("problem", [rt.gallery.corridor(), plain.random_problem(0, 5, 3, unavailable=True)])
def test_walks_stop_on_the_occupancy_of_their_own_policy(problem):
    thetas, B = np.stack([problem.theta0, problem.theta0 + 1], axis=1), 40_000
    counts, lengths = Walks(problem.mdp, problem.policy(thetas).pi, np.random.default_rng(0)).batch(B, 2)
    for r in range(2):
        d = rt.exact(problem, thetas[:, r]).occupancy
        plain.assert_within_errors(counts[..., r] / B, d, np.sqrt(d * (1 - d) / B))
    assert_allclose(lengths / B, 10, rtol=0.02)


def test_a_walks_undiscounted_rewards_estimate_Q():
    problem = plain.random_problem(0)
    here, pairs = rt.exact(problem), np.tile(np.arange(6), 5000)
    walks = Walks(problem.mdp, here.pi[..., None], np.random.default_rng(0))
    totals = walks.follow(pairs, np.zeros_like(pairs))[1].reshape(-1, 6)
    plain.assert_within_errors(totals.mean(0), here.Q.ravel(), standard_error(totals))


@pytest.mark.parametrize("few", [0, 1500, 10**6], ids=["together", "both ways", "one by one"])
@pytest.mark.parametrize(
    "problem",
    [
        rt.gallery.corridor(),
        rt.Problem(rt.from_gymnasium("FrozenLake-v1", gamma=0.9)),
        plain.random_problem(0, 5, 3, unavailable=True),
    ],
    ids=["certain", "slippery", "dense"],
)
def test_however_walkers_move_they_stop_on_d_and_earn_V(problem, few, monkeypatch):
    monkeypatch.setattr(walking, "FEW", few)
    thetas, B = problem.theta0[:, None] + np.random.default_rng(0).normal(size=(problem.size, 2)), 8000
    walks = Walks(problem.mdp, problem.policy(thetas).pi, np.random.default_rng(0))
    r = np.tile([0, 1], B)
    starts = np.random.default_rng(1).choice(len(problem.mdp.states), 2 * B, p=problem.mdp.rho0)
    last, totals, _ = walks.follow(walks.act(starts, r), r)
    for k in range(2):
        here = rt.exact(problem, thetas[:, k])
        d, shares = here.occupancy.ravel(), np.bincount(last[r == k], minlength=problem.mdp.R.size) / B
        plain.assert_within_errors(shares, d, np.sqrt(d * (1 - d) / B) + (d > 0) / B)
        plain.assert_within_errors(totals[r == k].mean(), here.eta, standard_error(totals[r == k]))


def test_both_samplers_learn_alike():
    direct, walk = (
        rt.run(rt.gallery.twin(), rt.Settings(sampler=sampler), steps=15, replications=2000).theta[:, -1]
        for sampler in ("direct", "walk")
    )
    error = np.hypot(standard_error(direct), standard_error(walk))
    plain.assert_within_errors(walk.mean(0), direct.mean(0), error)
    assert_allclose(walk.std(0), direct.std(0), rtol=0.15)


def test_walks_that_have_all_ended_still_give_the_occupancy_and_the_advantage():
    problem = rt.Problem(rt.gallery.corridor().mdp.with_gamma(0.999), theta0=np.linspace(0, 2, 8))
    here, B = rt.exact(problem), 20_000
    walks = Walks(problem.mdp, here.pi[..., None], np.random.default_rng(0))
    shares, d = walks.batch(B, 1)[0][..., 0] / B, here.occupancy
    plain.assert_within_errors(shares, d, np.sqrt(d * (1 - d) / B))
    estimates = walks.advantages(np.ones((4, 2, 4000)))[0].transpose(2, 0, 1)
    plain.assert_within_errors(estimates.mean(0), here.advantage, standard_error(estimates))
