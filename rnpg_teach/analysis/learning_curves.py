"""The numbers behind the Learning view: mean returns, their ceilings, and what lies out of reach."""

from dataclasses import dataclass

import numpy as np

from ..algorithm.experiment import Experiment
from ..algorithm.settings import Settings
from ..algorithm.window import TINY
from ..model.checks import Array
from ..model.exact import Truth, exact, returns
from ..model.optimum import best_in_box, optimal
from ..model.problem import Problem
from .cache import remembered
from .moments import Moments
from .ode import noiseless_path
from .scales import enough_draws
from .tuning import tune


@dataclass(frozen=True)
class Curve:
    """Means over replications: η[n] with its error, and the final pi[s, a] and occupancy[s, a]."""

    settings: Settings
    eta: Array
    error: Array
    pi: Array
    occupancy: Array
    enough: bool  # whether the pairs that matter were drawn often enough; if not, `error` is 0
    unvisited: float  # the share of what is left to gain that lies in states which it almost never draws


def learn(problem: Problem, settings: Settings, steps: int, replications: int, seed: int) -> Curve:
    eta, final, unvisited = Moments(steps + 1, ()), Moments(2, problem.mdp.R.shape), Moments(1, ())
    for _, step in Experiment(problem, settings, steps, replications, seed).watch("learning"):
        if step.n == 0:
            eta.add(0, problem.own_start @ step.truth.V)
        eta.add(step.n + 1, problem.own_start @ step.after.V)
        if step.n == steps - 1:
            final.add(0, step.after.pi)
            final.add(1, step.after.occupancy)
            unvisited.add(0, out_of_reach(step.after, settings.B * steps))
    enough = enough_draws(problem, settings, replications * steps)
    pi, occupancy = final.mean
    return Curve(
        settings, eta.mean, eta.standard_error * enough, pi, occupancy, enough, float(unvisited.mean[0])
    )


def out_of_reach(truth: Truth, draws: int) -> Array:
    """[r]: the share of the gap to the best policy that lies in states expected less than once in `draws`.

    By the performance difference lemma, that gap is the best policy's mean of this one's advantage.
    """
    best = remembered(ceilings, truth.problem).occupancy
    gains = np.maximum(np.einsum("sa,sar->sr", best, truth.advantage), 0)
    return (gains * (truth.occupancy.sum(1) * draws < 1)).sum(0) / np.maximum(gains.sum(0), TINY)


def learn_tuned(problem: Problem, settings: Settings, steps: int, replications: int, seed: int) -> Curve:
    """At the best α, or δ. That is chosen on another seed, so the curve shown owes nothing to luck."""
    return learn(problem, tune(problem, settings, steps, replications, seed + 1), steps, replications, seed)


def noiseless(problem: Problem, settings: Settings, steps: int) -> Array:
    path = noiseless_path(problem, settings, steps)
    return returns(problem.as_judged, path)


@dataclass(frozen=True)
class Ceilings:
    best: float
    unrestricted: float
    occupancy: Array  # [s, a], of the best policy
    spread: float  # of its values, over the states where it spends time


def ceilings(problem: Problem) -> Ceilings:
    judged = problem.as_judged
    summit = exact(judged, remembered(best_in_box, judged).theta)
    d = summit.occupancy.sum(1) * ~judged.mdp.terminal
    spread = np.ptp(summit.V[d >= d.max() / 100])
    return Ceilings(summit.eta, optimal(judged.mdp).eta, summit.occupancy, float(spread))
