"""Build an MDP from a list of outcomes, which is what a table's rows and Gymnasium's `P` both are.

Axes: k is an outcome, s and t are states, a is an action.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, TypeAlias

import numpy as np

from .. import checks
from ..arrays import check_size
from ..checks import Array
from ..display import listing
from ..mdp import MDP, Grid
from .cells import rounding

MOST_SLACK = 0.02 + 1e-9  # however many rounded probabilities there are, their sum is this near to 1
NO_DISCOUNT = "The file gives no discount, so check that γ is the one you mean."

Start: TypeAlias = str | int | Mapping[Any, float] | Sequence[float] | Array


@dataclass(frozen=True)
class Outcomes:
    """In state s[k], action a[k] leads to t[k] with some probability and reward, and may end the episode."""

    states: Sequence[str]
    actions: Sequence[str]
    s: Array
    a: Array
    t: Array
    probability: Array
    reward: Array
    terminal: Array
    typed: Sequence[Any]  # each probability as it was written
    where: Callable[[Array], str] | None = None  # in a table, names the rows of these outcomes

    def mdp(self, gamma: float, start: Start | None, grid: Grid | None = None) -> MDP:
        """An episode's end becomes a state that nothing leaves and that pays nothing.

        A state is `listed` if it has outcomes of its own, and `active` if one of those moves or pays. It
        `ends_here` if every way in from another state ends the episode.
        """
        S, A = len(self.states), len(self.actions)
        check_size(S * S * A)
        probability, R = self._normalised()
        possible = probability > 0

        def reached(by: Array) -> Array:
            return self._among(self.t[by & possible])

        listed, moves = (-np.inf < R).any(1), self.s != self.t
        self._refuse_dead_ends(~listed & ~self._among(self.t[self.terminal]))
        active = self._among(self.s[possible & (moves | (self.reward != 0))])
        ends_here = reached(moves & self.terminal) & ~reached(moves & ~self.terminal)
        if start is None:
            playable = next(states for states in (active & ~ends_here, active, listed) if states.any())
            rho0 = playable / playable.sum()
        else:
            rho0 = start_distribution(start, self.states)
        unplayed = active & ends_here & (rho0 == 0)
        if self.where:  # only a typed table is second-guessed, and not an environment's
            self._refuse_exit_rewards(unplayed, active)
        # Rows of a state that is never played from can go, but only a given start can tell us that.
        absorbed = ~listed | (unplayed & (start is not None))
        # An episode that ends on a state which is also played from needs somewhere else to rest.
        diverted = possible & self.terminal & (active & ~absorbed)[self.t] & ~absorbed[self.s]
        states = list(self.states)
        if diverted.any():
            states.append(next(name for k in range(S + 1) if (name := "end" + "*" * k) not in states))
            R, rho0, absorbed = np.pad(R, ((0, 1), (0, 0))), np.append(rho0, 0), np.append(absorbed, True)
        P = np.zeros((len(states), A, len(states)))
        order = np.argsort(probability)  # so that the order of the rows cannot change a last digit
        np.add.at(P, (self.s[order], self.a[order], np.where(diverted, S, self.t)[order]), probability[order])
        P[absorbed], R[absorbed] = 0, 0
        P[absorbed, :, absorbed] = 1
        notes = []
        if unplayed.any() and self.where:
            names = listing(states, unplayed)
            notes.append(f"Every way into {names} ends the episode, so no move is made from there.")
        if diverted.any():
            notes.append(f"The state “{states[-1]}” was added, for episodes to end in.")
        mdp = MDP(P, R, gamma, rho0, states, self.actions, grid=grid)
        return mdp.described(notes=tuple(notes), assumed_start=start is None)

    def _normalised(self) -> tuple[Array, Array]:
        """probability[k], summing to 1 for each pair, and the mean reward [s, a], or −inf if unlisted."""
        shape = len(self.states), len(self.actions)
        pair, order = self.s * shape[1] + self.a, np.lexsort((self.reward, self.probability))

        def total(values: Array) -> Array:
            return np.bincount(pair[order], values[order], minlength=shape[0] * shape[1])

        sums = total(self.probability)[pair]
        slack, unsure = np.zeros(len(pair)), np.flatnonzero(~_near_1(sums, 0))
        slack[unsure] = [rounding(self.typed[k]) for k in unsure.tolist()]
        if not (sound := _near_1(sums, total(slack)[pair])).all():
            k = int(sound.argmin())
            raise ValueError(
                f"The probabilities of state {self.states[self.s[k]]!r}, action {self.actions[self.a[k]]!r}"
                f"{self._rows(pair == pair[k])} sum to {sums[k]:.6g}, but must sum to 1. Rounding does not "
                "explain the gap: is a row missing?"
            )
        probability = checks.rescaled(self.probability, sums)
        # The mean is the largest reward less a mean shortfall, so that equal rewards stay exact.
        largest = np.full(shape[0] * shape[1], -np.inf)
        np.maximum.at(largest, pair[probability > 0], self.reward[probability > 0])
        return probability, (largest - total(probability * (largest[pair] - self.reward))).reshape(shape)

    def _among(self, states: Array) -> Array:
        """[s]: whether s is one of these."""
        return np.bincount(states, minlength=len(self.states)) > 0

    def _rows(self, which: Array) -> str:
        return self.where(np.arange(len(self.s))[which]) if self.where else ""

    def _refuse_exit_rewards(self, unplayed: Array, active: Array) -> None:
        """Some textbooks pay on leaving the last state. Here the episode would end before that."""
        goes_on = self._among(self.s[(self.s != self.t) & ~self.terminal & active[self.t]])
        if (lost := (unplayed & ~goes_on)[self.s] & (self.reward != 0) & (self.probability > 0)).any():
            s = self.s[lost.argmax()]
            raise ValueError(
                f"The reward of {self.states[s]!r}{self._rows(lost & (self.s == s))} would never be paid, "
                f"since the episode ends on the way in{self._rows((self.t == s) & (self.s != s))}. Either "
                "move the reward to the rows that lead there, or mark neither those rows nor that state "
                "terminal, so that only its own rows end the episode."
            )

    def _refuse_dead_ends(self, dead: Array) -> None:
        if len(entering := np.flatnonzero(dead[self.t])):
            name = self.states[self.t[entering[0]]]
            others = [state for state, is_dead in zip(self.states, dead, strict=True) if not is_dead]
            raise ValueError(
                f"The next state {name!r}{self._rows(entering[:1])} has no rows of its own and is not "
                f"terminal. Add its rows, or put true in the column terminal.{_did_you_mean(name, others)}"
            )


def start_distribution(start: Start, states: Sequence[str]) -> Array:
    """ρ0[s] from a state's name, a mapping of names to probabilities, or a probability for each state."""
    if isinstance(start, str | int | np.integer):
        start = {start: 1.0}
    if hasattr(start, "items"):  # a pandas Series goes by its names too, though it is no Mapping
        chances = dict.fromkeys(states, 0.0)
        for name, chance in start.items():
            if str(name) not in chances:
                raise ValueError(
                    f"start names {name!r}, which is no state.{_did_you_mean(str(name), states)}"
                )
            chances[str(name)] = checks.real(f"start[{name!r}]", chance, 0)
        start = list(chances.values())
    rho0 = checks.finite("start", start, (len(states),))
    checks.refuse("start", rho0, rho0 < 0, "a probability cannot be negative")
    if not _near_1(rho0.sum(), sum(map(rounding, rho0.tolist()))):
        raise ValueError(
            f"The start probabilities, one for each state, sum to {rho0.sum():.6g}, but must sum to 1."
        )
    return checks.rescaled(rho0, rho0.sum())


def _near_1(total: Array, slack: Array | float) -> Array:
    """A half is rounded up, so a sum can be over by all of its `slack`, but not under by all of it."""
    return np.abs(total - 1) <= np.clip(slack + 1e-9 * np.sign(total - 1), checks.SUM_TOLERANCE, MOST_SLACK)


def _did_you_mean(name: str, names: Sequence[str]) -> str:
    folded = {other.casefold(): other for other in names}
    return "".join(
        f" Did you mean {folded[near]!r}?" for near in get_close_matches(name.casefold(), folded, 1)
    )
