import numpy as np
import own
import pytest
from numpy.testing import assert_allclose

import rnpg_teach as rt
from rnpg_teach.analysis.race import final_returns


def rivals_of(**shared):
    return [
        rt.Settings(alpha=alpha, damping=damping, **shared)
        for alpha in (0.01, 0.05)
        for damping in (0.01, 0.3)
    ]


@pytest.mark.parametrize("make", [rt.gallery.twin, rt.gallery.grid])
def test_rivals_end_as_they_would_alone(make):
    rivals = [
        *rivals_of(decay=0.5),
        *rivals_of(K=2, fisher="independent", weights="mixture"),
        *rivals_of(update="ppo"),
        *rivals_of(weights=own.occupancy_ratio),
        *rivals_of(update=lambda now, memory: float(now.alpha) * now.natural),
        *(rt.Settings(trust_region=delta) for delta in (0.001, 0.1)),
    ]
    steps = [9] * (len(rivals) - 4) + [3, 3, 9, 9]
    alone = [
        rt.run(make(), each, steps=n, replications=6, seed=4).eta[:, -1]
        for each, n in zip(rivals, steps, strict=True)
    ]
    assert_allclose(final_returns(make(), rivals, steps, 6, 4), alone, rtol=1e-8)


@pytest.mark.parametrize(
    "shared", [{"advantage": "critic"}, {"advantage": "rollout"}, {"sampler": "walk"}, {"B": 999}]
)
def test_without_shared_luck_they_agree_on_average(shared):
    problem, rivals = rt.gallery.tilted_twin(), rivals_of(**shared)
    for together, each in zip(final_returns(problem, rivals, 6, 300, 0), rivals, strict=True):
        alone = rt.run(problem, each, steps=6, replications=300, seed=1).eta[:, -1]
        assert abs(together.mean() - alone.mean()) < 4 * np.sqrt((together.var() + alone.var()) / 300)


def test_more_replications_than_a_block_holds():
    problem, rivals = rt.gallery.grid(), rivals_of()[:2]
    count = problem.block + 3
    alone = [rt.run(problem, each, steps=2, replications=count).eta[:, -1] for each in rivals]
    assert_allclose(final_returns(problem, rivals, 2, count, 0), alone)
