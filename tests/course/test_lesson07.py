"""The claims of lesson 7. Tuned results are checked with other step sizes and seeds than the map's."""

import csv
import io
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from pictures import render
from prose import Prose

import rnpg_teach as rt
from rnpg_teach.algorithm.experiment import Experiment
from rnpg_teach.algorithm.run import standard_error
from rnpg_teach.analysis.contest import ALPHAS, KS, scores
from rnpg_teach.course import Yours
from rnpg_teach.course.lesson07.exercises import check, iteration_cost, scatter, tuned_returns
from rnpg_teach.course.lesson07.pictures.overshoot import MODEL_FREE, REPLICATIONS, STEPS, OvershootView
from rnpg_teach.course.lesson07.pictures.reuse_map import ReuseMapView
from rnpg_teach.course.lesson07.pictures.scatter import SHORT_STEPS, ScatterView
from rnpg_teach.course.lesson07.summit import summit, window_factor

TWIN, GRID = rt.gallery.twin(), rt.gallery.grid()
KAKADE, TILTED = rt.gallery.kakade(), rt.gallery.tilted_twin()
FINE = tuple(np.geomspace(0.02, 2, 9))
says = Prose("07")
each_seed = pytest.mark.parametrize("seed", [0, 2])  # the pictures use 0, and tune on 1
other_seed = pytest.mark.parametrize("seed", [20])  # for the claims that are slow to check


def rounded_up(value, decimals):
    return np.ceil(value * 10**decimals) / 10**decimals


def ends(problem, rivals, replications, seed, budget=4800):
    return [each.eta for each in scores(problem, rivals, budget, replications, seed)]


@cache
def tuned(problem, seed, alphas=FINE, budget=4800, replications=256, **settings):
    rivals = [rt.Settings(alpha=alpha, **settings) for alpha in alphas]
    best = rivals[np.argmax(ends(problem, rivals, replications, seed + 11, budget))]
    return ends(problem, [best], 4 * replications, seed + 12, budget)[0]


def the_map(seed=0):
    return np.array([[cell.eta for cell in row] for row in ReuseMapView(seed=seed).numbers().cells])


def stale(seed, **changes):
    return rt.run(TWIN, replace(MODEL_FREE, **changes), steps=STEPS, replications=REPLICATIONS, seed=seed)


def test_the_problems_and_settings_are_as_described():
    assert KAKADE.mdp.R[:, 1].tolist() == [0, 0]
    says("staying pays # in the poor state and # in the rich", *KAKADE.mdp.R[:, 0])
    assert rt.exact(KAKADE).pi.argmax(1).tolist() == [0, 1]
    assert np.array_equal(TILTED.mdp.P, TWIN.mdp.P)
    assert GRID.mdp.P[5, 0, 1] == pytest.approx(0.9 + 0.1 / 4)
    says("The far corner pays #", GRID.mdp.R[-1].min())
    says("final return, with $B = #$", ReuseMapView().settings.B)
    says("Here $B = #$ and $\\gamma = #$", rt.Settings().B, TWIN.mdp.gamma)
    says("With a short step, $\\alpha = #$, what does $K = #$", SHORT_STEPS.alpha, SHORT_STEPS.K)
    says("a long step, $\\alpha = #$, and with $B = #$", MODEL_FREE.alpha, MODEL_FREE.B)
    assert len(ALPHAS) == 9


def recovery_rates(problem):
    top, identity = rt.best_in_box(problem).theta, np.eye(problem.size)
    H = [
        (rt.exact(problem, top + 1e-6 * e).gradient - rt.exact(problem, top).gradient) / 1e-6
        for e in identity
    ]
    return -np.linalg.eigvals(np.linalg.solve(rt.exact(problem, top).fisher + 0.01 * identity, H))


@each_seed
def test_on_twin_the_hill_gets_wider_and_hardly_higher(seed):
    assert_wider_and_hardly_higher(the_map(seed))
    for K in 1, 30:
        says(
            "framed entries are near #", ReuseMapView(seed=seed).numbers().contest.reuse[K].eta, within=0.004
        )


@other_seed
def test_the_wide_hill_survives_the_exact_fisher(seed):
    columns = [[rt.Settings(K=K, alpha=alpha, fisher="exact") for alpha in ALPHAS] for K in (1, 30)]
    assert_wider_and_hardly_higher(np.array([ends(TWIN, column, 128, seed) for column in columns]))


def assert_wider_and_hardly_higher(eta):
    good = [[alpha for alpha, each in zip(ALPHAS, row, strict=True) if each > 0.7] for row in eta]
    assert len(good[0]) == 1
    assert len(good[-1]) == 5
    says("does well with anything from # to #", good[-1][0], good[-1][-1])
    assert eta.max(1) == pytest.approx(0.71, abs=0.01)


@each_seed
def test_one_row_flatters_reuse(seed):
    plain, long = the_map(seed)[[0, -1], ALPHAS.index(1)]
    says("ends below # while $K = 30$ still reaches #", rounded_up(plain, 1), long, within=(0, 0.003))


def test_a_frame_can_miss_the_largest_number():
    assert ReuseMapView().numbers().contest.reuse[30].eta < the_map()[-1].max()


@other_seed
def test_tuned_gains_on_each_problem(seed):
    assert tuned(TWIN, seed, K=30) == pytest.approx(tuned(TWIN, seed, K=1), abs=0.008)
    assert 0.005 < tuned(TILTED, seed, K=30) - tuned(TILTED, seed, K=1) < 0.025
    plain, short, long = (tuned(KAKADE, seed, K=K) for K in (1, 5, 30))
    says("it adds about # to the return,", long - plain)
    assert short < plain - 0.3


@other_seed
def test_less_damping_takes_away_most_of_the_gain_on_kakade(seed):
    damping = 0.001
    says("from # to # for both methods", ReuseMapView().settings.damping, damping)
    plain, long = (tuned(KAKADE, seed, K=K, damping=damping) for K in (1, 30))
    assert long - plain < (tuned(KAKADE, seed, K=30) - tuned(KAKADE, seed, K=1)) / 3
    assert plain > tuned(KAKADE, seed, K=30)


@other_seed
def test_a_big_batch_keeps_up_on_twin_until_it_has_two_steps(seed):
    assert tuned(TWIN, seed, K=1, B=40) == pytest.approx(tuned(TWIN, seed, K=5), abs=0.005)
    assert tuned(TWIN, seed, K=1, B=240) < tuned(TWIN, seed, K=30) - 0.007
    says("pays for only # iterations", rt.sweep(TWIN, {"B": 240}, budget=4800)[0]["steps"])


@other_seed
def test_on_grid_the_tuned_windows_tie_and_a_big_batch_wins(seed):
    plain, reuse, big = (
        tuned(GRID, seed, (2, 5, 50, 200), replications=16, K=K, B=B) for K, B in ((1, 8), (30, 8), (1, 240))
    )
    assert plain == pytest.approx(reuse, abs=0.005)
    assert big > max(plain, reuse) + 0.003


@each_seed
def test_on_grid_the_gain_is_the_fisher_matrixs(seed):
    def row(fisher):
        return ends(GRID, [rt.Settings(K=K, fisher=fisher) for K in KS], 64, seed)

    shared, exact, alpha = row("shared"), row("exact"), rt.Settings().alpha
    assert shared == sorted(shared)
    says("the row $\\alpha = #$ climbs from # at $K = 1$ to # at", alpha, shared[0], shared[-1])
    says("flat, a little above #", np.floor(10 * min(exact)) / 10)
    assert np.ptp(exact) < 0.04
    assert ends(GRID, [rt.Settings(K=1, alpha=0.2)], 64, seed)[0] > max(exact)


def test_on_grid_few_draws_slow_the_mean_field():
    start = rt.exact(GRID)
    ode = np.linalg.solve(start.fisher + 0.01 * np.eye(GRID.size), start.gradient)
    few, many = (rt.mean_field(GRID, rt.Settings(K=K), GRID.theta0, replications=256) for K in (1, 30))
    assert few @ start.gradient < 0.25 * ode @ start.gradient
    assert many @ start.gradient > 0.8 * ode @ start.gradient


@other_seed
def test_reuse_repairs_an_independent_fisher_matrix(seed):
    short, long = (tuned(TWIN, seed, fisher="independent", K=K) for K in (5, 30))
    rival = max(tuned(TWIN, seed, fisher="independent", K=1, B=B) for B in (8, 40))
    says(
        "$K = 5$ reaches about #, while VNPG stays below #", short, rounded_up(rival, 2), within=(0.004, 0.01)
    )
    assert rival < min(0.68, short - 0.007)
    assert long == pytest.approx(short, abs=0.012)

    def huge_steps(**settings):
        theta = rt.run(TWIN, rt.Settings(**settings), steps=30, replications=256, seed=seed).theta
        return (np.abs(np.diff(theta, axis=1)) > 1).sum()

    alone = huge_steps(K=1, fisher="independent")
    assert alone > 2 * huge_steps(K=1, fisher="shared")
    assert alone > 2 * huge_steps(K=5, fisher="independent")


@other_seed
def test_with_rollouts_nothing_on_the_map_reaches_a_half(seed):
    grid = {"K": KS, "alpha": ALPHAS, "advantage": "rollout"}
    best = max(row["eta"] for row in rt.sweep(TWIN, grid, budget=4800, replications=128, seed=seed))
    says("no entry of the map reaches #", rounded_up(best, 1))


def test_the_bill_is_what_real_walks_spend():
    agents = {"fisher": ["shared", "independent"], "advantage": ["exact", "rollout"], "sampler": "walk"}
    for row in rt.sweep(TWIN, agents, budget=4800):
        cost = iteration_cost(8, 0.9, row["fisher"] == "independent", row["advantage"] == "rollout")
        assert row["steps"] * cost == pytest.approx(4800)
        assert row["environment_steps"] == pytest.approx(4800, abs=4 * row["environment_steps_se"])


def test_the_map_is_what_sweeps_on_two_seeds_give():
    contest = ReuseMapView().numbers().contest
    tuning, report = (
        [
            row["eta"]
            for row in rt.sweep(TWIN, {"K": 10, "alpha": ALPHAS}, budget=4800, replications=n, seed=s)
        ]
        for n, s in ((64, 1), (128, 0))
    )
    np.testing.assert_allclose(the_map()[KS.index(10)], report)
    assert contest.reuse[10].eta == pytest.approx(report[np.argmax(tuning)])
    rival = contest.big_batch[10]
    assert (rival.settings.K, rival.settings.B) == (1, 80)
    assert rival.eta == pytest.approx(
        rt.run(TWIN, rival.settings, steps=6, replications=128).eta[:, -1].mean()
    )


def test_a_rival_that_cannot_afford_a_step_stays_out():
    assert list(ReuseMapView(budget=400, replications=4).numbers().contest.big_batch) == [2, 5]


def test_short_steps_scatter_as_lyapunov_says():
    numbers, top = ScatterView().numbers(), summit()
    assert numbers.lyapunov == pytest.approx(scatter(top.H, top.F, top.Sigma, 0.01, 4))
    assert recovery_rates(rt.gallery.corridor()) == pytest.approx(numbers.rate, rel=1e-3)
    says("Here $\\lambda = #$, and with $B = #$", numbers.rate, SHORT_STEPS.B)
    says("a scatter of $#\\, \\alpha$", numbers.lyapunov)
    for K in 1, 2, 5, 10:
        assert numbers.by_K[K].value == pytest.approx(numbers.lyapunov, abs=4 * numbers.by_K[K].error)


@each_seed
def test_a_window_cuts_the_scatter_only_when_the_step_is_long(seed):
    def measured(**changes):
        problem = summit().problem
        theta = rt.run(problem, replace(SHORT_STEPS, **changes), steps=600, replications=128, seed=seed).theta
        return np.mean((theta[:, 300:] - problem.theta0) ** 2)

    assert measured(K=10) == pytest.approx(measured(K=1), rel=0.1)
    assert measured(K=50, alpha=0.005) < 0.7 * measured(K=1, alpha=0.005)


def test_on_paper():
    rate, alpha = ScatterView().numbers().rate, 0.005
    says("take $\\lambda = #$ and $\\alpha = #$", rate, alpha)
    K = round(1 / (rate * alpha))
    factor = window_factor(round(rate) * K * alpha)
    says("= #$ iterations, so $K = #$ gives", K, K)
    says("$2/e \\approx #$", factor)
    says("which gives $\\alpha \\approx #$", factor * alpha)
    says("grows to about # iterations", 1 / (rate * factor * alpha))


def test_rnpgs_path_is_nearly_the_moving_average_of_vnpgs():
    plain, reused = (
        rt.run(summit().problem, replace(SHORT_STEPS, K=K), steps=600).theta[:, 300:, 0] for K in (1, 50)
    )
    averaged = np.lib.stride_tricks.sliding_window_view(plain, 50, axis=1).mean(2)
    # Exact only in the linear model: here the noise depends a little on θ, so some difference remains.
    assert np.var(reused[:, 49:] - averaged) < 0.25 * np.var(reused - plain)


@pytest.mark.parametrize("tau", [0.01, 1.0, 100.0])
def test_the_windows_factor_is_the_mean_correlation_within_it(tau):
    times = np.linspace(0, tau, 1000)
    correlation = np.exp(-np.abs(times[:, None] - times))
    assert window_factor(tau) == pytest.approx(correlation.mean(), rel=0.005)
    gaps = (np.arange(10_000) + 0.5) / 10_000
    assert window_factor(tau) == pytest.approx(np.mean(2 * (1 - gaps) * np.exp(-tau * gaps)), rel=1e-4)


def test_long_steps_follow_the_windows_factor_only_at_large_k():
    middling, long = (ScatterView().but(alpha=alpha).table() for alpha in (0.005, 0.02))
    for row in middling[-1], long[-1]:
        assert row["scatter_over_alpha"] == pytest.approx(row["with_window"], rel=0.25)
        assert row["scatter_over_alpha"] < 0.7 * row["lyapunov"]
    assert long[0]["scatter_over_alpha"] > 5 * long[0]["lyapunov"]


@each_seed
def test_with_both_shortcuts_a_long_window_overshoots(seed):
    runs = {K: stale(seed, K=K) for K in (1, 3, 10, 20)}
    late = {K: run.eta[:, 20:].mean() for K, run in runs.items()}
    loss = runs[1].eta[:, -1] - runs[20].eta[:, -1]
    assert loss.mean() > 3 * standard_error(loss)
    assert late[3] == pytest.approx(late[1], abs=0.02)
    assert late[10] < late[1] - 0.03
    theta, optimum = runs[20].theta[:, :, 0].mean(0), rt.best_in_box(TWIN).theta[0]
    assert theta.max() - 0.25 > optimum > theta[-1] + 0.25


def test_the_overshoot_picture_shows_those_runs_and_their_windows_are_measured_in_recovery_times():
    shown = OvershootView().but(K=20).numbers().by_K[20]
    np.testing.assert_allclose(shown.eta, stale(0, K=20).eta.mean(0))
    for rate in recovery_rates(TWIN):
        says("$\\lambda \\approx #$", rate, within=0.05)
        says("$K = 3$ has $\\tau \\approx #$", rate * 3 * MODEL_FREE.alpha, within=0.05)
        says("$K = 10$ has $\\tau \\approx #$", rate * 10 * MODEL_FREE.alpha)


@other_seed
@pytest.mark.parametrize("undone", [{"weights": "occupancy"}, {"advantage": "exact"}])
def test_with_one_shortcut_it_does_not_lose(undone, seed):
    assert stale(seed, K=20, **undone).eta[:, -1].mean() > stale(seed, K=1, **undone).eta[:, -1].mean()


def test_an_old_batch_reports_the_old_gradient_rescaled():
    path = np.array([[-1.5, 2.0], [1.2, -0.5]])
    old, new = (rt.exact(TWIN, theta) for theta in path)
    spread_old, spread_new = (truth.pi[[0, 3]].prod(1) for truth in (old, new))
    expected = (new.gradient + old.gradient * spread_new / spread_old) / 2
    steps = Experiment(TWIN, replace(MODEL_FREE, K=2), 2, 2000, 0, path).watch("test")
    estimates = np.hstack([step.estimate.gradient for _, step in steps if step.n == 1])
    error = estimates.std(1) / np.sqrt(2000)
    assert (np.abs(estimates.mean(1) - expected) < 4 * error).all()
    assert (np.abs(estimates.mean(1) - new.gradient) > 10 * error).all()


@other_seed
def test_a_tuned_model_free_agent_gains_little_and_loses_at_a_long_window(seed):
    agent, budget = {"B": 64, "weights": "policy", "advantage": "rollout"}, 57_600
    says("With $B = #$ and # iterations", agent["B"], budget / iteration_cost(agent["B"], 0.9, False, True))
    plain, *short, long = (
        tuned(TWIN, seed, (0.03, 0.05, 0.07), budget, 64, K=K, **agent) for K in (1, 5, 10, 30)
    )
    says("reaches a little over #", plain)
    assert plain > 0.6
    assert short == pytest.approx([plain, plain], abs=0.03)
    assert long < plain


@other_seed
def test_tilted_twin_breaks_the_middle_two_rules(seed):
    plain, short = (tuned(TILTED, seed, fisher="independent", K=K) for K in (1, 5))
    assert short < plain + 0.006
    plain, long = rt.sweep(TILTED, {"K": [1, 30]}, settings=MODEL_FREE, steps=40, seed=seed)
    assert long["eta"] > plain["eta"] + 2 * np.hypot(long["eta_se"], plain["eta_se"])


@pytest.mark.parametrize(
    "view",
    [ReuseMapView(budget=400, replications=8), ScatterView().but(alpha=0.015), OvershootView().but(K=2, B=8)],
)
def test_each_view_starts_rough_and_exports_its_numbers(view):
    assert not render(view, hurried=True).complete
    assert render(view).complete
    assert len(list(csv.DictReader(io.StringIO(view.csv())))) == len(view.table()) > 5


def test_the_learners_answers_reach_the_pictures():
    numbers = ReuseMapView(yours=Yours(tuned_returns)).numbers()
    assert numbers.yours.tolist() == [score.eta for score in numbers.contest.reuse.values()]
    assert ScatterView(yours=Yours(scatter)).numbers().yours == pytest.approx(14.8, abs=0.05)


def test_settings_that_a_picture_cannot_show_are_refused():
    with pytest.raises(ValueError, match="trust_region"):
        ReuseMapView().but(trust_region=0.01)
    with pytest.raises(ValueError, match="constant step"):
        ScatterView().but(decay=0.5)


def test_answers_written_another_way_pass():
    def iteration_cost(B, gamma, own_fisher, rollouts):
        return B * (1 + own_fisher + 2 * rollouts) / (1 - gamma)

    def tuned_returns(tuning, report):
        return [max(zip(*rows, strict=True))[1] for rows in zip(tuning, report, strict=True)]

    def scatter(H, F, Sigma, damping, B):
        return Sigma / (2 * B * abs(H) * (F + damping))

    assert [check(answer).outcome for answer in (iteration_cost, tuned_returns, scatter)] == ["right"] * 3
