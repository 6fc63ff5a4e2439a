"""The claims of lesson 12."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from pictures import cut_off, laid_out, unmarked
from prose import Prose

import rnpg_teach as rt
from rnpg_teach.analysis.bias_law import pair_terms
from rnpg_teach.analysis.frozen_error import frozen_error
from rnpg_teach.course import Yours
from rnpg_teach.course.lesson12.exercises import error_parts, mixture_weights, normalised_weights
from rnpg_teach.course.lesson12.pictures import OnePairView, RaceView, TradeOffView
from rnpg_teach.course.lesson12.pictures.race import ALPHAS, STEPS, VNPG, compete
from rnpg_teach.course.lesson12.pictures.rules import CAP, RATIO, RULES, StraightPath
from rnpg_teach.course.lesson12.pictures.trade_off import least

says = Prose("12")
TWIN, KAKADE = rt.gallery.twin(), rt.gallery.kakade()
each_seed = pytest.mark.parametrize("seed", [0, 2])
TWIN_SEEDS = 0, 2, 6


def errors(**changes):
    view = TradeOffView(**changes)
    return view.numbers().errors[view.B]


@cache
def race(problem=TWIN, **changes):
    return RaceView(problem=problem, **changes).numbers()


def beats(one, other):
    return other.left - one.left > 2 * np.hypot(one.error, other.error)


def test_the_settings_are_the_pictures():
    path, contest = TradeOffView(), RaceView()
    says("Our path has $K = #$ policies", path.K)
    says("the summit at $(#, #)$", *path.window[-1])
    says("the summit at $(#, #)$", *rt.best_in_box(TWIN).theta)
    says("With batches of $B = #$", path.B)
    says("$\\min(d_n / d_m,\\, #)$", CAP)
    says("takes # steps on `twin`, with $K = #$ and $B = #$", STEPS, contest.K, contest.B)


def test_the_table_of_errors():
    found = errors()
    row = {name: (each.squared_bias**0.5, each.variance, each.total) for name, each in found.items()}
    says("variance | mean squared error | |---|---|---|---| | occupancy ratio | # | # | # |", *row[RATIO])
    says("| no weights | # | # | # | | policy", *row["no weights"])
    says("| policy ratio | # | # | # |", *row["policy ratio"])
    says("| cap | # | # | # |", *row["cap"])
    says("| mixture | # | # | # |", *row["mixture"])
    assert least(found) == "cap"
    assert found["cap"].variance < 2 / 3 * found[RATIO].variance
    variances = [found[name].variance for name in (RATIO, "mixture", "no weights")]
    assert variances == pytest.approx([0.011703, 0.008844, 0.009702], abs=5e-7)


@each_seed
def test_where_each_rule_wins(seed):
    by_size = TradeOffView(seed=seed).numbers().errors
    assert by_size[8]["normalised"].total == pytest.approx(by_size[8][RATIO].total, rel=0.06)
    led = [B for B, found in by_size.items() if least(found) == "mixture"]
    says("It leads from $B = #$ on", led[0])
    assert led == [B for B in by_size if led[0] <= B]
    assert by_size[256]["cap"].squared_bias == pytest.approx(by_size[1]["cap"].squared_bias)

    short = errors(travel=(travel := 0.5), seed=seed)
    share = 100 * short["no weights"].total / short[RATIO].total
    says("At a travel of # and $B = #$, plain replay has #%", travel, TradeOffView().B, share)
    assert least(short) == "no weights"

    few = errors(K=2, B=1, seed=seed)
    ranking = sorted(few, key=lambda name: few[name].total)
    assert ranking[-1] == RATIO
    assert ranking[0] not in ("policy ratio", "normalised")


def test_the_first_exercise_gives_the_pictures_bars():
    numbers = TradeOffView(travel=0.75, yours=Yours(error_parts)).numbers()
    for (name, each), parts in zip(numbers.errors[8].items(), numbers.yours, strict=True):
        expected = [np.nan] * 2 if name == "normalised" else [each.squared_bias, each.variance]
        np.testing.assert_allclose(parts, expected, atol=1e-14)


@pytest.mark.parametrize("rule", ["normalised", "mixture"])
def test_the_exercises_weights_are_the_librarys(rule):
    steps = rt.trace(TWIN, replace(RULES[rule], K=5, alpha=0.2), steps=5)
    counts, d = np.array([(step.counts.ravel(), step.exact.occupancy.ravel()) for step in steps]).swapaxes(
        0, 1
    )
    omega = normalised_weights(counts, d) if rule == "normalised" else mixture_weights(d, counts.sum(1))
    np.testing.assert_allclose((omega * counts).sum(0) / counts.sum(), steps[-1].estimate.occupancy.ravel())


@each_seed
def test_the_bias_of_normalised_weights_fades(seed):
    path = StraightPath(K=2, travel=0.5).window[::-1]
    few, many = (
        rt.bias(
            TWIN,
            rt.Settings(K=2, B=B, weights="normalised"),
            steps=2,
            replications=2**15,
            seed=seed,
            path=path,
        ).gradient_norm
        for B in (1, 32)
    )
    assert few.clear[-1]
    assert many.upper_bound[-1] < few.value[-1] / 4


@pytest.mark.parametrize("K", [2, 5, 20])
@pytest.mark.parametrize("travel", [0.1, 1.0, 1.5])
def test_the_mixture_is_unbiased_bounded_and_no_noisier(K, travel):
    path = StraightPath(K, travel)
    mixture, ratio = (frozen_error(TWIN, RULES[name], path.window) for name in ("mixture", RATIO))
    assert mixture.squared_bias == ratio.squared_bias == 0
    assert mixture.variance < ratio.variance

    d, G = path.occupancies, pair_terms(TWIN, path.window[-1])[1]
    omega, gradient = mixture_weights(d, np.ones(K)), d[-1] @ G
    squares, means = ((d[-1, :, None] * G) ** 2).sum(1), d * omega @ G
    assert omega.max() <= K
    assert not np.allclose(means[-1], gradient)
    draws = K * RULES[RATIO].B
    assert draws * ratio.variance == pytest.approx(squares @ (1 / d).mean(0) - gradient @ gradient)
    assert draws * mixture.variance == pytest.approx(squares @ (1 / d.mean(0)) - (means**2).sum() / K)

    sizes = np.arange(1, K + 1)
    np.testing.assert_allclose(sizes @ d * mixture_weights(d, sizes) / sizes.sum(), d[-1])


def test_one_pair():
    numbers = OnePairView().numbers()
    says("ratio is #, while the mixture weight is #.", numbers.ratio[0], numbers.mixture)
    assert "B3←" in OnePairView().caption()


def test_the_shares_left_on_twin_span_the_seeds():
    def span(name):
        left = [100 * race(seed=seed)[name].left for seed in TWIN_SEEDS]
        return np.floor(min(left)), np.ceil(max(left))

    says("it leaves between #% and #% of the climb", *span("mixture"))
    says("the occupancy ratio leaves between #% and #%", *span(RATIO))
    says("The policy ratio leaves between #% and #%", *span("policy ratio"))


@pytest.mark.parametrize("seed", TWIN_SEEDS)
def test_the_race_on_twin(seed):
    found = race(seed=seed)
    left = {name: 100 * each.left for name, each in found.items()}
    says("and no weights #% or a little more", left["no weights"], within=0.6)
    says("VNPG also leaves about #%", left[VNPG])
    assert beats(found[RATIO], found["mixture"])
    assert not any(beats(each, found[RATIO]) for each in found.values())
    assert not any(beats(found[RATIO], found[name]) for name in ("cap", "normalised"))
    assert max(left, key=left.get) == "no weights"
    good_steps = {name: (each.tuning < 0.1).sum() for name, each in found.items()}
    assert 2 * good_steps[VNPG] <= good_steps[RATIO]


def test_the_batch_size_decides_whether_reuse_wins():
    small, large = race(B=2, seed=4), race(B=32, seed=4)
    assert all(beats(small[VNPG], small[name]) for name in RULES)
    assert beats(large[RATIO], large[VNPG])


@each_seed
def test_steering_biases_the_mixture_more(seed):
    alpha, entrants = 0.1, RaceView().entrants
    mixture, ratio = (
        rt.bias(TWIN, replace(entrants[name], alpha=alpha), steps=16, replications=8192, seed=seed).bins
        for name in ("mixture", RATIO)
    )
    factor = mixture.gradient_norm.value[-1] / ratio.gradient_norm.value[-1]
    says("At $\\alpha = #$, over iterations # to #,", alpha, ratio.start[-1], ratio.stop[-1] - 1)
    says("bias is about # times the ratio's", factor)


@each_seed
def test_the_race_on_kakade(seed):
    found = race(KAKADE, seed=seed)
    left = [100 * found[name].left for name in ("no weights", "mixture", RATIO)]
    says("about #% of the climb, against #% for the mixture and #% for", *left, within=0.2)
    says("VNPG, which leaves about #%", 100 * found[VNPG].left, within=0.3)
    assert all(beats(found["no weights"], each) for name, each in found.items() if name != "no weights")
    assert all(beats(found[name], found[VNPG]) for name in RULES)


@each_seed
def test_runs_on_kakade_get_stuck_staying_poor(seed):
    shares, best = [], rt.best_in_box(KAKADE).eta
    for name in RATIO, "no weights":
        settings = replace(RaceView(problem=KAKADE).entrants[name], alpha=race(KAKADE, seed=seed)[name].alpha)
        runs = rt.run(KAKADE, settings, steps=STEPS, replications=8192, seed=seed)
        stuck, left = runs.theta[:, -1, 0] > np.log(9), best - runs.eta[:, -1]  # the log-odds of staying poor
        assert left[stuck].sum() > 0.9 * left.sum()
        assert rt.exact(KAKADE, np.median(runs.theta[stuck, -1], 0)).fisher[0, 0] < settings.damping / 5
        shares.append(100 * stuck.mean())
    says("about #% of runs with the occupancy ratio, and about #% with no weights", *shares, within=0.3)


@each_seed
def test_damping_is_what_holds_kakade_back(seed):
    view, light = RaceView(problem=KAKADE), 1e-4
    damping = view.entrants[RATIO].damping
    says("cut from # to #,", damping, light)
    for name in RATIO, "no weights":
        alphas = tuple(view.pace * ALPHAS)
        left = (
            100 * compete(KAKADE, replace(view.entrants[name], damping=light), alphas, (512, 2048), seed).left
        )
        says("both rules leave less than #%", np.ceil(left))


def test_weights_of_zero_have_no_error_at_the_summit():
    window = np.linspace(TWIN.theta0, rt.best_in_box(TWIN).theta, 20)
    assert frozen_error(TWIN, rt.Settings(weights=lambda window: 0 * window.d), window).total < 1e-10


def test_on_paper():
    d, G = np.array([[0.9, 0.1], [0.5, 0.5]]), np.array([[0.0], [1.0]])
    ratio, mixture = d[-1] / d, mixture_weights(d, np.ones(2)) * np.ones((2, 1))

    def row(omega):
        squared_bias, variance = error_parts(d, omega, G, 1)
        return (d * omega)[:, 1].mean() - d[-1, 1], variance, squared_bias + variance

    says("with chances $(#, #)$", *d[0])
    says("has $p = #$, and the new draw has $p = #$", *d[:, 1])
    says("a chance of #.", d.mean(0)[1])
    says("| occupancy ratio | # | # | # | # | # |", *ratio[:, 1], *row(ratio))
    says("| mixture | 5/3 | 5/3 | # | # | # |", *row(mixture))
    says("| no weights | 1 | 1 | # | # | # |", *row(np.ones((2, 2))))
    np.testing.assert_allclose(mixture[:, 1], 5 / 3)
    np.testing.assert_allclose((d * mixture)[:, 1] / 2, [1 / 12, 5 / 12])


@pytest.mark.parametrize(
    "view", [TradeOffView(), TradeOffView(B=256), OnePairView(K=2, travel=1.5), RaceView()]
)
def test_nothing_leaves_a_picture_unmarked(view):
    figure = laid_out(view)
    assert unmarked(figure) == []
    assert cut_off(figure) == []
