"""How rt.run grows from K = 5, B = 8, 100 steps. Targets: 2x, 4x, 12x, 12x, and memory near the result's."""

import tracemalloc
from functools import partial

import numpy as np
import own

import rnpg_teach as rt
from rnpg_teach.algorithm.progress import watching

from .timing import fastest, header, ms, row


def parts(problems, seed):
    print("\nK = 100 over K = 5 (target 2), and a reader's function over its built-in twin (target 3).\n")
    header("problem", "mixture weights", "critic", "own weights", "own update")
    for problem, replications in problems:

        def run(problem=problem, replications=replications, **changes):
            return partial(
                rt.run, problem, rt.Settings(**changes), steps=200, replications=replications, seed=seed
            )

        pairs = [
            (run(K=100, **part), run(**part)) for part in ({"weights": "mixture"}, {"advantage": "critic"})
        ]
        pairs += [(run(weights=own.occupancy_ratio), run()), (run(update=own.natural_step), run())]
        row(problem.name, *(f"{np.divide(*fastest(*pair, rounds=2)):.1f}x" for pair in pairs))


def main(seed):
    header("problem", "usual", "K = 100", "B = 1000", "10x steps", "10x replications", "peak memory / result")
    lake = rt.Problem(rt.from_gymnasium("FrozenLake8x8-v1", gamma=0.99), name="FrozenLake 8×8")
    problems = [(rt.gallery.kakade(), 256), (rt.gallery.twin(), 256), (rt.gallery.grid(), 64), (lake, 16)]
    for problem, usual in problems:

        def run(steps=100, replications=usual, problem=problem, **changes):
            return rt.run(problem, rt.Settings(**changes), steps=steps, replications=replications, seed=seed)

        larger = [{"K": 100}, {"B": 1000}, {"steps": 1000}, {"replications": 10 * usual}]
        base, *others = fastest(run, *(partial(run, **changes) for changes in larger), rounds=4)
        tracemalloc.start()
        with watching(lambda done: None):
            result = run(steps=1000, replications=2 * usual)
        share = tracemalloc.get_traced_memory()[1] / (result.theta.nbytes + result.eta.nbytes)
        tracemalloc.stop()
        row(
            f"{problem.name}, {usual} replications",
            ms(base),
            *(f"{t / base:.1f}x" for t in others),
            f"{share:.2f}",
        )
    parts([*problems, (rt.Problem(rt.from_gymnasium("Taxi-v4", gamma=0.99), name="Taxi"), 4)], seed)
