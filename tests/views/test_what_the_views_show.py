"""At its opening settings each view shows its point, with the library's numbers."""

import numpy as np
import pytest
from pictures import render
from scipy.integrate import solve_ivp

import rnpg_teach as rt
from rnpg_teach.algorithm.experiment import Experiment
from rnpg_teach.analysis.bias import binned_bias
from rnpg_teach.analysis.ode import exact_npg
from rnpg_teach.analysis.race import final_returns
from rnpg_teach.analysis.tuning import COARSE_TUNING, tune
from rnpg_teach.model.numerals import number, with_error
from rnpg_teach.views import BiasView, LearningView, OdeView, VarianceView
from rnpg_teach.views.effort import Effort


def test_the_bias_is_clear_of_its_noise_zero_at_k_1_and_shrinks():
    view = BiasView.opening()
    numbers = view.numbers()
    for norm in numbers.now.norms.values():
        assert norm.clear.all()
        assert norm.value[-1] < norm.value[0] / 5
    assert numbers.others[0].K == 1
    assert not any(norm.upper_bound.any() for norm in numbers.others[0].norms.values())
    direct = rt.bias(view.problem, view.settings, steps=128, replications=view.replications, seed=0)
    assert numbers.now.norms["gradient"].value == pytest.approx(np.linalg.norm(direct.bins.gradient, axis=1))
    assert number(numbers.now.norms["gradient"].value[-1]) in view.caption()


@pytest.mark.parametrize("seed", range(3))
def test_the_bias_against_k_is_clear_of_its_noise_on_fewer_replications(seed):
    view = BiasView.opening(seed=seed)
    others = view.numbers().others[1:]
    assert all(each.replications < view.replications for each in others)
    assert all(norm.clear.all() for each in others for norm in each.norms.values())


@pytest.mark.parametrize(
    "changes", [{}, {"K": 50}, {"alpha": 0}, {"fisher": "fresh"}, {"advantage": "critic"}]
)
def test_the_last_bin_alone_is_that_of_the_whole_run(changes):
    problem, settings = rt.gallery.twin(), rt.Settings(**changes)
    whole = rt.bias(problem, settings, steps=24, replications=16).bins
    last = binned_bias(Experiment(problem, settings, 24, 16, 0), last_only=True)
    for name in "start", "stop", "enough", "gradient", "gradient_se", "fisher", "fisher_se":
        assert getattr(last, name) == pytest.approx(getattr(whole, name)[-1:], abs=1e-14)


def test_slow_settings_open_on_fewer_replications_but_never_on_too_few():
    view = BiasView.opening()
    assert view.economical() == view
    assert view.but(K=50).economical().replications == view.replications
    assert view.but(B=4096).economical().replications == view.replications // 4
    rare = BiasView.opening(rt.gallery.tilted_twin(), sampler="walk", B=1)
    assert rare.economical() == rare


@pytest.mark.parametrize("seed", range(4))
def test_tuning_on_a_few_replications_comes_near_the_best_stop(seed):
    view = LearningView.opening(rt.gallery.corridor())
    stops = [view.but(alpha=alpha).settings for alpha in view.control("alpha").values[12:22]]
    ends = final_returns(view.problem, stops, 60, 1024, 99).mean(1)
    chosen = ends[stops.index(tune(view.problem, view.settings, 60, view.replications, seed))]
    assert 0 < ends.argmax() < len(stops) - 1
    assert ends.max() - chosen < COARSE_TUNING * (ends.max() - rt.exact(view.problem).eta)


def test_with_slow_steps_the_rough_bias_stops_early_on_the_same_axes():
    view = BiasView.opening(advantage="rollout", replications=8, seed=77)
    rough = view.compute(Effort(hurried=True))
    assert not render(view, hurried=True).complete
    full = view.numbers()
    bins = len(rough.now.start)
    assert bins < len(full.now.start)
    assert rough.now.norms["gradient"].value == pytest.approx(full.now.norms["gradient"].value[:bins])
    assert view.panels(rough) == view.panels(full)


def test_a_bias_lost_in_its_noise_is_given_as_a_bound():
    assert "at most" in BiasView.opening(replications=32, B=1, K=50).caption()


def test_simulated_variances_lie_on_the_exact_curves():
    view = VarianceView.opening()
    simulated = [row for row in view.table() if "standard_error" in row]
    assert {row["quantity"] for row in simulated} == {"given_past", "frozen_path", "long_run"}
    for row in simulated:
        assert abs(row["simulated"] - row["exact"]) < 4 * row["standard_error"]
    path = exact_npg(view.problem, view.settings.step_sizes(49), view.settings.damping)
    exact = rt.variance(view.problem, view.settings, path[-5:])
    assert view.numbers().curves.totals["frozen_path"][4] == pytest.approx(np.trace(exact.frozen_path))


def test_both_clouds_centre_on_the_true_gradient_and_reuse_tightens_it():
    numbers = VarianceView.opening().numbers()
    for cloud in numbers.vnpg_cloud, numbers.cloud:
        error = cloud.std(0) / np.sqrt(len(cloud))
        assert (np.abs(cloud.mean(0) - numbers.curves.gradient) < 4 * error).all()
    assert (numbers.cloud.std(0) < 0.6 * numbers.vnpg_cloud.std(0)).all()


def test_the_ode_view_summarises_the_librarys_own_run():
    view = OdeView.opening()
    numbers = view.numbers()
    limit, paths = numbers.limit, numbers.paths[view.settings]
    run = rt.run(view.problem, view.settings, steps=limit.n[-1], replications=view.replications)
    ode = rt.ode(view.problem, run.times[limit.n])
    assert limit.theta == pytest.approx(ode, abs=1e-3)
    assert paths.mean == pytest.approx(run.theta[:, limit.n].mean(0))
    assert paths.distance == pytest.approx(
        np.linalg.norm(run.theta[:, limit.n] - ode, axis=2).mean(0), abs=1e-3
    )


@pytest.mark.parametrize(("name", "alpha"), [("twin", 0.02), ("twin", 10), ("kakade", 0.01)])
def test_the_drawn_mean_field_is_the_flow_of_the_drift(name, alpha):
    view = OdeView.opening(rt.gallery.PROBLEMS[name](), K=2, alpha=alpha, replications=64)
    drawn = view.numbers().mean_field
    fine = solve_ivp(
        lambda _, theta: rt.mean_field(view.problem, view.settings, theta),
        (0, drawn.times[-1]),
        view.problem.theta0,
        t_eval=drawn.times,
        rtol=1e-6,
    )
    assert np.abs(drawn.theta - fine.y.T).max() < 0.01 * np.ptp(fine.y)


def test_reuse_beats_vnpg_at_the_same_alpha_but_is_not_credited_past_a_tuned_one():
    view = LearningView.opening()
    numbers = view.numbers()
    now, plain, tuned = numbers.now, numbers.plain, numbers.tuned
    assert now.eta[-1] - plain.eta[-1] > 3 * np.hypot(now.error[-1], plain.error[-1])
    assert tuned.eta[-1] > now.eta[-1]
    assert numbers.best == pytest.approx(0.726857, abs=1e-6)
    assert numbers.unrestricted > 4 * numbers.best
    run = rt.run(view.problem, view.settings, steps=60, replications=view.replications)
    assert now.eta == pytest.approx(run.eta.mean(0))


def test_samples_count_the_fishers_own_draws():
    assert LearningView.opening(fisher="independent", replications=8).numbers().samples[-1] == 60 * 2 * 8


def test_a_name_is_not_a_formula_in_the_csv():
    mdp = rt.MDP(np.ones((1, 2, 1)), [[0, 1]], 0.9, [1], ["=1+1"], ["@a", "b"])
    assert ",'=1+1,'@a," in LearningView.opening(rt.Problem(mdp), replications=8).csv()


def test_numbers_read_as_in_a_book():
    assert [number(x) for x in (0, 0.0734, -6.045, 4.1e-4, 1e-5, 250_000)] == (
        ["0", "0.073", "−6", "4.1×10⁻⁴", "10⁻⁵", "2.5×10⁵"]
    )
    assert with_error(-6.04532, 0.0042) == "−6.045\u00a0±\u00a00.004"
