"""Problems for checks to try an answer on. They have no symmetry for a mistake to hide behind."""

from collections.abc import Iterator

import numpy as np

from ..model.mdp import MDP
from ..model.problem import Problem


def small_problems() -> Iterator[Problem]:
    """Three problems that differ in shape and in γ, each with features and its own θ0 and box."""
    rng = np.random.default_rng(0)
    for S, A, size, gamma in (3, 2, 2, 0.9), (3, 3, 3, 0.6), (2, 4, 2, 0.8):
        P = rng.dirichlet(np.full(S, 0.5), (S, A))
        mdp = MDP(P, rng.normal(size=(S, A)), gamma, rng.dirichlet(np.ones(S)))
        box = np.array([-0.75, -1.25, -0.9][-size:]), np.array([1.3, 0.8, 1.1][:size])  # no two walls alike
        yield Problem(mdp, rng.normal(size=(S, A, size)), rng.uniform(-0.7, 0.7, size), box)
