"""RNPG's update in three parts: the natural gradient, noise and bias.

With the exact Fisher and M = (F + εI)⁻¹, the update before the clip is α_n M ∇η + α_n M (ĝ − ∇η).
The bias is the mean of the second term, and the noise is the rest of it.

Axes: n is an iteration, j a bin of them, i a parameter, r a replication.
"""

from dataclasses import dataclass

import numpy as np

from ..algorithm.estimate import Estimate
from ..algorithm.experiment import Experiment
from ..algorithm.run import standard_error
from ..algorithm.settings import Settings
from ..model.checks import Array
from ..model.exact import Truth
from ..model.problem import Problem
from .bias import Norm
from .control_variate import ControlVariate


@dataclass(frozen=True)
class Split:
    """Each part's length [j]: in one step of the bin 2ʲ ≤ n < 2ʲ⁺¹, and summed up to that bin's end."""

    each: dict[str, Norm]
    summed: dict[str, Norm]


def split(problem: Problem, settings: Settings, steps: int, replications: int, seed: int) -> Split:
    """`steps` is a power of two."""
    stops = 2 ** np.arange(1, steps.bit_length())
    alphas = settings.step_sizes(steps)
    # `quiet` is the error less its control variate: it has the same mean, and far less noise.
    gradient, error, quiet = np.empty((3, steps, problem.size, replications))

    def natural(truth: Truth, gradient: Array) -> Array:
        return truth.policy.natural(truth.occupancy, gradient, settings.damping)

    def natural_error(estimate: Estimate) -> Array:
        return natural(estimate.truth, estimate.gradient - estimate.truth.gradient)

    for rows, step in Experiment(problem, settings, steps, replications, seed).watch("split"):
        if (n := step.n) == 0:
            own_errors = ControlVariate(settings, natural_error)  # each batch under its own M
        gradient[n, :, rows] = alphas[n] * natural(step.truth, step.truth.gradient)
        error[n, :, rows] = alphas[n] * natural_error(step.estimate)
        quiet[n, :, rows] = error[n, :, rows] - alphas[n] * own_errors.at(step)
    parts = {"natural gradient": gradient, "noise": error - quiet.mean(-1, keepdims=True)}
    each = {name: _length_of_mean(_binned(np.linalg.norm(part, axis=1))) for name, part in parts.items()}
    summed = {
        name: _length_of_mean(np.linalg.norm(part.cumsum(0)[stops - 1], axis=1))
        for name, part in parts.items()
    }
    each["bias"], summed["bias"] = (
        _length_of_mean(_binned(quiet)),
        _length_of_mean(quiet.cumsum(0)[stops - 1]),
    )
    return Split(each, summed)


def _binned(values: Array) -> Array:
    return np.array(
        [values[stop // 2 : stop].mean(0) for stop in 2 ** np.arange(1, len(values).bit_length())]
    )


def _length_of_mean(samples: Array) -> Norm:
    """Of samples[j, ..., r], over r."""
    by_replication = np.moveaxis(samples.reshape(len(samples), -1, samples.shape[-1]), -1, 0)
    return Norm.of(by_replication.mean(0), standard_error(by_replication))
