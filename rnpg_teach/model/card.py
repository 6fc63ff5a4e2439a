"""An MDP's card, as HTML: what it is, its drawing, its solution by state, and what we made of its file."""

from collections.abc import Iterable, Sequence
from html import escape

import numpy as np

from .checks import Array
from .display import listing
from .mdp import MDP
from .numerals import aligned, number
from .optimum import optimal
from .sketch import sketch

MOST_LISTED_OUTCOMES = 6000  # in the table of transitions; twice Taxi's
STYLE = """<style>
.rt-card { text-align: left; overflow-wrap: anywhere; }
.rt-card.rt-card p, .rt-card.rt-card ul { margin: 6px 0; text-align: left; }
.rt-card .rt-parts { display: flex; flex-wrap: wrap; gap: 8px 24px; align-items: flex-start; }
.rt-card.rt-card img { max-width: 100%; height: auto; margin: 0; border-radius: 4px; }
.rt-card .rt-rows { max-height: 24em; max-width: 100%; width: fit-content; overflow: auto; }
.rt-card.rt-card table { margin: 0; border-collapse: collapse; table-layout: auto; font-size: inherit; }
.rt-card.rt-card :is(th, td) { padding: 2px 7px; text-align: left; max-width: none; overflow-wrap: normal; }
.rt-card th { position: sticky; top: 0; background: var(--jp-layout-color0, white); }
.rt-card tbody tr { border-top: 1px solid #8884; }
.rt-card details[open] { content-visibility: auto; contain-intrinsic-size: auto 26em; }
.rt-card summary { margin-top: 6px; cursor: pointer; }
</style>"""


def card(mdp: MDP, more: str = "") -> str:
    """`more` is a sentence to add, such as one on the policy class."""
    solved = optimal(mdp)
    Q = mdp.marked_R + mdp.gamma * mdp.P @ solved.V
    rounding = 1e-11 * (np.abs(mdp.R) + mdp.P @ np.abs(solved.V))  # actions that are this close in Q tie
    best = (Q.max(1, keepdims=True) - Q <= rounding) & ~mdp.terminal[:, None]
    *values, eta = aligned([*solved.V.tolist(), solved.eta])
    S, A = mdp.R.shape
    sentence = (
        f"{mdp.about.sentence} This MDP has {_count(S, 'state')} and {_count(A, 'action')}, with "
        f"γ = {mdp.gamma:g}. The best return from its start is {eta}. {more}"
    )
    picture = sketch(mdp, best, solved.V)
    names = [
        name if label == name else f"{name}: {label}"
        for name, label in zip(mdp.states, mdp.labels, strict=True)
    ]
    by_state = (
        (name, number(mdp.rho0[s], 3) if mdp.rho0[s] else "", values[s], _best_actions(mdp, best[s]))
        for s, name in enumerate(names)
    )
    solution = _table("The solution, by state", ("state", "start", "V*", "best action"), by_state)
    remarks = "".join(f"<li>{escape(remark)}</li>" for remark in readings(mdp))
    return (
        f'{STYLE}<div class="rt-card mathjax_ignore tex2jax_ignore"><p>{escape(sentence.strip())}</p>'
        f'{remarks and f"<ul>{remarks}</ul>"}<div class="rt-parts">{picture}{solution}</div>'
        f"<details{' open' * (not picture)}><summary>Transitions and rewards</summary>"
        f"{_transitions(mdp, names)}</details></div>"
    )


def readings(mdp: MDP) -> list[str]:
    """What was assumed, and what an author should check."""
    found = []
    if mdp.about.assumed_start:
        count = np.count_nonzero(mdp.rho0)
        where = listing(mdp.states, mdp.rho0) + (", each as often" if count > 1 else "")
        found.append(f"No start was given, so it starts in {where}.")
    if mdp.terminal.any():
        found.append(f"Terminal, where nothing more happens: {listing(mdp.states, mdp.terminal)}.")
    links = mdp.P.any(1) & ~np.eye(len(mdp.states), dtype=bool)
    orphans = ~links.any(0) & (mdp.about.assumed_start or mdp.rho0 == 0) & (len(links) > 1)
    if orphans.any():
        found.append(f"Nothing leads to {listing(mdp.states, orphans)} from another state.")
    return [*found, *mdp.about.notes]


def _best_actions(mdp: MDP, best: Array) -> str:
    if best.sum() > 1 and best.all():
        return "any"
    return " or ".join(mdp.actions[a] for a in np.flatnonzero(best)) or "none: terminal"


def _transitions(mdp: MDP, names: Sequence[str]) -> str:
    pairs = np.argwhere(mdp.available & ~mdp.terminal[:, None])
    shown = pairs[np.count_nonzero(mdp.P, axis=2)[tuple(pairs.T)].cumsum() <= MOST_LISTED_OUTCOMES]

    def onward(P: Array) -> str:
        return "; ".join(
            names[t] + (f" ({number(P[t], 4)})" if P[t] < 1 else "") for t in np.flatnonzero(P).tolist()
        )

    rows = ((names[s], mdp.actions[a], number(mdp.R[s, a], 6), onward(mdp.P[s, a])) for s, a in shown)
    table = _table("Transitions", ("state", "action", "mean reward", "next state (probability)"), rows)
    rest = (
        f"<p>These are the first {len(shown):,} of {len(pairs):,} pairs. mdp.P and mdp.R hold them all.</p>"
    )
    return table + rest * (len(shown) < len(pairs))


def _table(name: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    body = "".join("<tr>" + "".join(f"<td>{escape(cell)}</td>" for cell in row) + "</tr>" for row in rows)
    head = "".join(f"<th>{cell}</th>" for cell in header)
    return (
        f'<div class="rt-rows" tabindex="0" role="group" aria-label="{name}">'
        f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>"
    )


def _count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
