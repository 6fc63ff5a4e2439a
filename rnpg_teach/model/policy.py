"""Softmax policies, and weighted sums of their score ψ(s, a) = ∇log π(a|s).

The gradient and the Fisher matrix, exact or estimated, are the same two sums under different weights:

    Σ w(s, a) ψ        and        Σ w(s, a) ψψᵀ

Axes: s is a state, a an action, i and j parameters, r a replication. A Fisher matrix is held as its
diagonal blocks [block, i, j, r]: one block with features, one for each state when tabular.
"""

from abc import ABC, abstractmethod
from functools import cached_property, lru_cache

import numpy as np

from .checks import MAX_DENSE, Array, within_limit
from .fast.elimination import solve_positive

LEAST_DAMPING = 1e-12  # a tabular F is always singular, so its solve divides rounding errors by ε


class Policy(ABC):
    """π(a|s) ∝ exp(logits[s, a, r]) over the available actions."""

    def __init__(self, logits: Array, available: Array | None) -> None:
        if available is not None:
            logits = np.where(available[..., None], logits, -np.inf)
        self._shifted = logits - np.ascontiguousarray(logits.swapaxes(0, 1)).max(0)[:, None]
        self.pi: Array = np.exp(self._shifted)
        self._normaliser = over_actions(self.pi)
        self.pi /= self._normaliser

    @cached_property
    def log_pi(self) -> Array:
        """[s, a, r]; finite even for an unavailable action, so that π log π is 0 there."""
        return np.maximum(self._shifted - np.log(self._normaliser), -1e300)

    @cached_property
    def divisor(self) -> Array:
        """π, raised where it is so small that a ratio to it could overflow."""
        return np.maximum(self.pi, 1e-130)

    def divergence(self, other: "Policy", state_weights: Array) -> Array:
        """[r]: Σ_s weight(s) KL(π(·|s) ‖ π_other(·|s))."""
        return mean_fall(state_weights[:, None] * self.pi, other.log_pi - self.log_pi)

    def natural(self, fisher_weights: Array, gradient: Array, damping: float | Array) -> Array:
        """[i, r]: (F + εI)⁻¹ gradient, where F = Σ w ψψᵀ."""
        try:
            return self._solve(fisher_weights, gradient, damping)
        except np.linalg.LinAlgError:
            raise ValueError(
                f"damping is {np.min(damping):g} and the Fisher matrix is singular, so F + εI has no "
                "inverse. Set a larger damping, such as 0.01."
            ) from None

    @abstractmethod
    def score_sum(self, weights: Array) -> Array:
        """[i, r]: Σ w ψ."""

    @abstractmethod
    def squared_scores(self) -> Array:
        """[s, a, r]: ‖ψ‖²."""

    def fisher(self, weights: Array) -> Array:
        """[block, i, j, r]: Σ w ψψᵀ."""
        return self.unpacked(self.packed_fisher(weights))

    @abstractmethod
    def packed_fisher(self, weights: Array) -> Array:
        """[entry, r]: numbers that fix that matrix, and add as it does, whatever the policy."""

    @abstractmethod
    def unpacked(self, entries: Array) -> Array: ...

    def _contrast_weights(self, w: Array) -> Array:
        """[(s, a < b), r]. ψ(s, a) = Σ_b π(b|s) (φ(s, a) − φ(s, b)), so F mixes the gaps' outer products."""
        a, b = _action_pairs(self.pi.shape[1])
        if len(a) == 1:  # two actions
            return _dot(w, self._other_squared)
        half = w - self.pi * (over_actions(w) / 2)
        return _by_pair(half.take(a, 1) * self.pi.take(b, 1) + half.take(b, 1) * self.pi.take(a, 1))

    @cached_property
    def _other_squared(self) -> Array:
        return self.pi[:, ::-1] ** 2

    @abstractmethod
    def _solve(self, weights: Array, gradient: Array, damping: float | Array) -> Array: ...


class Features:
    """A table φ[s, a, i], and what every policy on it can share."""

    def __init__(self, table: Array) -> None:
        S, A, size = table.shape
        self.table, self.by_pair = table, table.reshape(S * A, size)
        self.a, self.b = _action_pairs(A)
        # Whether `contrasts` is small enough to be the faster way to F.
        self.contrasts_pay_off = A <= 8 and S * len(self.a) * size**2 <= 2**18

    @cached_property
    def contrasts(self) -> Array:
        """[(i, j), (s, a < b)]: the outer product of φ(s, a) − φ(s, b) with itself."""
        gap = (self.table[:, self.a] - self.table[:, self.b]).reshape(-1, self.table.shape[-1]).T
        return (gap[:, None] * gap).reshape(len(gap) ** 2, -1)


class FeaturePolicy(Policy):
    """Logits are features[s, a] · θ, so ψ is the features less their mean under π."""

    def __init__(self, features: Features, theta: Array, available: Array | None) -> None:
        super().__init__((features.by_pair @ theta).reshape(*features.table.shape[:2], -1), available)
        self._features = features

    def score_sum(self, weights: Array) -> Array:
        centred = weights - self.pi * over_actions(weights)
        return self._features.by_pair.T @ _by_pair(centred)

    def squared_scores(self) -> Array:
        table = self._features.table
        score = table[..., None] - (table.mT @ self.pi)[:, None]
        return np.einsum("sair,sair->sar", score, score)

    def packed_fisher(self, weights: Array) -> Array:
        if self._features.contrasts_pay_off:
            return self._features.contrasts @ self._contrast_weights(weights)
        table, pi = self._features.table, self.pi.transpose(2, 0, 1)
        score = (table - pi[:, :, None] @ table).reshape(len(pi), -1, table.shape[-1])  # ψ[r, pair, i]
        return _by_pair(((score.mT * _by_pair(weights).T[:, None]) @ score).transpose(1, 2, 0))

    def unpacked(self, entries: Array) -> Array:
        size = self._features.table.shape[-1]
        return entries.reshape(1, size, size, -1)

    def _solve(self, weights: Array, gradient: Array, damping: float | Array) -> Array:
        return solve_positive(self.fisher(weights)[0], damping, gradient)


class TabularPolicy(Policy):
    """Logits are θ itself, so within a state ψ(s, a) = e_a − π(·|s), and it is 0 elsewhere."""

    def score_sum(self, weights: Array) -> Array:
        return _by_pair(weights - self.pi * over_actions(weights))

    def squared_scores(self) -> Array:
        others = (self.pi**2).sum(1, keepdims=True) - self.pi**2
        return (1 - self.pi) ** 2 + others

    def packed_fisher(self, weights: Array) -> Array:
        size = weights.size * self.pi.shape[1]
        within_limit("The size of F, states × actions²,", size, MAX_DENSE, "Use features.")
        return self._contrast_weights(weights)

    def unpacked(self, entries: Array) -> Array:
        (S, A, _), replications = self.pi.shape, entries.shape[-1]
        (a, b), blocks = _action_pairs(A), np.zeros((S, A, A, replications))
        blocks[:, a, b] = blocks[:, b, a] = -entries.reshape(S, len(a), replications)
        np.einsum("saar->sar", blocks)[...] -= blocks.sum(1)  # each row adds up to 0
        return blocks

    def _solve(self, weights: Array, gradient: Array, damping: float | Array) -> Array:
        """A state's block is a diagonal plus rank two, so its solve has only two unknowns.

        The answer is u = (g + m·w + μ·π) / (w + ε), with m and μ fixed by Σ_a u = 0 and Σ_a πu = m.
        """
        if np.less(damping, LEAST_DAMPING).any():  # adding a constant to a state's logits changes nothing
            raise np.linalg.LinAlgError
        pi, w, g = self.pi, weights, gradient.reshape(self.pi.shape[0], self.pi.shape[1], -1)
        inverse = 1 / (w + damping)
        scaled_pi = inverse * pi
        # Sums over the actions, with each term divided by its w + ε.
        sum_pi, sum_pi_squared, sum_pi_g = (
            over_actions(scaled_pi)[:, 0],
            _dot(scaled_pi, pi),
            _dot(scaled_pi, g),
        )
        sum_w, sum_g = _dot(inverse, w), _dot(inverse, g)
        determinant = damping * sum_pi**2 + sum_pi_squared * sum_w
        m = (sum_pi * sum_pi_g - sum_pi_squared * sum_g) / determinant
        mu = -(sum_w * sum_pi_g + damping * sum_pi * sum_g) / determinant
        return _by_pair(inverse * (g + m[:, None] * w + mu[:, None] * pi))


def mean_fall(weights: Array, log_ratio: Array) -> Array:
    """[r]: −Σ w log(π′/π), which is a mean of KL(π ‖ π′) if w[s, a, r] follows π within each state."""
    return np.maximum(-np.einsum("sar,sar->r", weights, log_ratio), 0.0)


def dense(blocks: Array) -> Array:
    """Block-diagonal matrices [..., i, j] from their blocks [..., block, i, j]."""
    *lead, count, size, _ = blocks.shape
    matrices = np.zeros((*lead, count, size, count, size))
    np.einsum("...bibj->...bij", matrices)[...] = blocks
    return matrices.reshape(*lead, count * size, count * size)


def over_actions(array: Array) -> Array:
    """The sum [s, 1, r]. A product is several times quicker than `sum` along a middle axis."""
    return _row_of_ones(array.shape[1]) @ array


@lru_cache(maxsize=4)
def _row_of_ones(A: int) -> Array:
    return np.ones((1, A))


@lru_cache(maxsize=4)
def _action_pairs(A: int) -> tuple[Array, ...]:
    return np.triu_indices(A, 1)


def _by_pair(array: Array) -> Array:
    return array.reshape(-1, array.shape[-1])


def _dot(x: Array, y: Array) -> Array:
    return np.einsum("sar,sar->sr", x, y)
