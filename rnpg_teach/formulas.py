"""The textbook forms: one formula to a function, for a single run, with no tricks for speed.

The lessons quote many of these, and the tests hold the fast code to them.

    π(a|s)  the policy            ψ = ∇log π    its score         A = Q − V    the advantage
    d(s, a) the occupancy         η             the return        F            the Fisher matrix

Axes: s and t are states, a is an action, i and j are parameters, and m is a batch, oldest first.
"""

from collections.abc import Callable

import numpy as np

from .model.checks import Array


def policy(features: Array, theta: Array) -> Array:
    """pi[s, a] ∝ exp(features[s, a] · theta)."""
    weights = np.exp(features @ theta)
    return weights / weights.sum(axis=1, keepdims=True)


def score(features: Array, pi: Array) -> Array:
    """psi[s, a, i]: an action's features, less their mean under the policy."""
    return features - np.einsum("sa,sai->si", pi, features)[:, None]


def values(P: Array, R: Array, pi: Array, gamma: float) -> Array:
    """V[s], from P[s, a, next state], R[s, a] and pi[s, a]."""
    P_pi = np.einsum("sa,sat->st", pi, P)
    R_pi = np.einsum("sa,sa->s", pi, R)
    return np.linalg.solve(np.eye(len(R)) - gamma * P_pi, R_pi)


def advantage(P: Array, R: Array, V: Array, gamma: float) -> Array:
    """A[s, a] = Q(s, a) − V(s)."""
    return R + gamma * P @ V - V[:, None]


def occupancy(P: Array, pi: Array, gamma: float, rho0: Array) -> Array:
    """d[s, a] = (1 − γ) Σ_t γ^t P(s_t = s) π(a|s)."""
    P_pi = np.einsum("sa,sat->st", pi, P)
    visits = np.linalg.solve(np.eye(len(pi)) - gamma * P_pi.T, rho0)
    return (1 - gamma) * visits[:, None] * pi


def typical_distance(d: Array, N: Array) -> Array:
    """The root mean square distance from d[s, a] to the shares of N independent draws."""
    return np.sqrt((1 - np.sum(d**2)) / N)


def gradient(d: Array, A: Array, psi: Array, gamma: float) -> Array:
    """The gradient [i] of the return, from d[s, a], A[s, a] and psi[s, a, i]."""
    return np.einsum("sa,sa,sai->i", d, A, psi) / (1 - gamma)


def fisher(d: Array, psi: Array) -> Array:
    """F[i, j], from d[s, a] and psi[s, a, i]."""
    return np.einsum("sa,sai,saj->ij", d, psi, psi)


def natural_gradient(F: Array, gradient: Array, damping: float) -> Array:
    """(F + εI)⁻¹ gradient, where ε is the damping."""
    return np.linalg.solve(F + damping * np.eye(len(F)), gradient)


def window_occupancy(counts: Array, d: Array) -> Array:
    """The estimate [s, a] of today's d, from the window's counts[m, s, a] and d[m, s, a]. Today's is last."""
    omega = d[-1] / d
    return (counts * omega).sum(axis=0) / counts.sum()


def gradient_from_rollouts(rollouts: Array, omega: Array, psi: Array, gamma: float, B: int) -> Array:
    """ĝ[i], where rollouts[m, s, a] adds up the advantages that batch m measured on the day it was drawn."""
    draws = len(rollouts) * B
    return np.einsum("msa,msa,sai->i", omega, rollouts, psi) / (draws * (1 - gamma))


def quiet_error(error: Array, own_errors: Array, K: int) -> Array:
    """Today's error[i], less the mean of own_errors[m, i] over the window: the same bias, with less noise."""
    return error - own_errors[-K:].mean(axis=0)


def wall_force(theta: Array, velocity: Array, low: Array, high: Array) -> Array:
    """z[i]: the least push that keeps theta[i] between low[i] and high[i]."""
    outward = ((theta <= low) & (velocity < 0)) | ((theta >= high) & (velocity > 0))
    return np.where(outward, -velocity, 0.0)


def kl(d: Array, pi: Array, new_pi: Array) -> float:
    """KL(pi ‖ new_pi), with each state weighted by its share of d[s, a]."""
    return float(d.sum(axis=1) @ (pi * np.log(pi / new_pi)).sum(axis=1))


def surrogate(d: Array, A: Array, pi: Array, new_pi: Array, gamma: float) -> float:
    """What new_pi[s, a] would gain, if it visited the same states as pi[s, a] (Schulman et al., 2015)."""
    return float((d * A * (new_pi / pi - 1)).sum() / (1 - gamma))


def line_search(
    theta: Array,
    full_step: Array,
    kl: Callable[[Array], float],
    surrogate: Callable[[Array], float],
    delta: float,
    box: tuple[Array, Array],
) -> Array:
    """The next theta[i]. kl and surrogate are functions of the parameters that are being tried."""
    for j in range(11):
        trial = np.clip(theta + full_step / 2**j, *box)
        if kl(trial) <= delta and surrogate(trial) >= 0:
            return trial
    return theta


def empirical_mdp(N: Array, R: Array) -> tuple[Array, Array]:
    """P[s, a, t] and R[s, a] as N[s, a, t] transitions show them. An unseen pair is like the average draw."""
    visits = N.sum(axis=2)
    seen = visits > 0
    P_seen, P_average = N / np.maximum(visits, 1)[..., None], N.sum(axis=(0, 1)) / N.sum()
    R_average = (visits * R).sum() / N.sum()
    return np.where(seen[..., None], P_seen, P_average), np.where(seen, R, R_average)
