"""How high each of many settings ends. Those that can are advanced together, which spares a loop for each."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ..algorithm.experiment import Experiment
from ..algorithm.rivals import kind_of
from ..algorithm.settings import Settings
from ..model.checks import Array
from ..model.problem import Problem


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
