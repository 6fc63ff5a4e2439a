"""Each sentence opens with its finding, in words, and the finding follows the numbers."""

import pytest

import rnpg_teach as rt
from rnpg_teach.views import BiasView, EstimatesView, LearningView, OdeView, VarianceView

STALE = {"B": 64, "weights": "policy", "advantage": "rollout", "trust_region": 0.003, "replications": 32}
FINDINGS = [
    (EstimatesView, {}, "Here the old batches improve the estimate of d."),
    (EstimatesView, {"K": 1}, "Nothing is reused here"),
    (EstimatesView, {"K": 50, "B": 4096, "weights": "none"}, "Here the old batches do not improve"),
    (BiasView, {}, "The gradient estimate is biased, and the bias fades"),
    (BiasView, {"K": 1}, "Without reuse there is no bias."),
    (BiasView, {"alpha": 0}, "The gradient estimate has no bias here."),
    (BiasView, {"advantage": "critic", "steps": 16}, "The gradient estimate is biased, and stays so"),
    (VarianceView, {}, "Each estimate is less noisy than VNPG's, but a long sum of them is not."),
    (VarianceView, {"K": 1}, "Without reuse there is only one variance."),
    (OdeView, {"B": 256}, "The paths end close to the ODE."),
    (OdeView, {"K": 1, "alpha": 1}, "The paths end far from the ODE."),
    (LearningView, {"K": 30}, "Reuse beats VNPG at this step size, but about ties with it when"),
    (LearningView, {"K": 20, **STALE}, "Reuse loses to VNPG at this step size"),
    (LearningView, {"K": 1}, "These runs get most of the way to the best policy."),
]


@pytest.mark.parametrize(("kind", "changes", "finding"), FINDINGS)
def test_the_finding_comes_first(kind, changes, finding):
    assert kind.opening(**changes).caption().startswith(finding)


def test_a_lead_that_finer_tuning_would_erase_is_called_a_tie():
    view = LearningView.opening(K=20, steps=30, replications=2048)
    numbers, finer = (
        view.numbers(),
        rt.run(view.problem, view.but(K=1, alpha=0.07).settings, steps=30, replications=2048),
    )
    lead = numbers.tuned_now.eta[-1] - numbers.tuned.eta[-1]
    assert lead > 2 * numbers.tuned.error[-1]
    assert numbers.tuned_now.eta[-1] - finer.eta[:, -1].mean() < lead / 2
    assert "about ties with it when each has its best (to within 2% of the climb" in view.caption()


@pytest.mark.parametrize("name", rt.gallery.PROBLEMS)
def test_the_bias_of_every_window_stands_clear_of_its_noise(name):
    others = BiasView.opening(rt.gallery.PROBLEMS[name]()).numbers().others
    assert [each.K for each in others if each.norms["gradient"].clear[0]] == [2, 15, 50]


@pytest.mark.parametrize("kind", [BiasView, VarianceView, LearningView])
def test_only_the_views_own_curve_walks(kind):
    def rows(sampler):
        view = kind.opening(sampler=sampler, replications=64, steps=8)
        found = view.rows(view.numbers())
        return [row for row in found if row.get("K") == 1], [row for row in found if row.get("K") == 5]

    (others, own), (direct_others, direct_own) = rows("walk"), rows("direct")
    assert own != direct_own
    assert others[:2] == direct_others[:2] != []


@pytest.mark.parametrize("kind", [BiasView, LearningView])
def test_long_rollouts_quarter_a_run_unless_its_steps_are_given(kind):
    view = kind.opening(rt.gallery.twin().with_gamma(0.99))
    usual = view.run_steps()
    assert view.but(advantage="rollout").run_steps() == usual // 4
    assert view.but(advantage="rollout", steps=usual).run_steps() == usual
