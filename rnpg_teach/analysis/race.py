"""How high each of many settings ends. Those that can are advanced together, which spares a loop for each."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ..algorithm.experiment import Experiment
from ..algorithm.rivals import kind_of
from ..algorithm.settings import Settings
from ..model.checks import Array
from ..model.exact import exact
from ..model.optimum import best_in_box
from ..model.problem import Problem
from .cache import remembered


def final_returns(
    problem: Problem, rivals: Sequence[Settings], steps: int | Sequence[int], replications: int, seed: int
) -> Array:
    """η[rival, replication] from the problem's own start, after each rival's `steps`.

    Rivals draw their pairs with the same luck, and then end just as `run` would. That does not extend to
    walks, to a critic's steps or to a very large B, where those that share a batch are independent.
    """
    places = defaultdict(list)
    for place, (rival, length) in enumerate(zip(rivals, np.broadcast_to(steps, len(rivals)), strict=True)):
        places[kind_of(rival), int(length)].append(place)
    final = np.empty((len(rivals), replications))
    for (_, length), alike in places.items():
        together = max(
            Experiment(problem, rivals[alike[0]], length, replications, seed).block // replications, 1
        )
        for group in np.array_split(alike, -(-len(alike) // together)):
            first, *others = (rivals[place] for place in group)
            for rows, step in Experiment(problem, first, length, replications, seed).watch("tuning", others):
                if step.n == length - 1:
                    final[group, rows] = (problem.own_start @ step.after.V).reshape(len(group), -1)
    return final


def start_and_best(problem: Problem) -> tuple[float, float]:
    """η at θ0 and at the best θ in the box, both from the problem's own start."""
    return exact(problem.as_judged).eta, remembered(best_in_box, problem.as_judged).eta


def share_left(problem: Problem, eta: Array) -> Array:
    """The gap from each η to the best in the box: 1 at θ0, and 0 at the best θ."""
    start, best = start_and_best(problem)
    if not best - start > 1e-11 * abs(best):
        raise ValueError("θ0 is already the best in its box, so there is no gap to close.")
    return (best - eta) / (best - start)
