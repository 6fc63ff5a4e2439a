"""What is to be optimised: an MDP, a class of softmax policies, a start θ0, and a box for θ."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import checks
from .checks import Array, read_only
from .display import Shown
from .fast.bellman import Bellman
from .mdp import MDP, check_mdp
from .policy import FeaturePolicy, Features, Policy, TabularPolicy

BOX = (-6.0, 6.0)
MAX_FEATURE_WORK = 2e9  # states × actions × features², the cost of one Fisher matrix


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Problem(Shown):
    """An MDP with the policies π(a|s) ∝ exp(features[s, a] · θ), for θ between `bounds`.

    `features=None` is the tabular class, where parameter s·A + a is the logit of that pair.
    Each bound is one number, or one for each parameter. θ0 is zero unless given.
    """

    mdp: MDP
    features: Array | None
    theta0: Array
    bounds: tuple[Any, Any]
    name: str
    own_start: Array  # the ρ0 that a policy is judged from in the end; see `starting_anywhere`

    def __init__(
        self,
        mdp: MDP,
        features: ArrayLike | None = None,
        theta0: ArrayLike | None = None,
        bounds: tuple[ArrayLike, ArrayLike] = BOX,
        *,
        name: str = "your problem",
    ) -> None:
        check_mdp(mdp)
        size, table = mdp.R.size, None
        if features is not None:
            table = read_only(checks.finite("features", features, (*mdp.R.shape, "parameters")))
            size = table.shape[-1]
            checks.within_limit(
                "states × actions × features²",
                max(mdp.R.size, size) * size**2,
                MAX_FEATURE_WORK,
                "Use fewer features, or features=None for the tabular class.",
            )
        low, high = _box(bounds, size)
        start = np.zeros(size) if theta0 is None else checks.finite("theta0", _listed(theta0), (size,))
        checks.refuse("theta0", start, (start < low) | (start > high), f"it must lie within bounds {bounds}")
        vars(self).update(mdp=mdp, features=table, theta0=read_only(start), bounds=(low, high), name=name)
        vars(self)["own_start"] = mdp.rho0

    @property
    def size(self) -> int:
        """The number of parameters."""
        return len(self.theta0)

    @cached_property
    def box(self) -> tuple[Array, Array]:
        """The lower and upper bounds [i]."""
        low, high = (np.broadcast_to(bound, self.size) for bound in self.bounds)
        return low, high

    def policy(self, theta: Array) -> Policy:
        """The policies of θ[i, r]."""
        if self._features is None:
            return TabularPolicy(theta.reshape(*self.mdp.R.shape, -1), self._mask)
        return FeaturePolicy(self._features, theta, self._mask)

    def feature_table(self) -> Array:
        """features[s, a, i], even for the tabular class, whose table is an identity matrix."""
        return np.eye(self.size).reshape(*self.mdp.R.shape, -1) if self.features is None else self.features

    def project(self, theta: Array) -> Array:
        """The nearest point of the box to each θ[i, r]."""
        low, high = self.box
        return np.minimum(np.maximum(theta, low[:, None]), high[:, None])

    def point(self, theta: ArrayLike) -> Array:
        """One θ from a caller, checked, as a single replication [i, 1]."""
        return checks.finite("theta", _listed(theta), (self.size,))[:, None]

    def starting_at(self, theta0: ArrayLike) -> "Problem":
        """The same problem from another θ0."""
        return self._but(self.mdp, theta0)

    def with_gamma(self, gamma: float) -> "Problem":
        """The same problem under another discount."""
        return self._but(self.mdp.with_gamma(gamma), self.theta0)

    def starting_anywhere(self) -> "Problem":
        """The same problem with exploring starts: ρ0 is uniform over the states that are not terminal.

        The Learning view still gives the return from the first problem's start.
        """
        playable = self.mdp.playable
        return self._but(self.mdp.with_start(playable / playable.sum()), self.theta0)

    @property
    def exploring(self) -> bool:
        """Whether this came from `starting_anywhere`."""
        return self.own_start is not self.mdp.rho0

    @cached_property
    def as_judged(self) -> "Problem":
        """From its own start."""
        if not self.exploring:
            return self
        return Problem(self.mdp.with_start(self.own_start), self.features, self.theta0, self.bounds)

    def _but(self, mdp: MDP, theta0: ArrayLike) -> "Problem":
        other = Problem(mdp, self.features, theta0, self.bounds, name=self.name)
        vars(other)["own_start"] = self.own_start
        return other

    def __reduce__(self) -> tuple[object, ...]:
        """A copy is built afresh, and leaves the cached solver behind."""
        moved = {"own_start": self.own_start} if self.exploring else {}
        return partial(Problem, name=self.name), (self.mdp, self.features, self.theta0, self.bounds), moved

    def _repr_html_(self) -> str:
        return super()._repr_html_() + self.mdp._repr_html_()

    @cached_property
    def bellman(self) -> Bellman:
        return Bellman(self.mdp)

    @cached_property
    def block(self) -> int:
        """How many replications to advance together: enough to amortise NumPy, few enough for the cache."""
        floats_per_pair = 8 if self.features is None else 8 + self.size
        floats = self.mdp.R.size * floats_per_pair + self.bellman.floats_per_policy
        return int(np.clip(max(2**19 // floats, min(2**20 // floats, 16)), 1, 4096))

    @cached_property
    def _features(self) -> Features | None:
        return None if self.features is None else Features(self.features)

    @cached_property
    def _mask(self) -> Array | None:
        return None if self.mdp.available.all() else self.mdp.available

    def facts(self) -> Mapping[str, object]:
        S, A = self.mdp.R.shape
        return {
            "name": self.name,
            "mdp": f"{S} states, {A} actions, γ = {self.mdp.gamma:g}",
            "features[s, a, i]": "tabular" if self.features is None else self.features,
            "theta0[i]": self.theta0,
            "bounds": np.array(np.broadcast_arrays(*self.bounds)),
        }


def check_problem(problem: object) -> None:
    checks.instance("problem", problem, Problem, "Problem(mdp) or gallery.twin()")


def as_problem(problem: Problem | MDP) -> Problem:
    """A bare MDP gets the tabular class."""
    if isinstance(problem, MDP):
        return Problem(problem)
    check_problem(problem)
    return problem


def _listed(theta: ArrayLike) -> ArrayLike:
    """With one parameter, a bare number is θ too."""
    return np.ravel(theta) if np.isscalar(theta) or getattr(theta, "ndim", None) == 0 else theta


def _box(bounds: tuple[ArrayLike, ArrayLike], size: int) -> tuple[Any, Any]:
    try:
        low, high = (checks.numbers("bounds", bound) for bound in bounds)
        lows, highs = np.broadcast_to(low, size), np.broadcast_to(high, size)
    except (TypeError, ValueError):
        raise ValueError(
            f"bounds must be (low, high), each one number or {size} numbers, but is {bounds!r}"
        ) from None
    for name, ends in ("bounds[0]", lows), ("bounds[1]", highs):
        checks.finite(name, np.where(np.isinf(ends), 0.0, ends), (size,))
    checks.refuse("bounds[0]", lows, lows > highs, "a lower bound cannot exceed its upper bound")
    low_end, high_end = (
        read_only(np.broadcast_to(bound, size).copy()) if bound.ndim else float(bound)
        for bound in (low, high)
    )
    return low_end, high_end
