"""An MDP as SVG: a graph of its transitions if it is small, or else its grid. A point is a complex x + iy."""

from base64 import b64encode
from html import escape
from typing import Any

import numpy as np

from .checks import Array
from .mdp import MDP, Grid
from .names import short_names
from .numerals import number

MOST_STATES, MOST_OUTCOMES = 8, 24  # of a graph
MOST_CELLS = 400  # of a grid
INK, MUTED, BEST = "#1c2127", "#59636e", "#b3470a"
FILLS = {"goal": "#cdebd3", "hole": "#b9c4d0", "cliff": "#b9c4d0", "end": "#dfe3e8"}
RADIUS, LETTER, LINE = 36, 7.2, 14  # in pixels: a state's radius, a letter's width and a line's height

Box = tuple[complex, complex]  # its centre, and half its width and height


def sketch(mdp: MDP, best: Array, V: Array | None) -> str:
    """An image as HTML, or nothing if the MDP is too large. It marks the actions best[s, a].

    A grid's cells show V[s], or with no V their rewards.
    """
    if len(mdp.states) <= MOST_STATES and np.count_nonzero(mdp.P[~mdp.terminal]) <= MOST_OUTCOMES:
        return _graph(mdp, best)
    if mdp.grid and mdp.grid.rows * mdp.grid.columns <= MOST_CELLS:
        return _grid(mdp, mdp.grid, best, V)
    return ""


def cell_marks(mdp: MDP, grid: Grid) -> list[str]:
    """A word for each cell. Starts are marked only if they are few."""
    starts = (mdp.rho0 > 0) & (np.count_nonzero(mdp.rho0) <= max(len(mdp.rho0) // 8, 1))
    marks = grid.marks or ("",) * (grid.rows * grid.columns)
    return [mark or ("start" if starts[s] else "end" * bool(mdp.terminal[s])) for s, mark in enumerate(marks)]


def _graph(mdp: MDP, best: Array) -> str:
    S, names, actions = len(mdp.states), short_names(mdp.labels, 20), short_names(mdp.actions, 14)
    outward = -np.exp(2j * np.pi * np.argsort(_tour(mdp)) / S)
    reach = 0 if S == 1 else 100 + 14 * S
    places = reach * (1.45 * outward.real + 1j * outward.imag)
    taken: list[Box] = [(place, RADIUS * (1 + 1j)) for place in places]
    lines, labels = [], []
    links = mdp.P.any(1) & ~mdp.terminal[:, None]
    curves = {(s, t): _curve(places[s], places[t], outward[s]) for s, t in np.argwhere(links).tolist()}
    for (s, t), curve in curves.items():
        choices = np.flatnonzero(mdp.P[s, :, t])
        lines.append(_arrow(curve, BEST if best[s, choices].any() else MUTED))
        words = [
            actions[a]
            + (f": {100 * mdp.P[s, a, t]:.3g}%" if mdp.P[s, a, t] < 1 else "")
            + (f" [{'+' * bool(mdp.R[s, a] > 0)}{number(mdp.R[s, a], 4)}]" if mdp.R[s, a] else "")
            for a in choices
        ]
        half = complex(LETTER * max(map(len, words)) + 4, LINE * len(words)) / 2
        if s == t:
            spots = curve[[len(curve) // 2]] + _clear_of(outward[s], half)
        else:  # the middle of its own arrow if that is free, and otherwise the nearest part that is
            spots = curve[np.argsort(np.abs(np.arange(len(curve)) - 0.42 * len(curve)))[:-8]]
        others = np.concatenate([[1e6], *(each for pair, each in curves.items() if pair != (s, t))])
        centre = min(spots, key=lambda spot: _overlap((spot, half), taken, others))
        taken.append((centre, half))
        labels.append(_rectangle(centre, half, "white"))
        for k, (word, a) in enumerate(zip(words, choices, strict=True)):
            place = centre + 1j * LINE * (k - (len(words) - 1) / 2)
            labels.append(_text(place, word, BEST if best[s, a] else MUTED, bold=best[s, a]))
    for s, place in enumerate(places):
        fill, width = FILLS["end"] if mdp.terminal[s] else "white", 3 if mdp.rho0[s] else 1
        circle = f'cx="{place.real:.1f}" cy="{place.imag:.1f}" r="{RADIUS}" stroke-width="{width}"'
        labels.append(f'<circle {circle} fill="{fill}" stroke="{INK}"/>')
        rows = [(row, INK) for row in _in_two_lines(names[s])]
        rows += [("start" + f" {mdp.rho0[s]:.0%}" * bool(mdp.rho0[s] < 1), MUTED)] * bool(mdp.rho0[s])
        for k, (row, colour) in enumerate(rows):
            labels.append(
                _text(place + 13j * (k - (len(rows) - 1) / 2), row, colour, size=11, bold=colour == INK)
            )
    key = "action: chance [mean reward of the action]. Thick rings are starts."
    key += " Best actions are bold." * bool(best.any())
    return _svg([*lines, *labels], taken, key)


def _grid(mdp: MDP, grid: Grid, best: Array, V: Array | None) -> str:
    side, parts = max(min(640 // grid.columns, 76), 52), []
    names = short_names(mdp.labels, side // 7)
    for s, mark in enumerate(cell_marks(mdp, grid)):
        centre = side * complex(s % grid.columns, s // grid.columns)
        parts.append(_rectangle(centre, side * (0.5 + 0.5j), FILLS.get(mark, "white"), "#c4cad1"))
        label = mark or names[s]
        parts.append(_text(centre - 0.34j * side, label, INK if mark else MUTED, size=10, bold=bool(mark)))
        if mdp.reachable[s] and not mdp.terminal[s]:
            rewards = (number(each, 3) for each in np.unique(mdp.R[s, mdp.available[s]])[::-1][:2] if each)
            figure = ", ".join(rewards) if V is None else number(V[s], 3)
            parts.append(_text(centre + 0.35j * side * (V is not None), figure, INK, size=10))
            moves = [complex(*grid.moves[a]) * side * 0.2 for a in np.flatnonzero(best[s])]
            parts += [
                _arrow(centre + move * np.array([-(len(moves) == 1), 1]), BEST) for move in moves if move
            ]
    corner = side * complex(grid.columns, grid.rows) / 2
    if V is None:
        key = f"Actions: {', '.join(short_names(mdp.actions))}. Numbers are their rewards."
    else:
        key = "Arrows are best actions, over V*."
    return _svg(parts, [(corner - side * (0.5 + 0.5j), corner)], key)


def _tour(mdp: MDP) -> list[int]:
    """The states in the order of a depth-first walk from the start, so that most arrows join neighbours."""
    order: list[int] = []
    waiting = sorted(range(len(mdp.states)), key=lambda s: (mdp.rho0[s], -s))
    while waiting:
        if (s := waiting.pop()) not in order:
            order.append(s)
            waiting += sorted(
                np.flatnonzero(mdp.P[s].any(0)).tolist(), key=lambda t: (not mdp.terminal[t], -t)
            )
    return order


def _curve(start: complex, end: complex, outward: complex) -> Array:
    """From rim to rim. It bends to its own left, so that the way back is another line."""
    along = np.linspace(0, 1, 61)
    if start == end:
        points = start + outward * (RADIUS + 6 - 20 * np.exp(2j * np.pi * along))
    else:
        points = start + (end - start) * along * (1 - 130j * (1 - along) / abs(end - start))
    return points[(np.abs(points - start) > RADIUS + 1) & (np.abs(points - end) > RADIUS + 1)]


def _overlap(box: Box, taken: list[Box], lines: Array) -> float:
    """The area that it shares with other boxes, and a little for each piece of an arrow that it hides."""
    centre, half = box
    gaps = (half + size - _abs_parts(centre - other) for other, size in taken)
    near = half - _abs_parts(lines - centre)
    return sum(max(gap.real, 0) * max(gap.imag, 0) for gap in gaps) + 3 * np.sum(
        (near.real > 0) & (near.imag > 0)
    )


def _abs_parts(z: Any) -> Any:
    return np.abs(z.real) + 1j * np.abs(z.imag)


def _clear_of(direction: complex, half: complex) -> complex:
    """How far a box must move in this direction to uncover its own centre."""
    return direction * (4 + 1 / max(abs(direction.real) / half.real, abs(direction.imag) / half.imag))


def _in_two_lines(name: str) -> list[str]:
    """Broken at the space that is nearest its middle, unless it fits on one line."""
    if len(name) <= 10:
        return [name]
    cuts = [k for k, letter in enumerate(name) if letter == " " and max(k, len(name) - k) <= 11]
    cut = min(cuts, key=lambda k: abs(2 * k - len(name)), default=len(name) // 2)
    return [name[:cut], name[cut:].strip()]


def _arrow(points: Array, colour: str) -> str:
    tip, heading = points[-1], (points[-1] - points[-2]) / abs(points[-1] - points[-2])
    line, head = (
        " ".join(f"{z.real:.1f},{z.imag:.1f}" for z in part)
        for part in (points, tip + heading * np.array([1, -7 + 3.5j, -7 - 3.5j]))
    )
    stroke = f'fill="none" stroke="{colour}" stroke-width="{1.8 if colour == BEST else 1}"'
    return f'<polyline points="{line}" {stroke}/><polygon points="{head}" fill="{colour}"/>'


def _rectangle(centre: complex, half: complex, fill: str, stroke: str = "none") -> str:
    corner, size = centre - half, 2 * half
    place = f'x="{corner.real:.1f}" y="{corner.imag:.1f}" width="{size.real:.1f}" height="{size.imag:.1f}"'
    return f'<rect {place} fill="{fill}" stroke="{stroke}"/>'


def _text(place: complex, words: str, colour: str, *, size: int = 12, bold: bool = False) -> str:
    look = f'fill="{colour}" font-size="{size}" font-weight="{700 if bold else 400}"'
    legible = "".join(letter if letter.isprintable() else "\ufffd" for letter in words)  # XML has no controls
    return f'<text x="{place.real:.1f}" y="{place.imag + size / 3:.1f}" {look}>{escape(legible)}</text>'


def _svg(parts: list[str], boxes: list[Box], key: str) -> str:
    corners = np.array([centre + way * half for centre, half in boxes for way in (-1, 1)])
    middle = complex(corners.real.min() + corners.real.max(), corners.imag.min() + corners.imag.max()) / 2
    half = complex(max(np.ptp(corners.real), 5.6 * len(key)) + 20, np.ptp(corners.imag) + 36) / 2
    middle += 10j
    corner, size = middle - half, 2 * half
    frame = f"{corner.real:.0f} {corner.imag:.0f} {size.real:.0f} {size.imag:.0f}"
    drawing = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{frame}" width="{size.real:.0f}" '
        f'height="{size.imag:.0f}" font-family="Arial, Helvetica, sans-serif" text-anchor="middle">'
        f"{_rectangle(middle, half, 'white')}{''.join(parts)}"
        f"{_text(middle + 1j * (half.imag - 11), key, MUTED, size=11)}</svg>"
    )
    address = f"data:image/svg+xml;base64,{b64encode(drawing.encode()).decode()}"
    return f'<img src="{address}" alt="The MDP, drawn. {escape(key)}" style="max-width:100%;height:auto">'
