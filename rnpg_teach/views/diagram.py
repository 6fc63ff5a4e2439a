"""Draw an MDP with a policy and its occupancy: as a grid, a small graph, or a table of the busiest states.

Everything is in inches, on a panel without axes.
"""

from dataclasses import dataclass

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.patches import Circle, FancyArrowPatch

from ..model.checks import Array
from ..model.mdp import MDP, Grid
from ..model.names import short_names
from ..model.sketch import FILLS, cell_marks
from .panel import AXES_HEIGHT, AXES_WIDTH
from .style import INK, MUTED, NOTE, Look, key

ORANGES, GREYS = colormaps["Oranges"], colormaps["Greys"]
GRAPH_STATES = 6  # the most that a graph has room for
TABLE_STATES, TABLE_ACTIONS = 12, 12  # and a table
TEXT = {**NOTE, "color": INK, "ha": "center", "va": "center", "zorder": 5}


@dataclass(frozen=True)
class Spots:
    """Where there is room to mark the draws of each pair."""

    of_pair: Array  # [s, a]: its spot, or −1 if it is not in the drawing
    centres: Array  # [spot, xy]
    radii: tuple[float, float]
    hole: float = 0.0  # the share of those radii that must stay clear


def draw_mdp(ax: Axes, mdp: MDP, pi: Array, occupancy: Array) -> Spots:
    """Draw it under pi[s, a] and occupancy[s, a], and say where each pair's draws can go."""
    d = occupancy.sum(1)
    # Terminal states often hold most of d, and would wash out the rest.
    live = d[~mdp.terminal]
    shades = ORANGES(0.45 * np.minimum(d / (live.max(initial=0) or 1.0), 1))
    shades[mdp.terminal] = (0.88, 0.89, 0.91, 1)
    key(ax, "time spent, d(s)", marker="s", markersize=9, linewidth=0, color=ORANGES(0.35))
    if mdp.grid:
        spots = _draw_grid(ax, mdp, mdp.grid, pi, d, shades)
    elif len(d) <= GRAPH_STATES and len(mdp.actions) <= 3:
        spots = _draw_graph(ax, mdp, pi, d, shades)
    else:
        spots = _draw_table(ax, mdp, pi, d, shades)
    if mdp.terminal.any():
        label = f"terminal: {d[mdp.terminal].sum():.0%} of d"
        key(ax, label, marker="s", markersize=9, linewidth=0, color="0.85")
    return spots


def _draw_grid(ax: Axes, mdp: MDP, grid: Grid, pi: Array, d: Array, shades: Array) -> Spots:
    side, cells = min(AXES_WIDTH / grid.columns, AXES_HEIGHT / grid.rows), grid.rows * grid.columns
    row, column = np.divmod(np.arange(cells), grid.columns)
    x = AXES_WIDTH / 2 + side * (column - (grid.columns - 1) / 2)
    y = AXES_HEIGHT / 2 - side * (row - (grid.rows - 1) / 2)
    marks, names = cell_marks(mdp, grid), short_names(mdp.labels)
    for cell, mark in enumerate(marks):
        if mark in FILLS and (mdp.terminal[cell] or mark == "cliff"):
            shades[cell] = to_rgba(FILLS[mark])
    _draw_cells(ax, x, y, side, side, shades[:cells])
    moves, played = np.transpose(grid.moves) * [[1], [-1]], (mdp.reachable & ~mdp.terminal)[:cells, None]
    look: Look = {
        "units": "inches",
        "angles": "xy",
        "scale_units": "xy",
        "scale": 1,
        "zorder": 4,
        "minlength": 0,
    }
    if side > 0.6:
        s, a = np.nonzero((pi[:cells] > 0.02) & played)
        reach = moves[:, a] * pi[s, a] * side * 0.47
        look |= {"color": INK, "width": 0.025, "headwidth": 3.5}
        key(ax, "policy π(a|s), by length", marker=">", markersize=5, color=INK)
    else:  # four arrows in so small a cell could not be read
        s, a = np.nonzero(np.eye(pi.shape[1], dtype=bool)[pi[:cells].argmax(1)] & played)
        reach = moves[:, a] * side * 0.62
        sure = np.clip((pi[s, a] * pi.shape[1] - 1) / max(pi.shape[1] - 1, 1), 0, 1)
        look |= {
            "color": [to_rgba(INK, 0.3 + 0.7 * each) for each in sure],
            "width": side / 13,
            "pivot": "middle",
        }
        key(ax, "likeliest action; darker is surer", marker=">", markersize=5, color=INK)
    if len(s):
        ax.quiver(x[s], y[s], *reach, **look)
    if side > 0.9:
        for (across, up), chance in zip(np.transpose([x[s], y[s]] + 0.6 * reach), pi[s, a], strict=True):
            if chance > 0.25:
                ax.text(across, up + 0.13, f"{chance:.2f}", **{**TEXT, "fontsize": 7.5})
    corner: Look = TEXT | {"fontsize": 8 if side > 0.6 else 7}
    on_right: Look = corner | {"ha": "right", "va": "bottom"}
    for cell, mark in enumerate(marks):
        if side > 0.6:
            share = "<1%" if 0 < d[cell] < 0.005 else f"{d[cell]:.0%}"
            ax.text(x[cell] + 0.46 * side, y[cell] - 0.46 * side, share, **on_right)
        if side > 0.9:
            ax.text(x[cell], y[cell] + 0.37 * side, names[cell], **TEXT)
        if mark and side > 0.2 and not (side > 0.9 and mark in names[cell]):
            # A cell with no arrow has room for the word.
            words: Look = corner | {"fontweight": "bold", "fontsize": min(8, side * 22)}
            if played[cell, 0]:
                words |= {"ha": "left", "va": "bottom", "fontsize": min(8, side * 17)}
                words["bbox"] = {"color": "white", "pad": 0.2}
                ax.text(x[cell] - 0.46 * side, y[cell] - 0.47 * side, mark, **words)
            else:
                ax.text(x[cell], y[cell], mark, **words)
    # Towards where each action leads; in a corridor, below its arrow.
    offsets = side * (0.27 * moves.T - [0, 0 if moves[1].any() else 0.19])
    of_pair = np.full(pi.shape, -1)
    of_pair[:cells] = np.arange(pi[:cells].size).reshape(cells, -1)
    centres = np.column_stack([x, y])[:, None] + offsets
    return Spots(of_pair, centres.reshape(-1, 2), (0.19 * side, (0.19 if moves[1].any() else 0.15) * side))


def _draw_graph(ax: Axes, mdp: MDP, pi: Array, d: Array, shades: Array) -> Spots:
    angle = np.pi - 2 * np.pi * np.arange(len(d)) / len(d)
    centre, outward = np.array([AXES_WIDTH, AXES_HEIGHT]) / 2, np.column_stack([np.cos(angle), np.sin(angle)])
    stretch, radius = ((1.1, 1.0), 0.55) if len(d) <= 2 else ((1.45, 1.08), 0.4)
    places = centre + outward * stretch
    onward = np.einsum("sa,sat->st", pi, mdp.P)
    states, actions = short_names(mdp.labels, 11), short_names(mdp.actions, 11)
    for s, place in enumerate(places):
        ax.add_patch(
            Circle(tuple(place), radius, facecolor=shades[s], edgecolor=MUTED, zorder=3, clip_on=False)
        )
        best = int(pi[s].argmax())
        choice = "" if mdp.terminal[s] else f"\n{actions[best]}\n{pi[s, best]:.0%}"
        label = f"d = {d[s]:.0%}\n{states[s]}{choice}"
        ax.text(place[0], place[1], label, **{**TEXT, "fontsize": 7.5 if len(d) > 2 else 9.5})
    for s, t in zip(*np.nonzero(onward > 0.005), strict=True):
        if s == t:
            side = outward[s] if abs(outward[s, 0]) > 0.99 else np.array([np.sign(outward[s, 0]) or 1, 0])
            across = np.array([-side[1], side[0]])
            ends, bend = [places[s] + radius * (0.9 * side + 0.44 * k * across) for k in (-1, 1)], 1.5
        else:
            along = (places[t] - places[s]) / np.linalg.norm(places[t] - places[s])
            aside = np.array([along[1], -along[0]])
            ends = [
                places[s] + radius * (0.96 * along + 0.28 * aside),
                places[t] + radius * (0.28 * aside - 0.96 * along),
            ]
            bend = 0.12
        look: Look = {
            "color": INK,
            "linewidth": 0.3 + 2.2 * onward[s, t],
            "mutation_scale": 10,
            "clip_on": False,
        }
        arc = f"arc3,rad={bend}"
        ax.add_patch(FancyArrowPatch(*map(tuple, ends), arrowstyle="-|>", connectionstyle=arc, **look))
    key(ax, "next state under π, by width", marker=">", markersize=5, color=INK)
    return Spots(np.indices(pi.shape)[0], places, (1.4 * radius, 1.4 * radius), hole=0.77)


def _draw_table(ax: Axes, mdp: MDP, pi: Array, d: Array, shades: Array) -> Spots:
    states = np.sort(np.argsort(-d, kind="stable")[:TABLE_STATES])
    actions = np.sort(np.argsort(-(d @ pi), kind="stable")[:TABLE_ACTIONS])
    height, width = min(AXES_HEIGHT / (len(states) + 1), 0.35), (AXES_WIDTH - 0.7) / (len(actions) + 1)
    y = AXES_HEIGHT - height * (np.arange(len(states) + 1) + 0.5)
    x = 0.7 + width * (np.arange(len(actions) + 1) + 0.5)
    small = {**TEXT, "fontsize": 8 if width > 0.4 else 6.5}
    _draw_cells(ax, np.full(len(states), x[0]), y[1:], width, height, shades[states])
    chances = pi[np.ix_(states, actions)]
    greys = GREYS(0.45 * chances.ravel())
    _draw_cells(ax, np.tile(x[1:], len(states)), np.repeat(y[1:], len(actions)), width, height, greys)
    headings, names = short_names(mdp.actions, int(width * 16)), short_names(mdp.labels, 20)
    for place, name in zip(x, ["d(s)", *(headings[a] for a in actions)], strict=True):
        ax.text(place, y[0], name, **small)
    for place, s, row in zip(y[1:], states, chances, strict=True):
        ax.text(0.65, place, names[s], **{**small, "ha": "right"})
        ax.text(x[0], place, f"{d[s]:.1%}", **small)
        for column, a in enumerate(actions):
            if mdp.available[s, a] and not mdp.terminal[s] and row[column] >= 0.005:
                ax.text(x[column + 1], place, f"{row[column]:.0%}", **small)
    part = "" if len(states) == len(d) else f", {len(states)} busiest of {len(d):,} states"
    part += "" if len(actions) == pi.shape[1] else f", {len(actions)} of {pi.shape[1]:,} actions"
    key(ax, f"policy π(a|s){part}", marker="s", markersize=9, linewidth=0, color="0.65")
    of_pair = np.full(pi.shape, -1)
    of_pair[np.ix_(states, actions)] = np.arange(chances.size).reshape(chances.shape)
    centres = np.column_stack([np.tile(x[1:], len(states)), np.repeat(y[1:], len(actions))])
    if width <= 0.5:
        return Spots(of_pair, centres, (0.45 * width, 0.42 * height))
    centres[:, 0] += width / 4 + 0.08  # beside the cell's own number
    return Spots(of_pair, centres, (width / 4 - 0.08, 0.42 * height))


def _draw_cells(ax: Axes, x: Array, y: Array, width: float, height: float, colours: Array) -> None:
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * (width / 2, height / 2)
    cells = np.column_stack([x, y])[:, None] + corners
    edge = min(1.5, 4 * height)
    ax.add_collection(PolyCollection(cells, facecolors=colours, edgecolors="white", linewidths=edge), False)
