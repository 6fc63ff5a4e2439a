import numpy as np
import plain
import pytest
from numpy.testing import assert_allclose

from rnpg_teach.model.fast.elimination import solve_positive
from rnpg_teach.model.policy import dense


@pytest.mark.parametrize("size", [None, 1, 4, 10])
@pytest.mark.parametrize("damping", [1e-6, 0.01, 10])
def test_sums_and_solve_match_dense_algebra(size, damping):
    problem, rng = plain.random_problem(0, 4, 3, size, unavailable=True), np.random.default_rng(0)
    thetas = rng.normal(size=(problem.size, 30))
    weights = rng.poisson(0.7, (4, 3, 30)) * problem.mdp.available[..., None] / 8
    policy = problem.policy(thetas)
    gradient = policy.score_sum(weights * rng.normal(size=weights.shape))
    direction = policy.natural(weights, gradient, damping)
    for r in range(30):
        score, w = plain.truth(problem, thetas[:, r]).score, weights[..., r].ravel()
        F = score.T @ (w[:, None] * score)
        assert_allclose(policy.score_sum(weights)[:, r], w @ score, atol=1e-12)
        assert_allclose(dense(policy.fisher(weights)[..., r]), F, atol=1e-12)
        want = np.linalg.solve(F + damping * np.eye(len(F)), gradient[:, r])
        assert_allclose(direction[:, r], want, rtol=1e-6, atol=1e-7)


@pytest.mark.parametrize(("size", "replications"), [(1, 1), (2, 3), (5, 2), (5, 40), (20, 3)])
def test_solve_positive_solves_or_says_singular(size, replications):
    rng = np.random.default_rng(0)
    roots, b = rng.normal(size=(size, size + 2, replications)), rng.normal(size=(size, replications))
    M = np.einsum("ikr,jkr->ijr", roots, roots)
    assert_allclose(np.einsum("ijr,jr->ir", M, solve_positive(M, 0, b)), b)
    M[..., -1] = roots[:, : size - 1, -1] @ roots[:, : size - 1, -1].T
    with pytest.raises(np.linalg.LinAlgError):
        solve_positive(M, 0, b)


@pytest.mark.parametrize(("S", "A", "size"), [(3, 1, 2), (3, 2, 2), (3, 5, 4), (2, 9, 3), (30, 4, 40)])
def test_every_route_to_the_fisher_matrix_is_the_plain_sum(S, A, size):
    problem, weights = plain.random_problem(0, S, A, size), np.random.default_rng(0).random((S, A, 1))
    score = plain.truth(problem, problem.theta0).score
    found = problem.policy(problem.theta0[:, None]).fisher(weights)[0, ..., 0]
    np.testing.assert_allclose(found, score.T @ (weights.reshape(-1, 1) * score), atol=1e-10)
