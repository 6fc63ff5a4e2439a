from itertools import product

import numpy as np
import plain
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from plain import assert_within_errors

import rnpg_teach as rt
from rnpg_teach.analysis.bias_curves import measure, measure_the_end
from rnpg_teach.analysis.moments import Moments

TWIN = rt.gallery.twin()


def assert_unbiased(result):
    assert result.gradient_se.min() > 0
    assert_within_errors(result.gradient, 0, result.gradient_se)
    assert_within_errors(result.fisher, 0, result.fisher_se)


@pytest.mark.parametrize("fisher", ["shared", "independent"])
def test_K_1_is_unbiased_without_the_control_variate(fisher):
    settings = rt.Settings(K=1, B=4, alpha=0.03, fisher=fisher)
    assert_unbiased(rt.bias(TWIN, settings, steps=6, replications=40_000, control_variate=False))


def test_a_path_fixed_in_advance_is_unbiased():
    path = np.linspace(TWIN.theta0, [1, -1], 6)
    assert_unbiased(
        rt.bias(TWIN, rt.Settings(), steps=6, replications=40_000, path=path, control_variate=False)
    )


@pytest.mark.parametrize("settings", [rt.Settings(K=1), rt.Settings(K=5, alpha=0)])
def test_rounding_does_not_pass_for_bias(settings):
    result = rt.bias(TWIN, settings, steps=16)
    assert not result.gradient.any()
    assert not result.bins.gradient_norm.clear.any()
    assert not result.bins.fisher_norm.clear.any()


@pytest.mark.parametrize("control_variate", [True, False])
@pytest.mark.parametrize("fisher", ["shared", "independent", "exact"])
@pytest.mark.parametrize("size", [None, 2])
def test_agrees_with_enumerating_every_batch(size, fisher, control_variate):
    problem = plain.random_problem(3, 2, 2, size)
    settings = rt.Settings(K=2, B=1, alpha=0.05, damping=0.5, fisher=fisher)
    start, gradient, matrix = plain.truth(problem, problem.theta0), 0, 0
    for x, y in product(range(4), repeat=2):
        now = plain.truth(problem, plain.rnpg(problem, settings, [[x]], [[y]])[1])
        for_fisher = y if fisher == "independent" else x
        for new in range(4):
            chance = start.d[x] * start.d[y] * now.d[new]
            g, _ = plain.estimates(now, [(x, start.d[x]), (new, now.d[new])])
            _, F = plain.estimates(now, [(for_fisher, start.d[for_fisher]), (new, now.d[new])])
            gradient, matrix = gradient + chance * (g - now.gradient), matrix + chance * (F - now.F)
    result = rt.bias(problem, settings, steps=2, replications=50_000, control_variate=control_variate)
    assert_within_errors(result.gradient[1], gradient, result.gradient_se[1])
    assert_within_errors(result.fisher[1], matrix, result.fisher_se[1])
    assert result.gradient_norm.clear[1] or not control_variate


@pytest.mark.parametrize(("K", "last"), [(2, 1e-4), (10, 4e-4)])
def test_on_twin_the_bias_is_clear_and_falls_with_the_step(K, last):
    norm = rt.bias(TWIN, rt.Settings(K=K, B=4, alpha=0.03, decay=0.6)).bins.gradient_norm
    assert_within_errors(norm.value[0], 4.9e-3, norm.error[0])
    assert_within_errors(norm.value[-1], last, norm.error[-1], slack=0.5e-4)
    assert (norm.value > 8 * norm.error).all()
    assert (norm.value < 30 * norm.error).all()


def test_the_first_order_law():
    K, B, alpha, here = 5, 4, 1e-4, plain.truth(TWIN, TWIN.theta0)

    def h(theta):
        there = plain.truth(TWIN, theta)
        return there.d[:, None] * there.G

    kicks = np.linalg.solve(here.F + 0.01 * np.eye(2), (here.G - here.gradient).T)
    law = alpha * (K - 1) / (2 * K * B) * np.einsum("xij,jx->i", plain.derivative(h, TWIN.theta0), kicks)
    assert_allclose(law, [2.23e-5, -2.78e-5], atol=0.005e-5)
    bins = rt.bias(
        TWIN, rt.Settings(K=K, B=B, alpha=alpha, fisher="exact"), steps=16, replications=16_384
    ).bins
    assert bins.start[-1] == 2 * K - 2
    assert_within_errors(bins.gradient[-1], law, bins.gradient_se[-1])


@pytest.mark.parametrize(("alpha", "gain"), [(1e-3, 100), (1e-4, 1000)])
def test_the_control_variate_cuts_the_error(alpha, gain):
    settings = rt.Settings(B=4, alpha=alpha, fisher="exact")
    sharp, blunt = (rt.bias(TWIN, settings, steps=16, control_variate=on) for on in (True, False))
    assert gain < blunt.gradient_norm.error[-1] / sharp.gradient_norm.error[-1] < 3 * gain
    assert not blunt.gradient_norm.clear.any()


def test_bins_are_means_of_their_iterations():
    result = rt.bias(TWIN, rt.Settings(), steps=11, replications=TWIN.block + 1)
    assert_array_equal([result.bins.start, result.bins.stop], [[1, 2, 4, 8], [2, 4, 8, 11]])
    for j, (start, stop) in enumerate(zip(result.bins.start, result.bins.stop, strict=True)):
        assert_allclose(result.bins.gradient[j], result.gradient[start:stop].mean(0))
        assert_allclose(result.bins.fisher[j], result.fisher[start:stop].mean(0))


def test_pooled_errors_match_the_spread_between_seeds():
    settings = rt.Settings(K=10, alpha=0.005)
    results = [rt.bias(TWIN, settings, steps=16, replications=128, seed=seed).bins for seed in range(80)]
    spread = np.std([bins.gradient[-1] for bins in results], axis=0, ddof=1)
    assert_allclose(np.mean([bins.gradient_se[-1] for bins in results], axis=0), spread, rtol=0.25)


def test_moments_merge_uneven_blocks_far_from_zero():
    samples, moments = 1e8 + np.random.default_rng(0).normal(size=(3, 100)), Moments(1, (3,))
    for block in np.split(samples, [1, 8, 70], axis=1):
        moments.add(0, block)
    assert_allclose(moments.mean[0], samples.mean(1), rtol=1e-14)
    assert_allclose(moments.standard_error[0], samples.std(1, ddof=1) / 10, rtol=1e-6)


def test_a_bias_that_is_nearly_clear_gets_the_rest_of_its_replications():
    twin, settings = rt.gallery.twin(), rt.Settings(K=15, B=4, alpha=0.03, decay=0.6)
    truth = measure(twin, settings, 32, 20_000, 99)
    found = [measure_the_end(twin, settings, 32, 256, seed) for seed in range(40)]
    assert {each.replications for each in found} == {128, 256}
    for name, norm in truth.norms.items():
        for count in 128, 256:
            norms = [each.norms[name] for each in found if each.replications == count]
            error = norm.error[-1] * np.sqrt(20_000 / count)
            assert np.mean([each.error[0] for each in norms]) == pytest.approx(error, rel=0.15)
            assert np.mean([each.value[0] for each in norms]) == pytest.approx(
                norm.value[-1], abs=1.5 * error
            )
