"""The terms of the formulas as plain tables, which is how a learner's functions take them.

    ψ = ∇log π        G = A ψ / (1 − γ)        M = (F + εI)⁻¹

Axes: s is a state, a an action, x a pair (s, a), i a parameter.
"""

import numpy as np

from ..algorithm.settings import Settings
from ..model.checks import Array
from ..model.exact import Truth, exact
from ..model.problem import Problem


def scores(problem: Problem, pi: Array) -> Array:
    """ψ[s, a, i]: the problem's features, less their mean under pi[s, a]."""
    features = np.eye(pi.size).reshape(*pi.shape, -1) if problem.features is None else problem.features
    return features - np.einsum("sa,sai->si", pi, features)[:, None]


def pair_terms(problem: Problem, theta: Array) -> tuple[Array, Array]:
    """d[x] and G[x, i] at theta[i], where x runs over the pairs."""
    truth, pairs = Truth(problem, theta[:, None]), problem.mdp.R.size
    one_draw = np.eye(pairs).reshape(*problem.mdp.R.shape, pairs)  # replication x draws only pair x
    G = truth.policy.score_sum(one_draw * truth.advantage).T / (1 - problem.mdp.gamma)
    return truth.occupancy.ravel(), G


def inverse_fisher(problem: Problem) -> Array:
    """M = (F + εI)⁻¹ at θ0, with the default ε."""
    return np.linalg.inv(exact(problem).fisher + Settings().damping * np.eye(problem.size))
