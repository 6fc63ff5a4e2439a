from concurrent.futures import ThreadPoolExecutor

import numpy as np
import plain
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import csr_array

import rnpg_teach as rt
from rnpg_teach.model.fast.bellman import Band, Bellman, Dense
from rnpg_teach.model.fast.sparse import Factors, Series


def rows(mdp):
    return csr_array(mdp.P.reshape(mdp.R.size, -1))


ROUTES = {
    "chosen": lambda mdp: Bellman(mdp).solve,
    "elimination": lambda mdp: Bellman(mdp).by_elimination,
    "dense": lambda mdp: Dense(mdp).solve,
    "series": lambda mdp: Series(mdp, rows(mdp), fallback=None).solve,
    "factors": lambda mdp: Factors(mdp, rows(mdp), np.full((*mdp.R.shape, 1), 1 / mdp.R.shape[1])).solve,
    "rounds": lambda mdp: Bellman(mdp).in_rounds,
    "band": lambda mdp: Band(mdp).solve,
}


def shuffled(mdp):
    order = np.random.default_rng(0).permutation(len(mdp.states))
    return rt.MDP(mdp.P[order][..., order], mdp.R[order], mdp.gamma, mdp.rho0[order])


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(("S", "reach"), [(1, None), (5, None), (12, 0), (30, 2), (30, None)])
def test_every_route_solves_both_systems(route, S, reach):
    S = 12 if (route, S, reach) == ("rounds", 30, None) else S  # there, it declines
    mdp = shuffled(plain.random_problem(0, S, 3, reach=reach).mdp)
    rng = np.random.default_rng(1)
    pi, reward = rng.dirichlet(np.ones(3), (S, 4)).transpose(0, 2, 1), rng.normal(size=(S, 4))
    V, visits = ROUTES[route](mdp)(pi, reward)
    for r in range(4):
        system = np.eye(S) - mdp.gamma * np.einsum("sa,sat->st", pi[..., r], mdp.P)
        assert_allclose(system @ V[:, r], reward[:, r])
        assert_allclose(visits[:, r] @ system, mdp.rho0)


@pytest.mark.parametrize("route", ROUTES)
def test_unreachable_states_get_exactly_no_visits(route):
    P = plain.random_problem(0, 10).mdp.P.copy()
    P[::2, :, 1::2] = 0
    mdp = rt.MDP(P / P.sum(-1, keepdims=True), np.ones((10, 2)), 0.999, np.eye(10)[0])
    _, visits = ROUTES[route](mdp)(np.full((10, 2, 3), 0.5), np.ones((10, 3)))
    assert (visits[::2] > 0).all()
    assert not visits[1::2].any()


def large(kind, gamma, S=600):
    """Links at random, the same with an end, a ring, or a map where any step can lead back to the start."""
    rng, P, R = np.random.default_rng(0), np.zeros((S, 3, S)), np.cos(np.arange(3 * S)).reshape(S, 3)
    for s, a in np.ndindex(S, 3):
        near = {"map": [0, (s + 24 * (a - 1)) % S, (s + 1) % S], "ring": [(s + 1) % S] * 3}
        np.add.at(P[s, a], near.get(kind, rng.choice(S, 3)), [0.02, 0.49, 0.49])
    if kind == "ending":
        P *= 0.99
        P[-1], R[-1] = 0, 0
        P[..., -1] += 1 - P.sum(2)
    return rt.MDP(P, R, gamma, np.eye(S)[0])


@pytest.mark.parametrize("gamma", [0.5, 0.99, 0.99999])
@pytest.mark.parametrize("kind", ["random", "ending", "map", "ring"])
def test_a_large_sparse_problem_loses_no_digits_even_in_its_rarest_states(kind, gamma):
    mdp = large(kind, gamma)
    pi = rt.Problem(mdp).policy(np.random.default_rng(0).normal(size=(mdp.R.size, 3)) * [0, 1, 6]).pi
    reward, dense = np.einsum("sar,sa->sr", pi, mdp.R), Dense(mdp).solve
    (V, visits), digits = dense(pi, reward), 1e-13 / (1 - gamma)
    for solve in Bellman(mdp).solve, Series(mdp, rows(mdp), dense).solve, ROUTES["factors"](mdp):
        found = solve(pi, reward)
        assert_allclose(found[0], V, atol=digits * max(np.abs(V).max(), 1), rtol=0)
        assert_allclose(found[1], visits, rtol=digits)


@pytest.mark.parametrize("kind", ["random", "ending", "map", "ring"])
def test_a_large_sparse_problem_is_not_solved_as_a_dense_one(kind):
    mdp = large(kind, 0.99)
    assert Bellman(mdp).seconds_per_policy < Dense(mdp).seconds / 3


@pytest.mark.parametrize("name", ["Taxi-v4", "FrozenLake8x8-v1", "CliffWalking-v1"])
@pytest.mark.parametrize("gamma", [0.5, 0.99999])
def test_many_policies_on_a_map_are_solved_in_a_few_rounds_and_lose_no_digits(name, gamma):
    problem = rt.Problem(rt.from_gymnasium(name, gamma=gamma))
    mdp, bellman = problem.mdp, problem.bellman
    assert bellman.has_rounds_for(64)
    assert not bellman.has_rounds_for(1)
    assert len(bellman.pivots) <= 16
    pi = problem.policy(np.random.default_rng(0).normal(size=(mdp.R.size, 3)) * [0, 1, 6]).pi
    reward, digits = np.einsum("sar,sa->sr", pi, mdp.R), 1e-13 / (1 - gamma)
    (V, visits), found = Dense(mdp).solve(pi, reward), bellman.in_rounds(pi, reward)
    assert_allclose(found[0], V, atol=digits * np.abs(V).max(), rtol=0)
    assert_allclose(found[1], visits, rtol=digits)


def test_no_rounds_are_planned_where_the_matrix_would_fill_in():
    assert Bellman(large("random", 0.9)).pivots is None
    assert Bellman(plain.random_problem(0, 30).mdp).pivots is None


def test_threads_that_solve_at_once_do_not_share_their_room():
    problem, settings = rt.gallery.twin(), rt.Settings()

    def run(seed):
        return rt.run(problem, settings, steps=200, replications=2000, seed=seed).eta

    with ThreadPoolExecutor(4) as threads:
        assert np.array_equal(list(threads.map(run, range(4))), list(map(run, range(4))))


def test_renumbering_finds_the_band_of_a_shuffled_chain():
    assert Band(shuffled(plain.random_problem(0, 60, reach=1).mdp)).height <= 7


@pytest.mark.parametrize("reach", [1, None])
def test_looking_ahead_sparse_or_dense(reach):
    mdp = plain.random_problem(0, 120, reach=reach).mdp
    V = np.random.default_rng(0).normal(size=(120, 3))
    assert_allclose(Bellman(mdp).ahead(V), mdp.gamma * mdp.P @ V)


def test_an_end_that_every_state_can_reach_leaves_the_band_narrow():
    chain = plain.random_problem(0, 60, 2, None, reach=1).mdp
    P = np.pad(0.9 * chain.P, ((0, 1), (0, 0), (0, 1)))
    P[..., -1] = 1 - P.sum(2)
    problem = rt.Problem(rt.MDP(P, np.pad(chain.R, ((0, 1), (0, 0))), 0.9, np.full(61, 1 / 61)))
    theta = np.random.default_rng(0).normal(size=problem.size)
    found, expected = rt.exact(problem, theta), plain.truth(problem, theta)
    assert problem.bellman.floats_per_policy == 61 * 4
    np.testing.assert_allclose(found.V, expected.V, atol=1e-12)
    np.testing.assert_allclose(found.occupancy.ravel(), expected.d)
