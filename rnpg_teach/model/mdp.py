"""A finite, discounted Markov decision process.

Axes: s and t are states (t comes after s), and a is an action.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from . import arrays, checks
from .checks import Array, read_only
from .display import Shown

MAX_HORIZON = 1e10  # 1/(1 − γ); values lose as many digits as it has


@dataclass(frozen=True)
class Grid:
    """How to draw an MDP whose first rows × columns states are cells, row by row from the top left."""

    rows: int
    columns: int
    moves: tuple[tuple[int, int], ...]  # each action's arrow, as (right, down)
    marks: tuple[str, ...] = ()  # a word for each cell, such as "goal", or "" for an ordinary one


@dataclass(frozen=True)
class About:
    """What an MDP's card says of it. None of this changes a number."""

    sentence: str = ""
    labels: tuple[str, ...] = ()  # what each state stands for, if its name does not say
    notes: tuple[str, ...] = ()  # what was assumed or left unread when its file was loaded
    assumed_start: bool = False


@dataclass(frozen=True, init=False, eq=False, repr=False)
class MDP(Shown):
    """Transitions P[s, a, t], rewards R[s, a], a discount γ and a start distribution ρ0[s].

    A reward of −inf marks an action as unavailable in that state: `available` is then False there,
    and P and R hold zeros. R may also be given as R[s] or R[s, a, t], and either as a list of sparse
    matrices. `actions_first` says that P, and an R of three axes, come as [a, s, t].
    Without ρ0, an episode starts in any state that is not terminal.
    """

    P: Array
    R: Array
    gamma: float
    rho0: Array
    available: Array
    states: tuple[str, ...]
    actions: tuple[str, ...]
    grid: Grid | None
    about: About

    def __init__(
        self,
        P: ArrayLike | Sequence[Any],
        R: ArrayLike | Sequence[Any],
        gamma: float,
        rho0: ArrayLike | None = None,
        states: Iterable[object] | None = None,
        actions: Iterable[object] | None = None,
        *,
        grid: Grid | None = None,
        actions_first: bool | None = None,
    ) -> None:
        P, actions_first = arrays.transitions(P, actions_first)
        S, A, _ = P.shape
        R = arrays.rewards(R, P, actions_first)
        available = ~np.isneginf(R)
        checks.refuse("R", R.max(1), available.sum(1) == 0, "every state needs an available action")
        P[~available] = 0.0
        # A fault is named by its place in the array as it was given.
        axes = (1, 0, 2) if actions_first else (0, 1, 2)
        given = P.transpose(axes)
        checks.refuse("P", given, ~np.isfinite(given), "every entry must be a finite number")
        P = checks.distributions("P", given, where=available.transpose(axes[:2])).transpose(axes)
        if grid is not None:
            checks.instance("grid", grid, Grid, "Grid(rows, columns, moves)")
            cells = checks.whole("grid.rows", grid.rows, 1) * checks.whole("grid.columns", grid.columns, 1)
            if cells > S or len(grid.moves) != A:
                raise ValueError(f"grid must have at most {S} cells and exactly {A} moves, but is {grid}")
            if len(grid.marks) not in (0, cells):
                raise ValueError(f"grid.marks must have a word for each of the {cells} cells, or be empty")
        vars(self).update(
            P=read_only(np.ascontiguousarray(P)),
            R=read_only(np.where(available, R, 0.0)),
            gamma=_discount(gamma),
            available=read_only(available),
            states=_names("states", states, S),
            actions=_names("actions", actions, A),
            grid=grid,
            about=About(assumed_start=rho0 is None),
        )
        vars(self)["rho0"] = _start(self.playable / self.playable.sum() if rho0 is None else rho0, S)

    @cached_property
    def terminal(self) -> Array:
        """[s]: whether every action stays in s and pays nothing."""
        stays = np.einsum("sas->sa", self.P) > 1 - 1e-13
        return read_only((~self.available | (stays & (self.R == 0))).all(1))

    @property
    def playable(self) -> Array:
        """[s]: the states that are not terminal, or all of them if every state is terminal."""
        return ~self.terminal | self.terminal.all()

    def with_gamma(self, gamma: float) -> Self:
        """The same MDP under another discount."""
        return self._but(gamma=_discount(gamma))

    def with_start(self, rho0: ArrayLike) -> Self:
        """The same MDP from another start distribution."""
        return self._but(rho0=_start(rho0, len(self.states))).described(assumed_start=False)

    def described(self, **about: Any) -> Self:
        """The same MDP with these fields of its `about` changed."""
        return self._but(about=replace(self.about, **about))

    @property
    def labels(self) -> tuple[str, ...]:
        """What a picture calls each state."""
        return self.about.labels or self.states

    @cached_property
    def reachable(self) -> Array:
        """[s]: whether any policy can get there from the start."""
        links, found = np.asarray(self.P.any(1)), self.rho0 > 0
        new = found
        while new.any():
            new = links[new].any(0) & ~found
            found = found | new
        return read_only(found)

    def _but(self, **changes: object) -> Self:
        """Shares the arrays, which cannot change and may be large."""
        other = object.__new__(type(self))
        vars(other).update(vars(self), **changes)
        vars(other).pop("reachable", None)
        return other

    @property
    def marked_R(self) -> Array:
        """[s, a]: R as it was given, with −inf on the unavailable actions."""
        return np.where(self.available, self.R, -np.inf)

    def __reduce__(self) -> tuple[object, ...]:
        """A copy is built afresh, so that its arrays are read-only too."""
        arguments = self.P, self.marked_R, self.gamma, self.rho0, self.states, self.actions
        return partial(MDP, grid=self.grid), arguments, {"about": self.about}

    def _repr_html_(self) -> str:
        from .card import card  # which needs the optimum, and so this module

        return card(self)

    def facts(self) -> Mapping[str, object]:
        return {
            "states": self.states,
            "actions": self.actions,
            "gamma": self.gamma,
            "rho0[s]": self.rho0,
            "R[s, a]": self.marked_R,
            "P[s, a, s']": self.P,
        }


def check_mdp(mdp: object) -> None:
    checks.instance("mdp", mdp, MDP, "MDP(P, R, gamma, rho0) or problem.mdp")


def _discount(gamma: float) -> float:
    if isinstance(gamma, Real) and float(gamma) in (0, 1):
        why = (
            "with no discount a return can be infinite, and d is not defined. Use gamma=0.999: for an "
            "episode of tens of steps that changes a value by a few percent at most"
            if gamma
            else "the future must count for something. For only the next reward, use gamma=1e-9"
        )
        raise ValueError(f"gamma must be strictly between 0 and 1, but is {float(gamma):g}: {why}.")
    gamma = checks.real("gamma", gamma, 0, 1, strict=True)
    checks.within_limit("1/(1 − gamma)", 1 / (1 - gamma), MAX_HORIZON, "Use a smaller gamma.")
    return gamma


def _start(rho0: ArrayLike, S: int) -> Array:
    return read_only(checks.distributions("rho0", checks.finite("rho0", rho0, (S,))))


def _names(argument: str, names: Iterable[object] | None, count: int) -> tuple[str, ...]:
    if isinstance(names, str | set | frozenset) or not isinstance(names, Iterable | None):
        raise ValueError(f"{argument} must be a list of {count} names in order, but is {names!r}")
    labels = tuple(map(str, range(count) if names is None else names))
    if len(labels) != count:
        raise ValueError(f"{argument} must hold {count} names, but holds {len(labels)}")
    name, times = Counter(labels).most_common(1)[0]
    if times > 1:
        raise ValueError(f"{argument} holds the name {name!r} {times} times")
    return labels
