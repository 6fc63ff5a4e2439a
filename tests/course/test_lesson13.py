"""The claims of lesson 13."""

from dataclasses import replace

import numpy as np
import pytest
from prose import Prose
from scipy import stats

import rnpg_teach as rt
from rnpg_teach.course import Yours
from rnpg_teach.course.lesson13 import exercises as lesson13
from rnpg_teach.course.lesson13.pictures import BellView, FisherNoiseView, LimitEllipseView, RateView
from rnpg_teach.course.lesson13.pictures.fisher_noise import measure
from rnpg_teach.course.lesson13.pictures.limit_ellipse import ridge
from rnpg_teach.course.lesson13.pictures.rate import SHOWN

CORRIDOR = rt.gallery.corridor()
says = Prose("13")
each_seed = pytest.mark.parametrize("seed", [0, 1])


def lean(u):
    """Skewness by quantiles. With long steps, the third moment hangs on a few runs far out of sight."""
    low, middle, high = np.quantile(u, [0.05, 0.5, 0.95])
    return (low + high - 2 * middle) / (high - low)


def pull(settings):
    return -rt.scatter(CORRIDOR, settings).jacobian.item()


@each_seed
def test_a_lopsided_histogram_becomes_a_bell(seed):
    view = BellView(seed=seed)
    alpha, shortest = view.settings.alpha, view.control("alpha").values[0]
    long, short = view.numbers(), view.but(alpha=shortest).numbers()
    says("We start # runs", len(long.u))
    says("A batch has only # draws", view.settings.B)
    says("At $\\alpha = #$ the histogram of $u$ is lopsided", alpha)
    assert lean(long.u) > 0.1
    assert long.worst_gap > 1

    says("At $\\alpha = #$ the histogram fits", shortest)
    says("lesson 7's #.", short.deviation**2)
    assert abs(lean(short.u)) < 0.07
    assert abs(stats.skew(short.u)) < 0.25
    assert short.worst_gap < 0.3
    assert np.mean(short.u**2) == pytest.approx(short.deviation**2, rel=0.07)
    assert 1 / (pull(view.settings) * alpha) == pytest.approx(12, abs=1)
    says("about # at the shortest", 1 / (pull(view.settings) * shortest), within=25)


@each_seed
def test_decaying_steps(seed):
    view = RateView(seed=seed)
    assert (view.settings.decay, CORRIDOR.theta0.item()) == (0.5, 0)
    says("with # draws a batch", view.settings.B)
    half, whole = view.numbers(), view.but(decay=1.0).numbers()
    says("from about # to about #.", half.error[-1], whole.error[-1])
    settled = SHOWN >= 250
    assert half.error[settled] == pytest.approx(half.predicted[settled], rel=0.12)

    def exponent(numbers):
        late = SHOWN >= 150
        return -np.polyfit(np.log(SHOWN[late]), np.log(numbers.error[late]), 1)[0]

    rate = pull(view.settings)
    says("Here $\\lambda\\alpha = #$", rate * view.settings.alpha)
    assert exponent(whole) == pytest.approx(rate * view.settings.alpha, abs=0.02)

    largest = view.control("alpha").values[-1]
    tuned = view.but(decay=1.0, alpha=largest).numbers()
    for value in largest, 1 / rate:
        says("$1 / \\lambda = #$", value)
    for value in tuned.error[-1], tuned.best_tuned[-1]:
        says("The error ends near #,", value)
    assert exponent(tuned) == pytest.approx(0.5, abs=0.06)


def test_the_ridge_and_its_two_ellipses():
    plain, natural = (LimitEllipseView().but(fisher=fisher).numbers() for fisher in ("none", "exact"))
    H = plain.limit.jacobian
    says("curves # times more sharply", np.linalg.cond(H))
    assert pytest.approx(H.T, rel=1e-4) == H
    multiple = plain.limit.noise / -H
    assert multiple == pytest.approx(multiple[0, 0], rel=1e-4)
    assert plain.limit.covariance == pytest.approx(multiple[0, 0] / 2 * np.eye(2), abs=1e-4)
    assert plain.elongation == pytest.approx(1, abs=1e-4)

    says("Its cloud is # times as long", natural.elongation)
    assert np.linalg.cond(natural.limit.jacobian) < 1.5
    along_the_ridge, longest = (np.linalg.eigh(each)[1][:, -1] for each in (H, natural.limit.covariance))
    assert abs(along_the_ridge @ longest) > 0.99
    for numbers in plain, natural:
        limit = numbers.limit
        assert lesson13.solve_lyapunov(limit.jacobian, limit.noise) == pytest.approx(
            limit.covariance, abs=1e-8
        )


@pytest.mark.parametrize("fisher", ["none", "exact"])
@pytest.mark.parametrize(("K", "seed"), [(1, 0), (10, 1)])
def test_the_ellipse_holds_the_cloud_whatever_k_is(fisher, K, seed):
    view = LimitEllipseView(seed=seed).but(fisher=fisher, K=K)
    numbers = view.numbers()
    says("holds about #% of the runs", 100 * stats.chi2(2).cdf(4))
    says("holds about #% of the runs", 100 * numbers.inside.mean(), within=3)
    C = rt.scatter(ridge(), view.settings.vnpg).covariance
    assert numbers.limit.covariance == pytest.approx(C, abs=1e-6)
    whitened = np.linalg.solve(np.linalg.cholesky(C), numbers.u.T)
    assert np.cov(whitened) == pytest.approx(np.eye(2), abs=0.17)


def table_row(fisher):
    numbers = FisherNoiseView().but(fisher=fisher).numbers()
    places = [numbers.K.index(K) for K in (1, 10)]
    return *numbers.C[places], *numbers.relative[places]


def test_what_the_window_removes():
    settings = FisherNoiseView().settings
    says("with $B = #$ and $\\varepsilon = #$", settings.B, settings.damping)
    first = BellView().settings
    assert first.B != settings.B
    assert first.damping != settings.damping
    says("from # at $K = 1$ to # at $K = 10$", *table_row("fresh")[:2])
    says("| its own batches, never reused | # | # | # | # |", *table_row("fresh"))
    says("| its own batches, reused | # | # | # | # |", *table_row("independent"))
    says("| shared batches | # | # | # | # |", *table_row("shared"))
    says("| exact | # | # | # | # |", *table_row("exact"))
    says("| none | # | # | # | # |", *table_row("none"))
    shared = (pull(replace(settings, fisher="shared", K=K)) for K in (1, 10))
    says("is # at $K = 1$, and # at $K = 10$", *shared)
    assert pull(replace(settings, K=10)) == pytest.approx(pull(settings))
    for fisher in "fresh", "independent", "shared":
        distance = np.abs(FisherNoiseView().but(fisher=fisher).numbers().relative - 1)
        assert (np.diff(distance) < 0).all()
        assert distance[-1] < 0.015
        assert replace(settings, fisher=fisher).draws_per_step == settings.B * (
            1 if fisher == "shared" else 2
        )


@pytest.mark.parametrize("fisher", FisherNoiseView().control("fisher").values)
@pytest.mark.parametrize("K", [1, 10])
def test_simulation_agrees_with_every_limit(fisher, K):
    view = FisherNoiseView().but(fisher=fisher, K=K)
    C = rt.scatter(CORRIDOR, view.settings).covariance.item()
    for value, error in view.numbers().simulated, measure(view.settings, 1000, 1):
        assert abs(value - C) < 3.5 * error < 0.09 * C


def test_the_formula_for_a_fresh_fisher_matrix_is_the_librarys():
    numbers = FisherNoiseView(yours=Yours(lesson13.fresh_fisher_noise)).numbers()
    assert numbers.yours == pytest.approx(numbers.C)


@each_seed
def test_long_steps_give_heavy_tails_and_a_gain_from_the_window(seed):
    view = BellView(seed=seed)
    view = view.but(alpha=view.control("alpha").values[-1])
    says("set $\\alpha = #$ and $K = #$", view.settings.alpha, view.settings.K)
    says("More than #% of the runs", min(100 * view.numbers().far_out, 5))
    says("a normal distribution puts #%", 200 * stats.norm.sf(3))
    K = view.control("K").values[-1]
    says("Now raise $K$ to #.", K)
    reused = view.but(K=K).numbers()
    assert np.mean(reused.u**2) < 0.7 * reused.deviation**2
    assert 1 / (pull(view.settings) * view.settings.alpha) < K


def test_a_run_that_strays_can_get_a_far_larger_kick():
    def largest_kick(theta):
        truth = rt.exact(CORRIDOR, theta)
        psi = rt.formulas.score(CORRIDOR.features, truth.pi)[..., 0]
        return np.abs(truth.advantage * psi).max() / (truth.fisher.item() + BellView().settings.damping)

    summit = rt.best_in_box(CORRIDOR).theta
    assert min(largest_kick(summit - 2), largest_kick(summit + 2)) > 3 * largest_kick(summit)


@each_seed
def test_at_a_wall_the_error_is_of_order_alpha(seed):
    walled = rt.Problem(CORRIDOR.mdp, CORRIDOR.features, bounds=(-6, 0))
    assert "bounds=(-6, 0)" in says.code
    assert "for alpha in 0.001, 0.0001:" in says.code
    errors = []
    for alpha in 0.001, 0.0001:
        settings = rt.Settings(K=1, B=4, alpha=alpha, fisher="exact")
        late = rt.run(walled, settings, steps=600, replications=256, seed=seed).theta[:, 300:]
        errors.append(np.sqrt(np.mean(late**2)))
        assert np.mean(late == 0) > 0.2
    assert errors[0] / errors[1] == pytest.approx(10, rel=0.2)
    with pytest.raises(ValueError, match="wall"):
        rt.scatter(walled, settings)


def test_a_tabular_policy_runs_to_the_walls():
    tabular = rt.Problem(CORRIDOR.mdp)
    assert np.abs(rt.ode(tabular, [0, 5000])[-1, :6]) == pytest.approx(6)
    with pytest.raises(ValueError, match="tabular"):
        rt.scatter(tabular, rt.Settings())


def test_the_question_on_paper():
    view = RateView()
    limit = rt.scatter(CORRIDOR, view.settings)
    rate, Q = -limit.jacobian.item(), limit.noise.item()
    alpha, V = np.array([0.8, 0.9, 1, 1.1, 2]) / rate, 0
    for n in range(5, 50_000):
        V = (1 - 2 * rate * alpha / n) * V + alpha**2 * Q / n**2
    c = alpha**2 * Q / (2 * rate * alpha - 1)
    assert n * V == pytest.approx(c, rel=0.01)
    assert c.argmin() == 2
    assert c.min() == pytest.approx(2 * limit.covariance.item() / rate)

    Sigma = rt.variance(CORRIDOR, rt.Settings(B=1), [limit.theta]).long_run.item()
    H = (rt.exact(CORRIDOR, limit.theta + 1e-6).gradient / 1e-6).item()
    numbers = view.numbers()
    assert numbers.best_tuned**2 == pytest.approx(Sigma / (H**2 * numbers.draws), rel=1e-3)
