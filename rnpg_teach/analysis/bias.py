"""The bias of the estimates along RNPG's own path: E[ĝ_n − ∇η(θ_n)] and E[F̂_n − F(θ_n)].

It is far smaller than the noise of one estimate, most of which `control_variate` takes away.

Axes: n is an iteration or a bin of them, i and j are parameters, r is a replication.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ..algorithm.estimate import Estimate
from ..algorithm.experiment import MAX_FLOATS, Experiment, check_arguments
from ..algorithm.loop import Step
from ..algorithm.settings import Settings
from ..model import checks
from ..model.checks import Array
from ..model.display import Shown
from ..model.exact import full_matrices
from ..model.problem import Problem
from .control_variate import ControlVariate
from .moments import Moments
from .rarity import ENOUGH, draw_moments, telling

CLEAR = 3.0  # standard errors


@dataclass(frozen=True, eq=False)
class Norm:
    """The Euclidean length [n] of a measured bias, and the length of its standard errors.

    Without `enough` draws of the pairs that matter, both can be far too small, and nothing is claimed.
    """

    value: Array
    error: Array
    enough: Array

    @classmethod
    def of(cls, mean: Array, standard_error: Array, enough: Array | bool = True) -> "Norm":
        entries = tuple(range(1, mean.ndim))
        value, error = np.sqrt((mean**2).sum(entries)), np.sqrt((standard_error**2).sum(entries))
        return cls(value, error, np.broadcast_to(enough, len(value)))

    @property
    def clear(self) -> Array:
        """Where the bias stands out from the noise. Elsewhere, trust only the upper bound."""
        return self.enough & (self.value > CLEAR * self.error)

    @property
    def upper_bound(self) -> Array:
        return np.where(self.enough, self.value + 2 * self.error, np.inf)


@dataclass(frozen=True, eq=False, repr=False)
class PooledBias(Shown):
    """Biases with their standard errors. Row n is the mean over iterations start[n] ≤ m < stop[n]."""

    start: Array
    stop: Array
    gradient: Array
    gradient_se: Array
    fisher_blocks: Array  # [n, block, i, j]: the diagonal blocks, outside which F̂ and F are both 0
    fisher_se_blocks: Array
    enough: Array  # [n]: whether the pairs that matter were drawn often enough to trust the errors

    @cached_property
    def fisher(self) -> Array:
        return full_matrices("fisher", self.fisher_blocks)

    @cached_property
    def fisher_se(self) -> Array:
        return full_matrices("fisher_se", self.fisher_se_blocks)

    @property
    def gradient_norm(self) -> Norm:
        return Norm.of(self.gradient, self.gradient_se, self.enough)

    @property
    def fisher_norm(self) -> Norm:
        return Norm.of(self.fisher_blocks, self.fisher_se_blocks, self.enough)

    def facts(self) -> Mapping[str, object]:
        return {
            "start[n]": self.start,
            "gradient_norm.value[n]": self.gradient_norm.value,
            "gradient_norm.error[n]": self.gradient_norm.error,
            "fisher_norm.value[n]": self.fisher_norm.value,
            "fisher_norm.error[n]": self.fisher_norm.error,
            "enough[n]": self.enough,
        }


@dataclass(frozen=True, eq=False, repr=False)
class Bias(PooledBias):
    """A row for each iteration, and `bins`: the same, pooled over 1, 2–3, 4–7 and so on."""

    bins: PooledBias

    def facts(self) -> Mapping[str, object]:
        pooled = {f"bins.{name}": value for name, value in self.bins.facts().items()}
        return {"gradient[n, i]": self.gradient, "gradient_se[n, i]": self.gradient_se, **pooled}


def bias(
    problem: Problem,
    settings: Settings,
    *,
    steps: int = 128,
    replications: int = 1024,
    seed: int = 0,
    control_variate: bool = True,
    path: ArrayLike | None = None,
) -> Bias:
    """The bias of ĝ_n and F̂_n for n < steps. With a path[n, i], θ is frozen to it and does not adapt.

    With the exact Fisher the steps do not use F̂, and its bias is that of the gradient's own batches.
    """
    check_arguments(problem, settings)
    steps, replications = checks.whole("steps", steps, 1), checks.whole("replications", replications, 2)
    frozen = None if path is None else checks.finite("path", path, ("steps", problem.size))
    if frozen is not None and len(frozen) < steps:
        raise ValueError(f"path must have a row for each of the {steps} steps, but has {len(frozen)}")
    experiment = Experiment(problem, settings, steps, replications, seed, frozen)
    bins = _Bins(experiment, control_variate, rows=steps)
    by_step = Moments(steps, (bins.width,))
    for step, error in bins.fill():
        by_step.add(step.n, bins.unpacked(error))
    n = np.arange(steps)
    enough = bins.enough(n, n + 1) | (bins.exact_at_rest & (n == 0))
    return Bias(n, n + 1, *bins.columns(by_step), enough, bins=bins.pooled())


def binned_bias(experiment: Experiment, *, last_only: bool = False) -> PooledBias:
    """The `bins` of `bias`, or only the last of them, without the cost of the rest."""
    bins = _Bins(experiment, True, rows=experiment.steps.bit_length(), last_only=last_only)
    if experiment.settings.K > 1 or not bins.exact_at_rest:  # or else the control variate is the whole error
        for _ in bins.fill():
            pass
    return bins.pooled()


class _Bins:
    """An experiment's errors, pooled over iterations 1, 2–3, 4–7 and so on. `rows` is how many are kept."""

    def __init__(
        self, experiment: Experiment, control_variate: bool, *, rows: int, last_only: bool = False
    ) -> None:
        problem, settings, steps = experiment.problem, experiment.settings, experiment.steps
        self._experiment, self._control_variate = experiment, control_variate
        self._policy = problem.policy(problem.theta0[:, None])
        self._block_shape = self._policy.fisher(self._policy.pi).shape[:-1]
        self.width = problem.size + int(np.prod(self._block_shape))
        window = min(settings.K, steps) * min(problem.block, experiment.replications)
        held, remedy = self.width * (3 * rows + window), "Use fewer steps or a smaller K."
        checks.within_limit("The numbers that bias must hold", held, MAX_FLOATS, remedy)
        count, parts = (steps - 1).bit_length(), settings.parts
        self._start = 2 ** np.arange(count)[-1 if last_only else 0 :]
        self._stop = np.minimum(2 * self._start, steps)
        self._first = int(self._start[0]) if last_only else 0
        self._moments, self._sizes = Moments(len(self._start), (self.width,)), np.zeros((2, count + 1))
        self.exact_at_rest = control_variate and parts.weights.one_at_rest and parts.advantages.independent

    def fill(self) -> Iterator[tuple[Step, Array]]:
        """Run the experiment, and give each step's error[entry, r] on the way."""
        total = np.zeros(())
        for step, error in self._errors():
            yield step, error
            # Iterations are correlated, so they are pooled within a replication before any error is taken.
            if step.n > 0:
                j, total = step.n.bit_length() - int(self._start[0]).bit_length(), total + error
                if step.n + 1 == self._stop[j]:
                    self._moments.add(j, self.unpacked(total / (self._stop[j] - self._start[j])))
                    total = np.zeros(())

    def unpacked(self, error: Array) -> Array:
        """With every entry of F̂'s blocks."""
        gradient, fisher = np.split(error, [self._experiment.problem.size])
        return np.concatenate([gradient, self._policy.unpacked(fisher).reshape(-1, error.shape[-1])])

    def _errors(self) -> Iterator[tuple[Step, Array]]:
        size, settings = self._experiment.problem.size, self._experiment.settings
        for rows, step in self._experiment.watch("bias"):
            if step.n & (step.n + 1) == 0:  # n = 0, 1, 3, 7…: the next bin is the first to reuse this batch
                moments = draw_moments(step.truth, settings)  # one column on a frozen path
                self._sizes[:, step.n.bit_length()] += moments.mean(1) * (rows.stop - rows.start)
            if step.n == 0:
                own_errors, arrived = ControlVariate(settings, _error_of), 0
            resting = arrived <= max(step.n - settings.K + 1, 0)  # the whole window was drawn at today's θ
            if not np.array_equal(step.after.theta, step.truth.theta):
                arrived = step.n + 1
            if self._control_variate and step.n > self._first - settings.K:
                noise = own_errors.at(step)
            if step.n < self._first:
                continue
            error = _error_of(step.estimate)
            if self._control_variate:
                error -= noise
                for entries in (slice(size), slice(size, None)) if resting else ():
                    # If every ω is 1, only rounding is left.
                    if (
                        self.exact_at_rest
                        or (abs(error[entries]) <= 1e-9 * abs(noise[entries]).max(initial=0)).all()
                    ):
                        error[entries] = 0
                if not settings.parts.metric.reused:
                    error[size:] = 0  # an F̂ that reuses nothing has no bias
            yield step, error

    def pooled(self) -> PooledBias:
        start, stop = self._start, self._stop
        return PooledBias(start, stop, *self.columns(self._moments), self.enough(start, stop))

    def columns(self, moments: Moments) -> tuple[Array, Array, Array, Array]:
        """The bias of ĝ and its standard error, and then the same for F̂."""
        mean, error, size = moments.mean, moments.standard_error, self._experiment.problem.size
        shape = (len(mean), *self._block_shape)
        return mean[:, :size], error[:, :size], mean[:, size:].reshape(shape), error[:, size:].reshape(shape)

    def enough(self, start: Array, stop: Array) -> Array:
        """Of their own draws, and of those at θ0, where one rare draw can send a run another way."""
        settings, frozen = self._experiment.settings, self._experiment.path is not None
        still = not frozen and settings.alpha == 0 and settings.parts.update.follows_ode
        per_step, own_bin = settings.B * telling(self._sizes), np.log2(np.maximum(start, 1)).astype(int)
        drawn = np.minimum(per_step[own_bin] * (stop - start), per_step[0] * stop)
        return (drawn >= ENOUGH) | (self.exact_at_rest and (settings.K == 1 or still))


def _error_of(estimate: Estimate) -> Array:
    """[entry, r]: ĝ − ∇η, and then F̂ − F, packed."""
    truth = estimate.truth
    fisher = truth.policy.packed_fisher(estimate.fisher_occupancy - truth.occupancy)
    return np.concatenate([estimate.gradient - truth.gradient, fisher])
