"""What must be true of any picture, checked from its figure and its table, and MDPs that try it hard."""

import re

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection, PathCollection, PolyCollection

import rnpg_teach as rt
from rnpg_teach.analysis.cache import readers_code_ran
from rnpg_teach.views.canvas import frame_of
from rnpg_teach.views.effort import Effort
from rnpg_teach.views.overflow import LABEL

SUPERSCRIPT = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹−", "-0123456789-")
DECIMAL = r"−?\d(?:[\d,]*\d)?(?:\.\d+)?"
POWER = r"10([⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+)"


def render(view, *, hurried=False):
    """The frame that a page would show."""
    readers_code_ran()
    effort = Effort(hurried=hurried)
    return frame_of(view, view.compute(effort), complete=effort.complete)


def ladder_mdp(states, scale=1.0, shift=0.0, gamma=0.9):
    """Down or up a rung, with a prize on the top one, which a random walk seldom reaches."""
    rung = np.arange(states)
    P = np.eye(states)[np.clip(rung[:, None] + [-1, 1], 0, states - 1)]
    R = np.outer(rung == states - 1, [0, 1])
    return rt.MDP(P, scale * R + shift, gamma, np.eye(states)[0])


def sparse_mdp(states, actions, scale=1.0, shift=0.0, gamma=0.9, seed=0, unavailable=False):
    """Random, with up to three next states for each pair."""
    rng = np.random.default_rng(seed)
    P = np.zeros((states, actions, states))
    for _ in range(3):
        np.add.at(P, (*np.indices((states, actions)), rng.integers(states, size=(states, actions))), 1 / 3)
    R = scale * rng.random((states, actions)) + shift
    if unavailable:
        R[::2, 0] = -np.inf
    return rt.MDP(P, R, gamma)


def quoted(sentence):
    """Each number in a sentence, with half a unit of its last digit."""
    sentence = re.sub(rf"\((\S+)\s±\s(\S+)\)(×{POWER})", r"\1\3 \2\3", sentence)
    for match in re.finditer(rf"{POWER}|({DECIMAL})(?:×{POWER})?", sentence):
        bare, digits, power = match.groups()
        fewest = 1 if "±" in sentence[max(match.start() - 2, 0) : match.end() + 2] else 2  # digits that count
        mantissa = (digits or "1").replace(",", "").translate(SUPERSCRIPT)
        unit = 10.0 ** int((bare or power or "0").translate(SUPERSCRIPT))
        whole, _, decimals = mantissa.partition(".")
        zeros = min(len(whole) - len(whole.rstrip("0")), len(whole.lstrip("-")) - fewest)
        last = 10.0 ** -len(decimals) if decimals else 10.0 ** max(zeros, 0)
        yield float(mantissa) * unit, 0.5001 * last * unit


def not_in_the_table(view):
    cells = np.array([cell for row in view.table() for cell in row.values() if isinstance(cell, int | float)])
    sentence = re.sub(r"α → 0|K = 1 |Try .*?\. ", "", view.caption())
    return [value for value, half in quoted(sentence) if not (np.abs(cells - value) <= half).any()]


def laid_out(view):
    figure = view.figure()
    FigureCanvasAgg(figure).draw()
    return figure


def unmarked(figure):
    """Each point, in axes' units, that is out of sight with no arrow near where it leaves."""
    lost = []
    for ax in (ax for ax in figure.axes if ax.axison):
        arrows = np.vstack([[[9, 9]], *(line.get_xydata() for line in ax.lines if line.get_gid() == LABEL)])
        for pixels in _pixels(ax):
            places = ax.transAxes.inverted().transform(pixels)
            for place in places[(np.abs(places - 0.5) > 0.502).any(1)]:
                if np.abs(arrows - place.clip(0, 1)).max(1).min() > 0.06:
                    lost.append(place)
    return lost


def _pixels(ax):
    for line in (line for line in ax.lines if line.get_zorder() >= 1):
        yield line.get_transform().transform(line.get_xydata())
    for each in (each for each in ax.collections if each.get_zorder() >= 1):
        if isinstance(each, PathCollection):
            yield ax.transData.transform(np.asarray(each.get_offsets()))
        elif isinstance(each, LineCollection | PolyCollection) and not hasattr(each, "U"):
            yield from (each.get_transform().transform(path.vertices) for path in each.get_paths())
    for patch in (patch for patch in ax.patches if patch.get_zorder() >= 1):
        yield patch.get_transform().transform(patch.get_path().vertices)


def cut_off(figure):
    """Legends, titles and labels that collide, or leave their half, which a narrow page shows alone."""
    faults = []
    for ax in figure.axes:
        half = figure.bbox.splitx(0.5)[int(ax.get_position().x0 > 0.5)]
        parts = [ax.get_legend(), ax._left_title, *([ax.xaxis.label, ax.yaxis.label] if ax.axison else [])]
        for part in filter(None, parts):
            box = part.get_window_extent()
            if box.width and not (half.padded(1).contains(*box.min) and half.padded(1).contains(*box.max)):
                faults.append(part)
        ticks = ax.get_yticklabels() if ax.axison and ax.get_ylabel() else []
        faults += [
            tick for tick in ticks if tick.get_window_extent().overlaps(ax.yaxis.label.get_window_extent())
        ]
    return faults
