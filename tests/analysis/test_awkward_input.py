"""Every public function, on problems at the edge of what is allowed and on calls past it."""

import re
import tracemalloc

import numpy as np
import plain
import pytest

import rnpg_teach as rt

TWIN, GRID, DEFAULT = rt.gallery.twin(), rt.gallery.grid(), rt.Settings()
CHAIN = rt.gallery.corridor().mdp
MDPS = {
    "unreachable": rt.MDP(CHAIN.P[[0, 1, 1, 3]], CHAIN.R * [1, 2], 0.9, CHAIN.rho0),
    "no rewards": rt.MDP(CHAIN.P, 0 * CHAIN.R, 0.9, CHAIN.rho0),
    "huge rewards": rt.MDP(CHAIN.P, 1e30 * CHAIN.R, 0.9, CHAIN.rho0),
    "one state": plain.random_problem(0, 1, 3).mdp,
    "one action": plain.random_problem(0, 3, 1).mdp,
    "one pair": plain.random_problem(0, 1, 1).mdp,
    "unavailable": plain.random_problem(0, unavailable=True).mdp,
    "far-sighted": TWIN.mdp.with_gamma(0.999),
    "banded": plain.random_problem(0, 16, reach=1).mdp,
}


@pytest.mark.parametrize("start", [0, 700, -700])
@pytest.mark.parametrize("tabular", [True, False])
@pytest.mark.parametrize("name", MDPS)
def test_everything_stays_finite(name, tabular, start):
    mdp = MDPS[name]
    features = None if tabular else np.resize([1, 0, 0, 1, 0, -1], (*mdp.R.shape, 2))
    theta0 = np.resize([start, -start], mdp.R.size if tabular else 2)
    problem = rt.Problem(mdp, features, theta0, (-np.inf, np.inf))
    here, best = rt.exact(problem), rt.best_in_box(problem)
    spread = rt.variance(problem, DEFAULT, [-theta0, theta0, 0 * theta0, theta0])
    arrays = [*vars(here).values(), spread.given_past, spread.frozen_path, spread.long_run, best.theta]
    arrays.append(rt.ode(problem, [0, 1 / max(np.abs(mdp.R).max(), 1)]))
    arrays.append(rt.run(problem, rt.Settings(sampler="walk", B=1), steps=1, replications=1).theta)
    for fisher in ("shared", "independent", "exact"):
        settings = rt.Settings(K=2, B=2, alpha=1, fisher=fisher)
        result = rt.run(problem, settings, steps=6, replications=8)
        bias = rt.bias(problem, settings, steps=6, replications=8)
        arrays += [
            result.theta,
            result.eta,
            bias.gradient,
            bias.fisher_se,
            bias.bins.gradient_norm.upper_bound[bias.bins.enough],
        ]
        arrays += rt.mean_field_with_error(problem, settings, theta0, replications=100)
    assert all(np.isfinite(array).all() for array in arrays)
    rounding = 1e-9 * max(np.abs(mdp.R).max(), 1)
    assert here.eta - rounding <= best.eta <= rt.optimal(mdp).eta + rounding


SINGULAR = {
    "tabular": GRID,
    "repeated feature": rt.Problem(TWIN.mdp, TWIN.features[..., [0, 1, 0]]),
    "unused feature": rt.Problem(TWIN.mdp, TWIN.features * [1, 0]),
    "more features than pairs": plain.random_problem(0, size=15),
}


@pytest.mark.parametrize("fisher", ["shared", "independent", "exact"])
@pytest.mark.parametrize("damping", [0, 1e-30])
@pytest.mark.parametrize("name", SINGULAR)
def test_a_singular_fisher_asks_for_damping(name, damping, fisher):
    if (name, damping) == ("unused feature", 1e-30):  # ε alone on the diagonal is solved exactly
        damping = 0
    problem, settings = SINGULAR[name], rt.Settings(damping=damping, fisher=fisher)
    for call in (
        lambda: rt.run(problem, settings),
        lambda: rt.bias(problem, settings),
        lambda: rt.ode(problem, [1], damping=damping),
        lambda: rt.mean_field(problem, settings, problem.theta0, replications=100),
    ):
        with pytest.raises(ValueError, match=r"damping is .* singular"):
            call()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rt.exact(TWIN.mdp), "problem must be of type Problem"),
        (lambda: rt.best_in_box(TWIN.mdp), "problem must be of type Problem"),
        (lambda: rt.ode(rt.gallery.twin, [1]), "its type is"),
        (lambda: rt.optimal(TWIN), "mdp must be of type MDP"),
        (lambda: rt.run(DEFAULT, TWIN), "problem must be of type Problem"),
        (lambda: rt.run(TWIN, None), "settings must be of type Settings"),
        (lambda: rt.bias(TWIN, {"K": 3}), "settings must be of type Settings"),
        (lambda: rt.variance(TWIN, None, [[0, 0]]), "settings must be of type Settings"),
        (lambda: rt.exact(TWIN, [0, np.nan]), "theta[1] is nan"),
        (lambda: rt.exact(TWIN, 0), "theta must have shape (2,)"),
        (lambda: rt.run(TWIN, DEFAULT, steps=-1), "steps must be"),
        (lambda: rt.run(TWIN, DEFAULT, replications=0), "replications must be"),
        (lambda: rt.run(TWIN, DEFAULT, seed=None), "seed must be"),
        (lambda: rt.bias(TWIN, DEFAULT, replications=1), "replications must be a whole number of at least 2"),
        (lambda: rt.bias(TWIN, DEFAULT, steps=3, path=[[0, 0]]), "path must have a row for each"),
        (lambda: rt.variance(TWIN, DEFAULT, [0, 0]), "window must have shape (batches, 2)"),
        (lambda: rt.variance(TWIN, DEFAULT, [[0, 0], [np.inf, 0]]), "window[1, 0] is inf"),
        (lambda: rt.mean_field(TWIN, DEFAULT, [0]), "theta must have shape (2,)"),
        (lambda: rt.mean_field(TWIN, rt.Settings(K=1), [0, 0], seed=-1), "seed must be"),
        (lambda: rt.ode(TWIN, [0, -1]), "times[1] is -1"),
        (lambda: rt.ode(TWIN, []), "times must have shape"),
        (lambda: rt.ode(TWIN, [1], damping=-1), "damping must be"),
    ],
)
def test_a_bad_call_names_the_argument(call, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        call()


def walk(gamma, B):
    return rt.run(
        rt.Problem(CHAIN.with_gamma(gamma)), rt.Settings(B=B, sampler="walk"), steps=1, replications=1
    )


def bandit(arms):
    return rt.Problem(rt.MDP(np.ones((1, arms, 1)), np.zeros((1, arms)), 0.9, [1]))


def wide():
    return plain.random_problem(0, 12, 1000, None)


TOO_LARGE = {
    "transitions": lambda: rt.MDP(np.broadcast_to(1e-4, (10**4, 2, 10**4)), 0, 0.9, 0),
    "features": lambda: rt.Problem(CHAIN, np.ones((4, 2, 5000))),
    "steps": lambda: rt.run(TWIN, DEFAULT, steps=10**9),
    "result": lambda: rt.run(TWIN, DEFAULT, steps=10**4, replications=10**5),
    "result in small integers": lambda: rt.run(GRID, DEFAULT, steps=np.int16(2**15 - 1), replications=1000),
    "dense algebra": lambda: rt.bias(plain.random_problem(0, 300), DEFAULT, replications=10**5),
    "window": lambda: rt.bias(GRID, rt.Settings(K=10**4), steps=10**4),
    "bias": lambda: rt.bias(GRID, DEFAULT, steps=10**6, replications=2),
    "walkers": lambda: walk(0.9, 10**8),
    "one endless walk": lambda: walk(1 - 1e-9, 1),
    "fisher blocks": lambda: rt.exact(bandit(50_000)),
    "mean field": lambda: rt.mean_field(wide(), DEFAULT, np.zeros(12_000), replications=2 * 10**7),
    "ode": lambda: rt.ode(bandit(50_000), np.arange(10**4)),
}


@pytest.mark.parametrize("job", TOO_LARGE)
def test_too_large_a_job_is_refused_before_it_allocates(job):
    import scipy.integrate  # noqa: F401  (so that importing it is not traced)

    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match="past the limit"):
            TOO_LARGE[job]()
        assert tracemalloc.get_traced_memory()[1] < 30e6
    finally:
        tracemalloc.stop()


def test_a_matrix_too_large_points_to_what_does_fit():
    problem = plain.random_problem(0, 110, 100, None, reach=1)
    here, spread = rt.exact(problem), rt.variance(problem, DEFAULT, [problem.theta0])
    with pytest.raises(ValueError, match="Use fisher_blocks"):
        _ = here.fisher
    with pytest.raises(ValueError, match=re.escape("Use total['long_run']")):
        _ = spread.long_run
    assert here.fisher_blocks.shape == (110, 100, 100)
    assert spread.total["long_run"] > 0


@pytest.mark.parametrize("place", [0, 1, 2])
@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"sampler": "walk", "advantage": "rollout", "weights": "policy"},
        {"fisher": "independent", "clip": 1.2, "trust_region": 0.02},
    ],
)
def test_an_unavailable_action_might_as_well_not_exist(changes, place):
    mdp, settings = plain.random_problem(0, 4).mdp, rt.Settings(K=3, B=4, **changes)
    padded = rt.MDP(np.insert(mdp.P, place, 0, 1), np.insert(mdp.R, place, -np.inf, 1), 0.9, mdp.rho0)

    def measured(problem):
        result, bias = (study(problem, settings, steps=4, replications=2) for study in (rt.run, rt.bias))
        variances = rt.variance(problem, settings, result.theta[0]).total.values()
        of_run = *result.eta.flat, *result.kl.flat, *result.effective_sample_size.flat
        return [*of_run, *bias.gradient_norm.value, *bias.fisher_norm.value, *variances]

    assert measured(rt.Problem(padded)) == pytest.approx(measured(rt.Problem(mdp)))
