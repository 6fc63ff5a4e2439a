"""An MDP from a Gymnasium environment that publishes its transition table."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from importlib.util import find_spec
from numbers import Integral
from typing import Any

import numpy as np

from .. import checks
from ..checks import Array
from ..mdp import MDP, Grid
from .outcomes import Outcomes, Start

# Those with a table in every Gymnasium that we support. They are typed out, as Gymnasium is slow to import.
ENVIRONMENTS = ("FrozenLake-v1", "FrozenLake8x8-v1", "CliffWalking-v1", "CliffWalkingSlippery-v1", "Taxi-v4")
ACTIONS = {
    "FrozenLakeEnv": ("left", "down", "right", "up"),
    "CliffWalkingEnv": ("up", "right", "down", "left"),
    "TaxiEnv": ("south", "north", "east", "west", "pick up", "drop off"),
}
SENTENCES = {
    "FrozenLakeEnv": "Cross the ice to the goal without falling into a hole.",
    "CliffWalkingEnv": "Walk to the goal at a cost of 1 a step. The cliff costs 100, and leads back to "
    "the start.",
    "TaxiEnv": "Fetch a passenger from one of the stands R, G, Y and B, and drop them at another. A state is "
    "the taxi's (row, column), where the passenger is, and where they are going.",
}
ARROWS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
# Their `step` and `reset` pass states, actions and rewards through untouched.
HARMLESS_WRAPPERS = {
    "TimeLimit", "OrderEnforcing", "PassiveEnvChecker", "Autoreset", "RecordEpisodeStatistics", "RecordVideo",
    "RenderCollection", "HumanRendering", "Wrapper", "ObservationWrapper", "DelayObservation",
}  # fmt: skip


def installed_environments() -> tuple[str, ...]:
    return ENVIRONMENTS if find_spec("gymnasium") else ()


def from_gymnasium(env: Any, *, gamma: float, start: Start | None = None) -> MDP:
    """The MDP of a toy-text environment, of its id, or of a bare table P[s][a]. State s is named str(s).

    Time limits are ignored.
    """
    if isinstance(env, Mapping | list):
        return _outcomes(env, "P").mdp(gamma, start)
    if isinstance(env, str):
        env = _make(env)
    if not hasattr(env, "unwrapped"):
        raise ValueError(
            f"env must be a Gymnasium environment, its id or its P, but its type is {type(env).__name__}"
        )
    layers = [env]
    while layers[-1] is not env.unwrapped:
        layers.append(layers[-1].env)
    if (table := next((layer.P for layer in layers if hasattr(layer, "P")), None)) is None:
        name = type(env.unwrapped).__name__
        raise ValueError(f"{name} has no transition table P, so its dynamics cannot be known exactly.")
    # The table describes the innermost layer that holds it. Any wrapper outside that must change nothing.
    depth = max(k for k, layer in enumerate(layers) if getattr(layer, "P", None) is table)
    wrappers, core = layers[:depth], layers[depth]
    _refuse_hidden_dynamics(wrappers, core)
    outcomes = _outcomes(table, f"{type(core).__name__}.P")
    start = _own_start(layers, depth) if start is None else start
    kinds = (parent.__name__ for parent in type(core).__mro__)
    kind = next((name for name in kinds if len(ACTIONS.get(name, ())) == len(outcomes.actions)), None)
    if kind is None:
        return outcomes.mdp(gamma, start)
    mdp = replace(outcomes, actions=ACTIONS[kind]).mdp(gamma, start, _grid(core, kind))
    if kind == "TaxiEnv":
        mdp = mdp.described(
            labels=tuple(_taxi_label(*core.decode(int(s))) if s.isdigit() else s for s in mdp.states)
        )
    return mdp.described(sentence=SENTENCES[kind])


def _outcomes(table: Any, name: str) -> Outcomes:
    def entries(level: Any) -> Any:
        return level.items() if isinstance(level, Mapping) else enumerate(level)

    def places(keys: Iterable[Any]) -> dict[Any, int]:
        ordered = list(dict.fromkeys(keys))
        numbered = all(isinstance(key, Integral) for key in ordered)
        return {key: place for place, key in enumerate(sorted(ordered) if numbered else ordered)}

    try:
        rows = [
            (s, a, t, p, r, end)
            for s, row in entries(table)
            for a, each in entries(row)
            for p, t, r, end in each
        ]
        states = places([*(s for s, _ in entries(table)), *(row[2] for row in rows)])
        actions = places(row[1] for row in rows)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"{name}[s][a] must list (probability, next state, reward, terminated) for each pair: {error!r}"
        ) from None
    probability, reward, terminal = checks.finite(name, [row[3:] for row in rows], ("outcomes", 3)).T
    checks.refuse(f"The probability in outcome {name}", probability, probability < 0, "it cannot be negative")
    s, a, t = np.transpose([(states[s], actions[a], states[t]) for s, a, t, *_ in rows])
    names = [str(state) for state in states], [str(action) for action in actions]
    return Outcomes(*names, s, a, t, probability, reward, terminal != 0, [row[3] for row in rows])


def _grid(core: Any, kind: str) -> Grid | None:
    if kind == "TaxiEnv":
        return None
    if kind == "FrozenLakeEnv":
        marks = np.select([core.desc == b"G", core.desc == b"H"], ["goal", "hole"], "")
    else:
        marks = np.where(core._cliff, "cliff", "")
        marks[-1, -1] = "goal"
    moves = tuple(ARROWS[action] for action in ACTIONS[kind])
    return Grid(len(marks), len(marks[0]), moves, tuple(marks.ravel().tolist()))


def _taxi_label(row: int, column: int, passenger: int, destination: int) -> str:
    where = "aboard" if passenger == 4 else f"at {'RGYB'[passenger]}"
    return f"({row}, {column}), {where}, to {'RGYB'[destination]}"


def _make(name: str) -> Any:
    if not find_spec("gymnasium"):
        raise ValueError(f"{name} needs Gymnasium. Install it with: pip install gymnasium")
    import gymnasium

    try:
        return gymnasium.make(name)
    except (gymnasium.error.Error, ImportError) as error:
        raise ValueError(f"env is {name!r}, which Gymnasium cannot make: {error}") from None


def _refuse_hidden_dynamics(wrappers: list[Any], core: Any) -> None:
    if getattr(core, "fickle_passenger", False):
        raise ValueError(
            "With fickle_passenger the destination changes in a way that the table P does not hold."
        )
    if subclass := _subclass_replacing("step", core):
        raise ValueError(f"{subclass} replaces step, so the table that it inherits may not describe it.")
    if wrapper := _wrapper_replacing("step", wrappers):
        raise ValueError(
            f"The wrapper {wrapper} can change rewards or dynamics, which the table P "
            "does not hold. For the environment without it, pass env.unwrapped."
        )


def _own_start(layers: list[Any], depth: int) -> Array:
    remedy = "Say where it starts with start=."
    holders = [k for k in range(depth, len(layers)) if hasattr(layers[k], "initial_state_distrib")]
    if not holders:
        raise ValueError(f"{type(layers[depth]).__name__} has no initial_state_distrib. {remedy}")
    holder, wrappers = layers[holders[0]], layers[: holders[0]]
    if culprit := _subclass_replacing("reset", holder) or _wrapper_replacing("reset", wrappers):
        raise ValueError(f"{culprit} replaces reset, so initial_state_distrib may not describe it. {remedy}")
    return holder.initial_state_distrib


def _subclass_replacing(method: str, core: Any) -> str | None:
    """The name of a class that overrides this method of one of Gymnasium's toy-text environments."""
    owners = [kind for kind in type(core).__mro__ if method in vars(kind)]
    return owners[0].__name__ if any(".toy_text." in kind.__module__ for kind in owners[1:]) else None


def _wrapper_replacing(method: str, wrappers: list[Any]) -> str | None:
    """The name of a wrapper that may change what this method takes or returns."""
    owners = {
        type(each).__name__: getattr(type(each), method).__qualname__.split(".")[0] for each in wrappers
    }
    return next((name for name, owner in owners.items() if owner not in HARMLESS_WRAPPERS), None)
