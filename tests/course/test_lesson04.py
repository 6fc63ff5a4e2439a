"""The claims of lesson 4, and its pictures' numbers by other routes."""

import itertools

import numpy as np
import pytest
from prose import Prose

import rnpg_teach as rt
from rnpg_teach.algorithm.experiment import Experiment
from rnpg_teach.analysis.bias_law import pair_terms
from rnpg_teach.analysis.update_split import split
from rnpg_teach.course import Yours
from rnpg_teach.course.lesson04 import exercises as lesson04
from rnpg_teach.course.lesson04.exercises import check
from rnpg_teach.course.lesson04.pictures.bias_slope import ALPHAS, SlopeView
from rnpg_teach.course.lesson04.pictures.steered_path import SteeringView
from rnpg_teach.course.lesson04.pictures.two_steps import TwoStepsView
from rnpg_teach.course.lesson04.pictures.update_split import STEPS, SplitView
from rnpg_teach.views import BiasView

TWIN = rt.gallery.twin()
says = Prose("04")
each_seed = pytest.mark.parametrize("seed", [0, 1])  # the pictures use the first


@each_seed
def test_the_bias_follows_the_step_and_grows_with_K(seed):
    assert "BiasView.opening(K=5, alpha=0.01," in says.code
    view = BiasView.opening(K=5, alpha=0.01).but(seed=seed)
    slower = view.but(alpha=0.001)
    says("batches of $B = #$ draws", view.settings.B)
    says(r"\alpha / (1 + n)^{#}$", view.settings.decay)
    says(r"cut $\alpha$ from # to #,", view.settings.alpha, slower.settings.alpha)
    long, short = view.numbers(), slower.numbers()
    size = long.now.norms["gradient"].value
    fall = size / short.now.norms["gradient"].value
    says("by a factor of nearly #,", fall.mean(), within=1)
    assert np.all((fall > 7) & (fall < 10))
    assert np.all(np.diff(size[1:]) < 0)
    by_K = [each.norms["gradient"].value[-1] for each in long.others]
    assert by_K[0] == 0
    assert np.all(np.diff(by_K) > 0)


def test_a_given_range_holds_the_axis_still_and_fits_both_ends_of_the_slider():
    views = [BiasView.opening(K=5, alpha=alpha, y_range=(1e-7, 1e-2)) for alpha in (0.001, 0.03)]
    short, long = (view.numbers() for view in views)
    assert views[0].panels(short) == views[1].panels(long)
    assert short.lengths != views[0].but(y_range=None).numbers().lengths
    assert short.now.norms["fisher"].value[-1] > 1e-7
    assert long.now.norms["gradient"].value.max() < views[1].panels(long)[0].y.high == 1e-2


@pytest.mark.parametrize("y_range", [1, (1,), [1, 2], (0, 1), (2, 1), (1, np.nan)])
def test_a_bad_range_is_refused(y_range):
    with pytest.raises(ValueError, match="y_range"):
        BiasView(y_range=y_range)


def test_an_estimated_fisher_and_shrinking_steps_each_steepen_the_rise_with_K():
    def rise(**settings):
        narrow, wide = (
            rt.bias(TWIN, rt.Settings(K=K, B=4, **settings), steps=128, replications=2048).bins
            for K in (2, 50)
        )
        return wide.gradient_norm.value[-1] / narrow.gradient_norm.value[-1]

    first_picture = rise(alpha=0.01, decay=0.6)
    assert first_picture > 1.5 * rise(alpha=0.01, decay=0.6, fisher="exact")
    assert first_picture > 1.2 * rise(alpha=0.0007)  # the same step at iteration 83


@pytest.mark.parametrize("K", [2, 5, 10])
def test_freezing_the_path_removes_the_bias(K):
    view = SteeringView(K=K)
    adaptive, frozen = view.numbers().bins, view.but(path="frozen").numbers().bins
    assert adaptive.gradient_norm.clear.all()
    assert not frozen.gradient_norm.clear.any()
    assert np.abs(adaptive.gradient).max() < view.panels(view.numbers())[1].y.high


def test_freezing_another_path_removes_the_bias_on_another_seed():
    settings = SteeringView().settings
    recording = rt.run(TWIN, settings, steps=32, replications=1, seed=2).theta[0]
    adaptive, frozen = (
        rt.bias(TWIN, settings, steps=32, replications=4096, seed=3, path=path).bins
        for path in (None, recording)
    )
    assert adaptive.gradient_norm.clear.all()
    assert not frozen.gradient_norm.clear.any()


def test_pair_terms_add_up_to_the_gradient():
    for problem in TWIN, rt.gallery.grid():
        d, G = pair_terms(problem, problem.theta0)
        np.testing.assert_allclose(d @ G, rt.exact(problem).gradient, atol=1e-12)


def test_two_steps_by_enumeration_agree_with_the_exercise_and_with_simulation():
    view = TwoStepsView(alpha=0.002, yours=Yours(lesson04.two_step_bias))
    numbers = view.numbers()
    np.testing.assert_allclose(numbers.yours, numbers.now.bias)
    assert "passes its check" in view.caption()
    mean, error = numbers.simulated.transpose(1, 0, 2)
    assert np.all(np.abs(mean - numbers.curve[4::4]) < 3 * error)


def test_two_rare_draws_bend_one_curve():
    numbers = TwoStepsView(alpha=0.002).numbers()
    assert numbers.curve[2] == pytest.approx(2 * numbers.curve[1], rel=0.03)
    straightness = numbers.curve[20] / (20 * numbers.curve[1])
    assert straightness[0] > 0.9
    assert straightness[1] < 0.6
    far = np.abs(numbers.now.step[:, 1]) > 0.3
    assert np.flatnonzero(far).tolist() == [8, 10]  # B2← and B3←
    assert numbers.now.chance[far].max() < 0.01


@each_seed
def test_the_control_variate_cuts_the_error_400_times(seed):
    assert "rt.Settings(K=5, B=4, alpha=0.001)" in says.code
    assert "steps=9, replications=4096" in says.code
    settings = rt.Settings(K=5, B=4, alpha=0.001)
    plain, quiet = (
        rt.bias(TWIN, settings, steps=9, replications=4096, control_variate=subtract, seed=seed)
        for subtract in (False, True)
    )
    cut = plain.gradient_se[-1, 0] / quiet.gradient_se[-1, 0]
    says("first entry at $n = #$", len(plain.gradient) - 1)
    says("cuts that error about # times", cut, within=40)
    says("take over # times as many runs", cut**2 // 1e5 * 1e5)
    assert 10 * quiet.gradient_se[-1, 0] < quiet.gradient[-1, 0] < plain.gradient_se[-1, 0] / 10


def test_the_exercises_control_variate_is_the_librarys():
    settings, runs = rt.Settings(K=3, B=4), 5
    steps = [step for _, step in Experiment(TWIN, settings, 6, runs, 0).watch("")]
    variates = []
    for r in range(runs):
        d, G = map(np.array, zip(*(pair_terms(TWIN, s.truth.theta[:, r]) for s in steps), strict=True))
        variates.append(
            lesson04.control_variate(np.array([4 * s.batch.share[..., r].ravel() for s in steps]), d, G, 3)
        )
    plain, quiet = (
        rt.bias(TWIN, settings, steps=6, replications=runs, control_variate=subtract).gradient[-1]
        for subtract in (False, True)
    )
    np.testing.assert_allclose(plain - quiet, np.mean(variates, 0))


def test_the_nudges_cancel_in_the_target_but_not_in_the_report():
    K, B, alpha = 5, 4, 1e-7
    d, G = pair_terms(TWIN, TWIN.theta0)
    M = np.linalg.inv(rt.exact(TWIN).fisher + rt.Settings().damping * np.eye(2))
    nudges = (K - 1) / 2 * alpha / (K * B) * (G - d @ G) @ M
    pieces = np.array([d[:, None] * G for d, G in (pair_terms(TWIN, TWIN.theta0 + each) for each in nudges)])
    report, target = np.einsum("xxi->i", pieces), np.einsum("x,xyi->i", d, pieces)
    assert (target - d @ G) / alpha == pytest.approx([0, 0], abs=1e-4)
    assert (report - d @ G) / alpha == pytest.approx(SlopeView().numbers().law[K - 1], rel=1e-3)


def test_the_first_steps_slope_is_twice_the_laws():
    alpha, B = 1e-7, 4  # the slope picture's batch
    M = np.linalg.inv(rt.exact(TWIN).fisher + rt.Settings().damping * np.eye(2))
    bias = lesson04.two_step_bias(lambda theta: pair_terms(TWIN, theta), TWIN.theta0, M, alpha)
    law = SlopeView().numbers().law[1] * B  # at K = 2 and B = 1
    assert bias / alpha == pytest.approx(2 * law, rel=1e-3)


def test_the_law_holds_for_short_steps_and_fails_for_long_ones():
    view = SlopeView(K=5, yours=Yours(lesson04.bias_slope))
    numbers = view.numbers()
    assert numbers.law[4] == pytest.approx([0.223, -0.278], abs=5e-4)
    assert "passes its check" in view.caption()
    mean, error = numbers.by_window.transpose(1, 0, 2)
    assert np.all(np.abs(mean - numbers.law) <= 3 * error)
    assert ALPHAS[-1] == 0.03
    assert np.all(np.abs(numbers.by_alpha[-1, 0]) < np.abs(numbers.law[4]) / 3)


@each_seed
def test_a_constant_step_keeps_the_bias_and_it_adds_up(seed):
    assert SplitView().settings.decay == 0
    numbers = SplitView(seed=seed).numbers()
    each, summed = ({name: norm.value for name, norm in parts.items()} for parts in vars(numbers).values())
    says("noise is about # times its bias", each["noise"][-1] / each["bias"][-1], within=8)
    says("Summed over # steps", STEPS)
    says("only about # times the summed bias", summed["noise"][-1] / summed["bias"][-1], within=0.3)
    assert each["bias"][-1] == pytest.approx(each["bias"][-2], rel=0.1)
    assert each["bias"][-1] < each["bias"][1] / 5


def test_the_split_refuses_a_window_without_bias():
    with pytest.raises(ValueError, match="K"):
        SplitView(K=1)


@each_seed
def test_with_decay_only_the_natural_gradient_keeps_adding_up(seed):
    view = SplitView(decay=0.6, seed=seed)
    assert view.decay in view.control("decay").values
    says("raise the decay to #.", view.decay)
    says("With a decay of # it does fade", view.decay)
    numbers = view.numbers()
    growth = {name: norm.value[-1] / norm.value[-2] for name, norm in numbers.summed.items()}
    assert growth["natural gradient"] > 1.25
    assert max(growth["noise"], growth["bias"]) < 1.06
    fall = {name: norm.value[-1] / norm.value[-2] for name, norm in numbers.each.items()}
    assert fall["bias"] == pytest.approx(fall["noise"] ** 2, rel=0.2)


def test_the_splits_bias_obeys_the_first_order_law():
    settings = rt.Settings(K=5, B=8, alpha=1e-6, fisher="exact")
    parts, M = split(TWIN, settings, 512, 256, 0), np.linalg.inv(rt.exact(TWIN).fisher + 0.01 * np.eye(2))
    assert parts.each["natural gradient"].value[0] == pytest.approx(
        1e-6 * np.linalg.norm(M @ rt.exact(TWIN).gradient), rel=1e-3
    )
    # M follows θ, so the draw's own term is M h_x, and the law applies to that product.
    d, G = pair_terms(TWIN, TWIN.theta0)

    def term(theta, x):
        d, G = pair_terms(TWIN, theta)
        return np.linalg.solve(rt.exact(TWIN, theta).fisher + 0.01 * np.eye(2), d[x] * G[x])

    pushes = 1e-6 * (4 / 2) / (5 * 8) * (G - d @ G) @ M
    law = sum(term(TWIN.theta0 + push, x) - term(TWIN.theta0, x) for x, push in enumerate(pushes))
    bias = parts.each["bias"]
    assert bias.clear[-1]
    assert bias.value[-1] == pytest.approx(1e-6 * np.linalg.norm(law), abs=3 * bias.error[-1])


@pytest.mark.parametrize("view", [SteeringView(), TwoStepsView(), SlopeView(), SplitView()])
def test_each_picture_exports(view):
    assert len(view.csv().splitlines()) == len(view.table()) + 1 > 10


def test_answers_written_another_way_pass():
    def two_step_bias(terms, theta0, M, alpha):
        d0, G0 = terms(theta0)
        h = np.array([d[:, None] * G for d, G in map(terms, theta0 + alpha * G0 @ M.T)])
        return (np.einsum("xxi->i", h) - np.einsum("x,xyi->i", d0, h)) / 2

    def control_variate(counts, d, G, K):
        surplus = counts / counts[0].sum() - d
        return np.einsum("mx,mxi->i", surplus[-K:], G[-K:]) / min(K, len(d))

    def bias_slope(Dh, d, G, M, K, B):
        return sum(j / (K * B) * Dh[x] @ M @ (G[x] - d @ G) for j in range(K) for x in range(len(d))) / K

    assert [check(f).outcome for f in (two_step_bias, control_variate, bias_slope)] == ["right"] * 3


def test_on_paper_only_the_roll_that_chose_the_face_is_biased():
    for N in 1, 2, 3, 4:
        rolls = np.array(list(itertools.product(range(6), repeat=N + 1)))
        separate, counted = rolls[:, :1], rolls[:, 1:]
        bias = np.mean(counted == counted[:, :1]) - 1 / 6
        assert bias == pytest.approx(5 / (6 * N))
        assert np.mean(counted == separate) == pytest.approx(1 / 6)
    says("With $N = 10$ the bias is #.", bias * N / 10)
