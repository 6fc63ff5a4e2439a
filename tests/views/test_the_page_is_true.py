"""On any MDP and at any setting, a picture shows what its sentence quotes, and the sentence is so."""

import numpy as np
import pytest
from pictures import cut_off, ladder_mdp, laid_out, not_in_the_table, quoted, render, sparse_mdp, unmarked

import rnpg_teach as rt
from rnpg_teach.analysis.tuning import summit
from rnpg_teach.model.numerals import told_apart, with_error
from rnpg_teach.views import BiasView, EstimatesView, LearningView, OdeView, VarianceView
from rnpg_teach.views.effort import Effort
from rnpg_teach.views.overflow import LABEL

TABS = [EstimatesView, BiasView, VarianceView, OdeView, LearningView]
each_view = pytest.mark.parametrize("kind", TABS)
SKEWED = rt.gallery.skewed_corridor()


def generated(kind, seed):
    """A view of a random MDP, in random units, with a few controls moved anywhere."""
    rng = np.random.default_rng([seed, TABS.index(kind)])
    scale, gamma = 10 ** rng.uniform(-8, 8), rng.choice([0.3, 0.9, 0.99])
    units = {"scale": scale, "shift": scale * rng.choice([0, -3, 1e4]), "gamma": gamma}
    states, actions = rng.integers(1, 12), rng.integers(2, 5)
    mdp = sparse_mdp(states, actions, **units, seed=seed, unavailable=rng.random() < 0.4)
    if seed % 3 == 0:
        mdp = ladder_mdp(rng.integers(4, 30), **units)
    size = rng.integers(4)
    view = kind.opening(
        rt.Problem(mdp, rng.normal(size=(*mdp.R.shape, size)) if size else None), replications=16
    )
    for name in rng.choice(["K", "B", "alpha", "decay", "fisher", "weights", "clip", "trust_region"], 3):
        values = view.control(name).values
        view = view.but(**{str(name): values[rng.integers(len(values))]})
    return view


@each_view
@pytest.mark.parametrize("seed", range(12))
def test_every_quoted_number_is_in_the_table_and_every_point_in_sight_or_marked(kind, seed):
    view = generated(kind, seed)
    figure = laid_out(view)
    assert (not_in_the_table(view), unmarked(figure), cut_off(figure)) == ([], [], [])


def test_a_point_without_its_arrow_would_be_noticed():
    figure = laid_out(BiasView.opening(replications=64, y_range=(1e-7, 1e-4)))
    assert not unmarked(figure)
    for ax in figure.axes:
        for arrow in [line for line in ax.lines if line.get_gid() == LABEL]:
            arrow.remove()
    assert len(unmarked(figure)) > 10


@pytest.mark.parametrize(
    "view",
    [
        lambda: VarianceView.opening(rt.gallery.grid()),
        lambda: VarianceView.opening(rt.from_gymnasium("FrozenLake-v1", gamma=0.99)),
        lambda: VarianceView.opening(rt.gallery.kakade()),
        lambda: LearningView.opening(SKEWED, B=4, K=1),
        lambda: OdeView.opening(rt.gallery.corridor(), alpha=0.3),
        *(kind.opening for kind in TABS),
    ],
)
def test_these_need_no_arrow(view):
    assert not [line for ax in view().figure().axes for line in ax.lines if line.get_gid() == LABEL]


def test_lumpy_estimates_show_the_reduction_that_the_sentence_gives():
    numbers = VarianceView.opening(rt.gallery.grid()).numbers()
    exact = numbers.curves.totals["frozen_path"]
    assert [np.mean(cloud**2) for cloud in (numbers.vnpg_cloud, numbers.cloud)] == pytest.approx(
        exact[[0, 4]], rel=0.15
    )


def test_marks_that_miss_the_rare_estimates_are_disowned():
    assert "not the marks" in VarianceView.opening(rt.gallery.kakade(), alpha=0.3, K=30).caption()
    assert "not the marks" not in VarianceView.opening().caption()


def test_a_mean_field_that_stops_early_says_where():
    assert "until t = 0.63" in OdeView.opening(rt.gallery.corridor(), alpha=0.3).caption()
    assert "until" not in OdeView.opening().caption()


def test_final_returns_near_the_best_are_drawn_apart():
    view = LearningView.opening(sparse_mdp(1, 3, shift=100))
    numbers, ax = view.numbers(), view.figure().axes[0]
    finals = [[0, eta] for eta in (numbers.plain.eta[-1], numbers.now.eta[-1], numbers.best)]
    assert np.ptp(np.array(finals)[:, 1]) < 0.02 * (numbers.best - numbers.exact[0])
    assert np.diff(np.sort((ax.transData - ax.transAxes).transform(finals)[:, 1])).min() > 0.02


# Units


@each_view
@pytest.mark.parametrize(("scale", "shift"), [(1e-3, 0), (7e5, 0), (1, 100), (0.037, -5)])
@pytest.mark.parametrize(
    "make", [lambda **units: sparse_mdp(6, 3, **units), lambda **units: ladder_mdp(5, **units)]
)
def test_other_units_only_relabel_the_axes(kind, make, scale, shift):
    plain, other = (
        kind.opening(make(**units), replications=64) for units in ({}, {"scale": scale, "shift": shift})
    )
    assert other.settings.alpha * scale == pytest.approx(plain.settings.alpha, rel=1e-9)
    assert other.settings.B == plain.settings.B
    column, back = {
        BiasView: (
            "bias_norm",
            lambda row: row["bias_norm"] / (scale if row["estimate"] == "gradient" else 1),
        ),
        VarianceView: (
            "simulated",
            lambda row: row["simulated"] / scale ** (1 + (row["quantity"] != "distance")),
        ),
        EstimatesView: ("percent", lambda row: row["percent"]),
        OdeView: ("distance", lambda row: row["distance"]),
        LearningView: ("eta", lambda row: (row["eta"] - shift / (1 - 0.9)) / scale),
    }[kind]
    expected = [row[column] for row in plain.table() if column in row]
    assert [back(row) for row in other.table() if column in row] == pytest.approx(
        expected, rel=1e-3, abs=1e-4
    )


def test_a_shift_that_makes_a_terminal_state_pay_changes_no_setting():
    lake = rt.from_gymnasium("FrozenLake-v1", gamma=0.99)
    shifted = rt.MDP(lake.P, lake.R + 1, lake.gamma, lake.rho0)
    assert LearningView.opening(shifted).settings == LearningView.opening(lake).settings


@pytest.mark.parametrize("scale", [1e-6, 3, 1e6])
def test_the_slider_reaches_each_alpha_that_the_sentence_names(scale):
    view = LearningView.opening(sparse_mdp(4, 2, scale), replications=32)
    numbers, slider = view.numbers(), view.control("alpha")
    for curve in numbers.now, numbers.tuned, numbers.tuned_now:
        assert curve.settings.alpha in slider.values
    assert f"α = {slider.words(numbers.tuned.settings.alpha)}" in view.caption()


@each_view
@pytest.mark.parametrize(("states", "actions"), [(1000, 2), (1, 600)])
def test_a_view_never_refuses_its_own_opening(kind, states, actions):
    assert render(kind.opening(sparse_mdp(states, actions)), hurried=True).caption


def test_the_bias_on_taxi_stands_clear_of_its_noise():
    view = BiasView.opening(rt.from_gymnasium("Taxi-v4", gamma=0.99))
    assert view.compute(Effort(extras=False)).now.norms["gradient"].clear[-2:].all()


# Sentences


def test_values_that_differ_are_written_differently_and_in_their_order():
    rng = np.random.default_rng(0)
    for _ in range(500):
        span = 10 ** rng.uniform(-9, 9)
        best = span * rng.choice([0.3, -40, 1e4]) * rng.random()
        reached, top = best - span * 10 ** rng.uniform(-6, 0), best + span * 10 ** rng.uniform(-6, 0)
        texts = told_apart([(reached, span * 10 ** rng.uniform(-6, -1)), (best, 0), (top, 0)], span)
        read = [next(quoted(text))[0] for text in texts]
        assert read[0] < read[1] < read[2], texts
        assert read[1] == pytest.approx(best, rel=1e-5)


def test_there_are_digits_enough_for_homework():
    assert told_apart([(-3665.0012, 0), (6137.931464, 0)], 500) == ["−3665.00", "6137.93"]
    assert told_apart([(11.01672, 0.002), (11.01688, 0)], 5) == ["11.0167\u00a0±\u00a00.0020", "11.0169"]
    assert with_error(3.21e-9, 4e-11) == "(3.21\u00a0±\u00a00.04)×10⁻⁹"


@pytest.mark.parametrize("peak", [0, 3, 17, 31, 32])
def test_the_search_finds_a_peak_anywhere(peak):
    assert summit(lambda places: -abs(np.array(places) - peak), 33, 12, 0) == peak


@pytest.mark.parametrize("alpha", [1e-7, 1e-4, 0.03])
@pytest.mark.parametrize("K", [1, 10])
def test_a_best_alpha_is_never_worse_than_the_readers_own(alpha, K):
    view = LearningView.opening(SKEWED, B=4, K=K, alpha=alpha, replications=64)
    numbers = view.numbers()
    assert numbers.tuned.eta[-1] >= numbers.plain.eta[-1]
    assert numbers.tuned_now.eta[-1] >= numbers.now.eta[-1]
    assert view.caption().count("the smallest tried") == 1


@each_view
@pytest.mark.parametrize("shift", [0, 3])
def test_rounding_does_not_pass_for_a_result(kind, shift):
    view = kind.opening(sparse_mdp(5, 3, scale=0, shift=shift), replications=16)
    assert "nothing to learn" in view.caption()
    assert not cut_off(laid_out(view))


# Rare states


def test_no_variance_is_simulated_where_the_draws_are_too_few():
    view = VarianceView.opening(ladder_mdp(50))
    assert not [row for row in view.table() if "standard_error" in row]
    assert "too rare" in view.caption()


@pytest.mark.parametrize("states", [8, 14, 20])
def test_the_simulated_variances_that_are_shown_lie_within_their_errors(states):
    views = (VarianceView.opening(ladder_mdp(states), B=8, replications=256, seed=seed) for seed in range(6))
    rows = [row for view in views for row in view.table() if "standard_error" in row]
    assert len(rows) >= 12
    assert np.mean([abs(row["simulated"] - row["exact"]) > 2 * row["standard_error"] for row in rows]) < 0.15


@pytest.mark.parametrize("kind", [BiasView, OdeView, LearningView])
def test_no_error_or_bound_is_claimed_where_the_draws_are_too_few(kind):
    view = kind.opening(ladder_mdp(50), replications=16)
    assert "too rare" in view.caption()
    assert "±" not in view.caption()
    assert "at most" not in view.caption()
    claims = {"eta_se", "distance_se", "upper_bound"}
    assert not [row for row in view.table() if claims & row.keys() and (kind is not BiasView or row["K"] > 1)]
