"""Lesson 8's claims, and its pictures against the plain formulas."""

import csv
import io
from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
import plain
import pytest
from numpy.testing import assert_allclose
from prose import Prose

import rnpg_teach as rt
from rnpg_teach.algorithm.experiment import Experiment
from rnpg_teach.algorithm.trust_region import TrustRegion, passes
from rnpg_teach.analysis.ode import exact_npg
from rnpg_teach.course import Yours
from rnpg_teach.course.lesson08.exercises import check, full_step, mean_gradient, ppo_objective
from rnpg_teach.course.lesson08.pictures.line_search import SETTINGS, STEPS, LineSearchView, searches
from rnpg_teach.course.lesson08.pictures.shortcuts import CAP, SHORTCUTS, ShortcutsView, cost, frozen_path
from rnpg_teach.course.lesson08.pictures.two_clips import RATIOS, TwoClipsView
from rnpg_teach.views import LearningView

TWIN = rt.gallery.twin()
says = Prose("08")
each_seed = pytest.mark.parametrize("seed", [0, 2])  # the pictures use 0, and tune on 1


@cache
def run(seed, **settings):
    return rt.run(TWIN, rt.Settings(**settings), steps=60, replications=256, seed=seed)


def late_moves(result):
    """The median length of a late step, and the mean cosine between it and the next."""
    moves = np.diff(result.theta[:, 30:], axis=1)
    lengths = np.linalg.norm(moves, axis=2)
    directions = moves / np.maximum(lengths, 1e-300)[..., None]
    return np.median(lengths), (directions[:, 1:] * directions[:, :-1]).sum(2).mean()


def test_answers_written_another_way_pass():
    def full_step(g, F, damping, delta):
        H = F + np.diag([damping] * len(g))
        u = np.linalg.inv(H) @ g
        return u / (u @ H @ u / 2 / delta) ** 0.5

    def mean_gradient(d_old, ratio, cap, A, psi, gamma):
        return sum(d_old[x] * min(ratio[x], cap) * A[x] * psi[x] for x in np.ndindex(A.shape)) / (1 - gamma)

    def ppo_objective(ratio, A, width):
        return A * np.where(A > 0, np.minimum(ratio, 1 + width), np.maximum(ratio, 1 - width))

    assert [check(answer).outcome for answer in (full_step, mean_gradient, ppo_objective)] == ["right"] * 3


def test_step_1_is_halved_and_step_3_passes_but_loses():
    run = searches(TWIN, 0.1, LineSearchView().seed)
    says("one run, with $K = #$ and $B = #$", SETTINGS.K, SETTINGS.B)
    assert [bool(passes(trial, 0.1)[0]) for trial in run[1].tried] == [False, True]
    assert run[1].tried[0].kl[0] > 0.1
    assert run[1].gained > 0
    assert run[3].moved
    says("promises a gain of #, and $\\eta$ falls by #", run[3].tried[-1].gain[0], -run[3].gained)
    assert run[3].step.truth.eta[0] > 0.99 * rt.best_in_box(TWIN).eta


@pytest.mark.parametrize("seed", range(1, 6))
def test_on_other_seeds_too_a_step_passes_and_loses(seed):
    assert any(search.moved and search.gained < -0.02 for search in searches(TWIN, 0.1, seed))


def surrogate(now, new, gamma):
    return now.occupancy.sum(1) @ (new.pi * now.advantage).sum(1) / (1 - gamma)


def constant(largest_advantage, gamma):
    return 4 * gamma * largest_advantage / (1 - gamma) ** 2


def pairs_of_policies():
    """Random MDPs, tabular and with features, and on each a policy with others near it and far from it."""
    rng = np.random.default_rng(0)
    for seed, (gamma, size) in enumerate(10 * list(product([0.1, 0.5, 0.9, 0.99], [None, 3]))):
        S, A = rng.integers(2, 7, size=2)
        problem = plain.random_problem(seed, S, A, size, gamma=gamma, reach=1 + seed % 3)
        for distance in 0.01, 0.1, 1, 5:
            theta = problem.theta0 + distance * rng.normal(size=problem.size)
            yield rt.exact(problem), rt.exact(problem, theta), gamma


def test_the_lemma_and_both_forms_of_the_surrogate():
    for now, new, gamma in pairs_of_policies():
        lemma = (new.occupancy * now.advantage).sum() / (1 - gamma)
        assert lemma == pytest.approx(new.eta - now.eta, abs=1e-9)
        as_a_mean = (now.occupancy * (new.pi / now.pi - 1) * now.advantage).sum() / (1 - gamma)
        assert as_a_mean == pytest.approx(surrogate(now, new, gamma), abs=1e-9)
    now = rt.exact(TWIN)
    slope = plain.derivative(lambda theta: surrogate(now, rt.exact(TWIN, theta), 0.9), TWIN.theta0)
    assert_allclose(slope, now.gradient, atol=1e-8)


def test_the_bound_on_improvement_and_each_step_of_its_proof():
    shares = []
    for now, new, gamma in pairs_of_policies():
        largest, moved = np.abs(now.advantage).max(), np.abs(new.pi - now.pi).sum(1).max() / 2
        C, kl = constant(largest, gamma), (now.pi * np.log(now.pi / new.pi)).sum(1).max()
        error = new.eta - now.eta - surrogate(now, new, gamma)
        assert error >= -C * kl
        assert np.abs((new.pi * now.advantage).sum(1)).max() <= 2 * moved * largest
        assert np.abs((new.occupancy - now.occupancy).sum(1)).sum() <= 2 * gamma * moved / (1 - gamma)
        assert abs(error) <= C * moved**2 <= C * kl / 2
        shares.append(-error / (C * kl))
    assert max(shares) > 0.01  # the surrogate does promise too much at times, so a penalty is needed


def test_the_change_of_occupancy_splits_into_two_bounded_terms():
    rng = np.random.default_rng(0)
    for seed, gamma in enumerate(5 * [0.1, 0.5, 0.9, 0.99]):
        problem = plain.random_problem(seed, 4, 3, None, gamma=gamma, reach=1 + seed % 3)
        now, new = rt.exact(problem), rt.exact(problem, rng.normal(size=problem.size))
        P_now, P_new = (np.einsum("sa,sat->st", each.pi, problem.mdp.P) for each in (now, new))
        d_new, change = new.occupancy.sum(1), (new.occupancy - now.occupancy).sum(1)
        first, second = gamma * d_new @ (P_new - P_now), gamma * change @ P_now
        assert_allclose(first + second, change, atol=1e-12)
        assert np.abs(first).sum() <= gamma * np.abs(new.pi - now.pi).sum(1).max()
        assert np.abs(second).sum() <= gamma * np.abs(change).sum() + 1e-12


def test_the_constant_is_huge():
    summit = rt.exact(TWIN, rt.best_in_box(TWIN).theta)
    says("summit $C$ is about #,", constant(np.abs(summit.advantage).max(), TWIN.mdp.gamma), within=20)


def test_on_paper():
    gamma, largest, alphas = 0.9, 0.5, np.linspace(0, 0.1, 100_001)
    says("for $\\gamma = #$ and $A_{\\max} = #$", gamma, largest)
    C = constant(largest, gamma)
    says("$C = #$, so $\\alpha \\approx #$", C, alphas[np.argmax(alphas - C * alphas**2 / 2)])


@pytest.mark.parametrize("delta", [0.01, 0.1, 1.0])
def test_the_search_shown_is_the_one_that_the_loop_made(delta):
    theta = rt.run(TWIN, replace(SETTINGS, trust_region=delta), steps=STEPS, replications=1).theta[0]
    for n, search in enumerate(searches(TWIN, delta, 0)):
        assert_allclose(search.tried[-1].theta[:, 0] if search.moved else theta[n], theta[n + 1])


def test_the_two_tests_are_the_lessons_means_over_the_window():
    n, settings = 6, replace(SETTINGS, trust_region=0.1)
    window = [step for _, step in Experiment(TWIN, settings, n + 1, 1, 0).watch("test")][-settings.K :]
    truths = [plain.truth(TWIN, step.truth.theta[:, 0]) for step in window]
    draws = [
        (x, then.d[x])
        for step, then in zip(window, truths, strict=True)
        for x in np.repeat(np.arange(12), np.rint(settings.B * step.batch.share.ravel()).astype(int))
    ]
    now, theta = truths[-1], window[-1].truth.theta[:, 0]
    A = rt.exact(TWIN, theta).advantage.ravel()

    def kl_and_surrogate(point):
        ratio = plain.truth(TWIN, point).pi / now.pi
        kl = -(now.pi * np.log(ratio)).sum(1)
        terms = [
            now.d[x] / then * np.array([kl[x // 2], 10 * A[x] * (ratio.flat[x] - 1)]) for x, then in draws
        ]
        return np.mean(terms, axis=0)

    g, F = plain.estimates(now, draws)
    assert_allclose(plain.derivative(kl_and_surrogate, theta)[1], g, atol=1e-7)
    step, view = full_step(g, F, 0.01, 0.1), LineSearchView(n=n)
    assert step @ (F + 0.01 * np.eye(2)) @ step / 2 == pytest.approx(0.1)
    assert_allclose(full_step(2 * g, F, 0.01, 0.1), step)
    for row in view.table():
        point = np.clip(theta + row["share"] * step, -3, 3)
        assert_allclose([row["theta1"], row["theta2"]], point)
        assert_allclose([row["estimated_kl"], row["surrogate"]], kl_and_surrogate(point), atol=1e-12)
        assert row["true_gain"] == pytest.approx(plain.truth(TWIN, point).eta - now.eta, abs=1e-12)
    mesh, divergence = view.numbers().search.over_the_box()
    there = plain.truth(TWIN, mesh[:, 20, 70])
    assert divergence[20, 70] == pytest.approx(now.d @ np.log(now.pi / there.pi).ravel())


def test_the_table_of_costs():
    view = ShortcutsView(K=20)
    numbers = view.numbers()
    costs = {name: (each.bias, each.noise) for name, each in numbers.costs.items()}
    says("Here $c = #$", CAP)
    says("a path of # policies", len(frozen_path(TWIN)))
    says("and $B = #$, where the true gradient has length #", view.B, np.linalg.norm(numbers.gradient))
    says("| none | # | # |", *costs["none"])
    says("| policy ratio | # | # |", *costs["policy ratio"])
    says("| cap, on the exact ratio | # | # |", *costs["cap"])
    says("| rollouts | # | # |", *costs["rollouts"])
    says("| all three | # | # |", *costs["all three"])
    says("the noise is # times as large", costs["rollouts"][1] / costs["none"][1])
    assert np.hypot(*costs["cap"]) < costs["none"][1]
    assert (np.diff([plain.truth(TWIN, theta).eta for theta in frozen_path(TWIN)]) > 0).all()


@pytest.mark.parametrize("name", SHORTCUTS)
def test_a_bias_needs_reuse_and_ignores_the_batch_size(name):
    assert cost(TWIN, replace(SHORTCUTS[name], K=1)).bias == 0
    small, large = (cost(TWIN, replace(SHORTCUTS[name], K=20, B=B)) for B in (16, 256))
    assert small.bias == large.bias
    assert small.noise == pytest.approx(4 * large.noise)


@pytest.mark.parametrize("name", SHORTCUTS)
def test_the_cloud_and_the_exercises_formula_agree_with_the_exact_costs(name):
    numbers = ShortcutsView(K=20, shortcut=name, yours=Yours(mean_gradient)).numbers()
    exact, draws = numbers.costs[name], numbers.draws
    assert_allclose(numbers.yours, exact.mean)
    plain.assert_within_errors(draws.mean(0), exact.mean, draws.std(0) / np.sqrt(len(draws)))
    assert draws.var(0).sum() ** 0.5 == pytest.approx(exact.noise, rel=0.2)


@each_seed
def test_a_short_window_is_worse_than_none_and_a_long_one_better(seed):
    view = LearningView.opening(K=5, trust_region=0.01).but(seed=seed)
    assert f"opening(K=1, trust_region={view.settings.trust_region})" in says.code
    says("advantages, and $\\delta = #$", view.settings.trust_region)
    numbers, long = view.numbers(), run(seed, K=30, trust_region=0.01).eta[:, -1].mean()
    assert 0.015 < numbers.plain.eta[-1] - numbers.now.eta[-1] < 0.06
    says("$\\eta$ reaches about #", long, within=0.004)
    assert long == pytest.approx(numbers.tuned.eta[-1], abs=0.01)


def test_even_exact_trpo_zigzags_at_the_summit():
    moves = np.diff(exact_npg(TWIN, np.ones(60), 0.01, TrustRegion(0.01))[30:], axis=0)
    assert np.linalg.norm(moves, axis=1).mean() > 0.1
    assert ((moves[1:] * moves[:-1]).sum(1) < 0).mean() > 0.9


@each_seed
def test_averaging_shortens_a_step_of_alpha_and_not_one_of_delta(seed):
    assert late_moves(run(seed, K=5, alpha=0.05))[0] < 0.6 * late_moves(run(seed, K=1, alpha=0.05))[0]
    lengths, cosines = np.transpose([late_moves(run(seed, K=K, trust_region=0.01)) for K in (1, 5, 30)])
    assert_allclose(lengths, lengths[0], rtol=0.2)
    assert abs(cosines[0]) < 0.1
    assert cosines[1] > 0.3
    assert cosines[2] < -0.5


@each_seed
def test_one_step_in_seven_overspends_unless_the_fisher_is_exact(seed):
    says("about one step in # has", 1 / (run(seed, K=5, trust_region=0.01).kl > 0.01).mean())
    assert run(seed, K=5, trust_region=0.01, fisher="exact").kl.max() <= 0.01


@each_seed
def test_learning_with_the_shortcuts(seed):
    def final(**changes):
        settings = rt.Settings(B=64, trust_region=0.003, **changes)
        return rt.run(TWIN, settings, steps=60, replications=48, seed=seed).eta[:, -1]

    practical = {"weights": "policy", "clip": CAP}
    assert final(K=20, **practical).mean() == pytest.approx(final(K=20).mean(), abs=0.005)
    last_window = run(seed, K=20, B=64, trust_region=0.003, **practical).theta[:, -20:]
    assert last_window.var(1).sum(1).mean() < frozen_path(TWIN).var(0).sum() / 4
    exact = final(K=1, **practical)
    fresh, stale = (final(K=K, advantage="rollout", **practical) for K in (1, 20))
    for better, worse in (exact, fresh), (fresh, stale):
        assert better.mean() - worse.mean() > 3 * np.sqrt((better.var() + worse.var()) / 48)


@pytest.mark.parametrize("action", ["good", "bad"])
@pytest.mark.parametrize("width", [0.05, 0.2, 0.8])
def test_ppos_weight_is_the_slope_of_its_objective_in_log_r(action, width):
    view = TwoClipsView(width, action)
    numbers, A = view.numbers(), view.sign
    assert_allclose(numbers.objective, ppo_objective(RATIOS, A, width))
    slope = plain.derivative(lambda shift: ppo_objective(RATIOS * np.exp(shift), A, width), np.zeros(1))
    assert_allclose(numbers.ppo_weight * A, slope[:, 0], atol=1e-8)
    assert numbers.capped_weight.min() > 0
    assert numbers.capped_weight.max() == 1 + width


@pytest.mark.parametrize(
    ("view", "solution"),
    [(LineSearchView(), full_step), (ShortcutsView(K=20), mean_gradient), (TwoClipsView(), ppo_objective)],
)
def test_a_picture_with_an_answer_exports(view, solution):
    view = view.but(yours=Yours(solution))
    assert len(list(csv.DictReader(io.StringIO(view.csv())))) == len(view.table()) > 0
