"""A problem as the arrays of an .npz file, and back again."""

import io
from typing import Any

import numpy as np

from .. import checks
from ..display import listing
from ..mdp import MDP, Grid
from ..problem import Problem
from .outcomes import NO_DISCOUNT, Start, start_distribution
from .suspects import filled_like, named_like

REMEDIES = {
    "start": "Name it 'rho0' if that is what it is, or remove it",
    "terminal": "Remove it, and make each terminal state loop and pay nothing",
    "gamma": "Name it 'gamma', or remove it",
    "features": "Name it 'features', or remove it",
    "mask": "Remove it, and give each unavailable action a reward of -inf",
}


def read_archive(
    content: bytes, name: str, gamma: float | None, start: Start | None, default_gamma: float | None
) -> Problem:
    try:
        with np.load(io.BytesIO(content), allow_pickle=False) as archive:
            held = {key: np.asarray(archive[key]) for key in archive.files}
    except Exception as error:  # NumPy, zipfile and zlib each raise their own
        raise ValueError(f"This is not an .npz of plain arrays; pickles are never read ({error}).") from None
    given = {"terminal": False, "start": "rho0" in held or start is not None, "features": "features" in held}
    given["gamma"] = "gamma" in held or gamma is not None

    def take(key: str, otherwise: Any = None) -> Any:
        """Whatever is still held at the end has been left unread."""
        return held.pop(key).tolist() if key in held else otherwise

    own = take("gamma", default_gamma)
    discount = own if gamma is None else gamma
    for key, found in ("P", "P" in held), ("R", "R" in held), ("gamma", discount is not None):
        if not found:
            raise ValueError(
                f"It holds no array named {key}. It needs P and R, and gamma unless that is given."
            )
    grid = None
    if "grid" in held:
        rows, columns = checks.finite("grid", take("grid"), (2,)).astype(int).tolist()
        moves = checks.finite("moves", take("moves", ()), ("actions", 2)).astype(int).tolist()
        grid = Grid(rows, columns, tuple(map(tuple, moves)), tuple(map(str, np.ravel(take("marks", ())))))
    arrays = held.pop("P"), held.pop("R"), discount, take("rho0")
    mdp = MDP(*arrays, take("states"), take("actions"), grid=grid, actions_first=take("actions_first"))
    mdp = mdp if start is None else mdp.with_start(start_distribution(start, mdp.states))
    policy_class: dict[str, Any] = {
        key: held.pop(key) for key in ("features", "theta0", "bounds") if key in held
    }
    sentence, labels = str(take("sentence", "")), tuple(map(str, np.ravel(take("labels", ()))))
    if len(labels) not in (0, len(mdp.states)):
        raise ValueError(f"labels must hold {len(mdp.states)} names, but holds {len(labels)}.")

    lacking = [kind for kind in given if not given[kind]]
    for key, array in held.items():
        by_state = array.shape == mdp.rho0.shape and filled_like(array.tolist(), mdp.states, lacking)
        mask = array.dtype == bool and array.shape[:2] == mdp.R.shape and "mask"
        if kind := named_like(key, lacking) or by_state or mask:
            raise ValueError(f"It holds an array {key!r}. {REMEDIES[kind]}.")
    notes = [] if given["gamma"] else [NO_DISCOUNT]
    if held:
        notes.append(f"Left unread: {listing(list(held))}.")
    return Problem(
        mdp.described(sentence=sentence, labels=labels, notes=tuple(notes)), name=name, **policy_class
    )


def archive_of(mdp: MDP, problem: Problem | None) -> bytes:
    arrays: dict[str, Any] = {"P": mdp.P, "R": mdp.marked_R, "gamma": mdp.gamma, "rho0": mdp.rho0}
    arrays |= {
        "states": mdp.states,
        "actions": mdp.actions,
        "sentence": mdp.about.sentence,
        "labels": mdp.about.labels,
    }
    if mdp.grid:
        arrays |= {
            "grid": (mdp.grid.rows, mdp.grid.columns),
            "moves": mdp.grid.moves,
            "marks": mdp.grid.marks,
        }
    if problem:
        arrays |= {"theta0": problem.theta0, "bounds": np.broadcast_arrays(*problem.bounds)}
        arrays |= {} if problem.features is None else {"features": problem.features}
    file = io.BytesIO()
    np.savez_compressed(file, **arrays)
    return file.getvalue()
