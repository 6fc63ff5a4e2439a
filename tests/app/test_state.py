import pytest

from rnpg_teach.app.methods import METHODS
from rnpg_teach.app.state import KEYS, State

# A link as the first release wrote it. It must open whole in every later one.
RELEASED_LINK = (
    "view=ode&problem=tilted_twin&gamma=0.85&K=3&B=6&alpha=0.037&decay=0.25&damping=0.02&fisher=independent"
    "&replications=100&seed=7&sampler=walk&weights=policy&clip=1.3&advantage=rollout&trust_region=0.004"
)


def test_untouched_replications_suit_the_batch_size_and_touched_ones_stay():
    usual = State("bias")
    large = usual.with_value("B", 1024)
    assert large.values["replications"] < usual.values["replications"]
    assert large.with_value("B", usual.values["B"]).view == usual.view
    asked = large.with_value("replications", usual.values["replications"])
    assert asked.values["replications"] == usual.values["replications"]
    for state in large, asked:
        assert State.from_query(state.query())[0].chosen == state.chosen


def test_a_released_link_opens_whole():
    state, complaints = State.from_query(RELEASED_LINK)
    assert not complaints
    assert set(RELEASED_LINK.split("&")) <= set(state.query().split("&"))
    assert (state.view.settings.alpha, state.view.problem.name) == (0.037, "tilted_twin")


@pytest.mark.parametrize("key", KEYS)
@pytest.mark.parametrize("end", [0, -1])
def test_every_value_survives_the_address(key, end):
    state = State().with_value(key, [v for v in KEYS[key].values[:99] if v != "file"][end])
    reopened, complaints = State.from_query(state.query())
    assert (reopened.view, complaints) == (state.view, [])


@pytest.mark.parametrize(
    "part",
    ["K=0", "K=2.5", "K=abc", "K=", "K=1e999", "alpha=nan", "alpha=-1", "view=x", "replications=10000000"],
)
def test_a_bad_value_gives_a_message_and_the_default(part):
    state, (complaint,) = State.from_query(f"{part}&seed=3&token=secret")
    assert f"link's {part.split('=')[0]}," in complaint
    assert state.view == State().view.but(seed=3)


def test_a_link_typed_by_hand_may_differ_in_case():
    state, complaints = State.from_query("View=ODE&k=3")
    assert (state.view_name, state.view.settings.K, complaints) == ("ode", 3, [])


def test_chosen_values_follow_the_reader_and_the_rest_suit_the_view():
    state, _ = State.from_query(State("bias").with_value("B", 32).query())
    settings = state.with_value("view", "learning").view.settings
    assert (settings.B, settings.decay) == (32, 0)
    assert state.view.settings.decay == 0.6


def test_a_reload_keeps_a_touched_value_that_equals_this_views_default():
    touched = State("bias").with_value("B", 4).with_value("gamma", 0.9)
    reopened, complaints = State.from_query(touched.query())
    assert (reopened, complaints) == (touched, [])
    assert reopened.with_value("view", "learning").view.settings.B == 4
    assert "touched" not in State().query()


@pytest.mark.parametrize("alpha", [1e-7, 10])
@pytest.mark.parametrize("problem", ["twin", "CliffWalking-v1"])
def test_any_alpha_that_a_released_link_could_name_opens_on_any_problem(problem, alpha):
    state, complaints = State.from_query(f"problem={problem}&alpha={alpha}")
    assert (state.values["alpha"], complaints) == (alpha, [])


@pytest.mark.parametrize("method", METHODS)
def test_a_method_sets_its_parts_and_the_menu_names_it_again(method):
    state = State().with_value("method", "TRPO").with_value("K", 9).with_value("method", method)
    reopened, complaints = State.from_query(state.query())
    assert (reopened.values["method"], reopened.values["K"], complaints) == (method, 9, [])
    assert State.from_query(f"method={method.lower()}&K=9")[0].view == state.view


def test_ppo_and_a_trust_region_displace_each_other():
    state = State().with_value("update", "ppo").with_value("trust_region", 0.1)
    assert (state.values["method"], state.with_value("update", "ppo").values["method"]) == ("TRPO", "PPO")
    assert "cannot go with" in State.from_query("update=ppo&trust_region=0.1")[1][0]
