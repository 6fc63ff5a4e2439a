import csv

import gymnasium
import numpy as np
import plain
import pytest
from gymnasium import wrappers
from gymnasium.envs.toy_text import FrozenLakeEnv

import rnpg_teach as rt
from rnpg_teach.model.readers.toy_text import ENVIRONMENTS


@pytest.mark.parametrize(
    ("name", "value"), [("FrozenLake-v1", 0.542026), ("CliffWalking-v1", -12.247898), ("Taxi-v4", 6.327464)]
)
def test_optimal_start_values(name, value):
    for env in (name, gymnasium.make(name), gymnasium.make(name).unwrapped):
        assert rt.optimal(rt.from_gymnasium(env, gamma=0.99)).eta == pytest.approx(value, abs=1e-6)


@pytest.mark.parametrize("name", ENVIRONMENTS)
def test_values_are_those_of_iterating_on_the_table_and_of_its_export(name, tmp_path):
    core, mdp = gymnasium.make(name).unwrapped, rt.from_gymnasium(name, gamma=0.5)
    rows = [(s, a, t, p, r, end) for s in core.P for a in core.P[s] for p, t, r, end in core.P[s][a]]
    s, _, t, p, r, end = map(np.array, zip(*rows, strict=True))
    V = np.zeros(len(core.P))
    for _ in range(60):
        V = np.bincount(s, p * (r + 0.5 * ~end * V[t])) / len(mdp.actions)
    played = ~mdp.terminal[: len(V)]
    assert rt.exact(rt.Problem(mdp)).V[: len(V)][played] == pytest.approx(V[played])
    with (tmp_path / "export.csv").open("w", newline="") as file:
        csv.writer(file).writerows(
            [("state", "action", "next_state", "probability", "reward", "terminated"), *rows]
        )
    exported = rt.load(tmp_path / "export.csv", gamma=0.5, start=dict(enumerate(core.initial_state_distrib)))
    plain.assert_same_mdp(exported, rt.MDP(mdp.P, mdp.R, 0.5, mdp.rho0, mdp.states))


def test_a_custom_lake_keeps_its_shape_and_its_starts_under_harmless_wrappers():
    env = gymnasium.make("FrozenLake-v1", desc=["SFG", "SHF"])
    env = wrappers.DelayObservation(env, 1)
    mdp = rt.from_gymnasium(wrappers.FlattenObservation(wrappers.RecordEpisodeStatistics(env)), gamma=0.9)
    assert (mdp.grid.rows, mdp.grid.columns) == (2, 3)
    assert mdp.rho0.tolist() == [0.5, 0, 0, 0.5, 0, 0]


def test_most_of_frozen_lakes_draws_are_terminal():
    mdp = rt.from_gymnasium("FrozenLake-v1", gamma=0.99)
    assert rt.exact(rt.Problem(mdp)).occupancy[mdp.terminal].sum() == pytest.approx(0.93, abs=0.005)


class WindyLake(FrozenLakeEnv):
    def step(self, action):
        return super().step(0)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: gymnasium.make("Blackjack-v1"), "no transition table"),
        (lambda: gymnasium.make("Taxi-v4", fickle_passenger=True), "fickle_passenger"),
        (lambda: wrappers.TransformReward(gymnasium.make("FrozenLake-v1"), abs), "TransformReward"),
        (lambda: wrappers.StickyAction(gymnasium.make("FrozenLake-v1"), 0.5), "StickyAction"),
        (WindyLake, "WindyLake replaces step"),
        (lambda: "NoSuchLake-v0", "cannot make"),
        (lambda: 3, "env must be"),
    ],
)
def test_an_environment_that_its_table_does_not_describe_is_refused(make, words):
    with pytest.raises(ValueError, match=words):
        rt.from_gymnasium(make(), gamma=0.9)


class LateLake(FrozenLakeEnv):
    def reset(self, **options):
        super().reset(**options)
        self.s = 14
        return self.s, {}


class LateStart(gymnasium.Wrapper):
    def reset(self, **options):
        self.env.reset(**options)
        self.unwrapped.s = 14
        return 14, {}


@pytest.mark.parametrize("make", [LateLake, lambda: LateStart(FrozenLakeEnv())])
def test_a_start_that_reset_decides_must_be_given(make):
    with pytest.raises(ValueError, match=r"Late\w+ replaces reset.*start="):
        rt.from_gymnasium(make(), gamma=0.9)
    mdp, lake = (rt.from_gymnasium(env, gamma=0.9, start=14) for env in (make(), "FrozenLake-v1"))
    plain.assert_same_mdp(mdp, lake)
    assert mdp.grid == lake.grid


def test_a_bare_table_with_any_names():
    lake = gymnasium.make("FrozenLake-v1")
    bare = rt.from_gymnasium(lake.unwrapped.P, gamma=0.99, start=0)
    assert rt.optimal(bare).eta == pytest.approx(0.542026, abs=1e-6)
    named = rt.from_gymnasium(
        {"up": {"go": [(0.75, "up", -1, False), (0.25, "down", -1, True)]}}, gamma=0.999
    )
    assert (named.states, rt.optimal(named).eta) == (("up", "down"), pytest.approx(-3.988, abs=5e-4))


class Tabled(gymnasium.Wrapper):
    """Its own table, over an environment that has none."""

    def __init__(self):
        super().__init__(gymnasium.make("Blackjack-v1"))
        self.P, self.initial_state_distrib = {0: {0: [(1, 0, 2, False)]}}, [1]

    def step(self, action):
        return 0, 2, False, False, {}


def test_a_table_on_a_wrapper_is_used_unless_it_only_passes_one_on():
    assert rt.optimal(rt.from_gymnasium(wrappers.TimeLimit(Tabled(), 9), gamma=0.5)).eta == 4
    doubled = wrappers.TransformReward(gymnasium.make("FrozenLake-v1"), lambda reward: 2 * reward)
    doubled.P = doubled.unwrapped.P
    with pytest.raises(ValueError, match="TransformReward"):
        rt.from_gymnasium(doubled, gamma=0.9)


def test_cells_are_marked_and_taxis_states_spelled_out():
    lake, cliff, taxi = (
        rt.from_gymnasium(name, gamma=0.9) for name in ("FrozenLake-v1", "CliffWalking-v1", "Taxi-v4")
    )
    assert {s: mark for s, mark in enumerate(lake.grid.marks) if mark} == dict.fromkeys(
        [5, 7, 11, 12], "hole"
    ) | {15: "goal"}
    assert cliff.grid.marks[36:] == ("", *["cliff"] * 10, "goal")
    s = gymnasium.make("Taxi-v4").unwrapped.encode(3, 1, 2, 0)
    assert (taxi.states[s], taxi.labels[s], taxi.labels[-1]) == (str(s), "(3, 1), at Y, to R", "end")
