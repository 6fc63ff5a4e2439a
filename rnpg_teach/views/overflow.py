"""Nothing leaves the axes unmarked: an arrow on their edge points to whatever lies beyond it.

Every picture passes through here, so no view clips or marks its own data.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.path import Path
from matplotlib.quiver import Quiver
from matplotlib.transforms import Affine2D

from ..model.checks import Array
from .style import MUTED, SCENERY, Look, key

LABEL = "beyond the axes"
PLACES = 20  # for arrows of one colour, along one edge
SLACK = 1e-3  # of the axes' size; a point on the edge is in sight

_UP = Path.make_compound_path(Path([(0, -2), (0, 0)]), Path([(-0.6, -0.8), (0, 0), (0.6, -0.8)]))  # tip at 0
ARROWS = [_UP.transformed(Affine2D().rotate_deg(turn)) for turn in (90, 180, -90, 0)]  # left, down, right, up
LOOK: Look = {"linestyle": "", "fillstyle": "none", "markersize": 17, "markeredgewidth": 1.3}


def mark_overflow(ax: Axes) -> None:
    if not ax.axison:
        return
    marks: dict[tuple[tuple[float, ...], int], dict[int, Array]] = defaultdict(dict)
    to_axes = ax.transAxes.inverted()
    for points, transform, colours in _drawn(ax):
        places = to_axes.transform(transform.transform(np.clip(points, -1e200, 1e200)))
        excess = np.hstack([-places, places - 1])  # beyond each edge, in the order of ARROWS
        outside = np.flatnonzero(excess.max(1) > SLACK)
        if not len(outside):
            continue
        shades = to_rgba_array(colours)[:, :3]
        for k in outside:
            edge, place = int(excess[k].argmax()), np.clip(places[k], 0, 1)
            colour = tuple(shades[k * len(shades) // len(places)])
            marks[colour, edge].setdefault(round(PLACES * place[1 - edge % 2]), place)
    for (colour, edge), spots in marks.items():
        on_top: Look = {"transform": ax.transAxes, "clip_on": False, "zorder": 9, "gid": LABEL}
        ax.plot(*np.transpose([*spots.values()]), marker=ARROWS[edge], color=colour, **LOOK, **on_top)
    if marks:
        centred = _UP.transformed(Affine2D().translate(0, 1))
        key(ax, LABEL, marker=centred, color=MUTED, **LOOK | {"markersize": 8})


def _drawn(ax: Axes) -> Iterator[tuple[Array, Any, Any]]:
    """The points [k, xy] of each thing that a view drew, their transform, and their colour or colours."""
    artist: Any
    for artist in (*ax.lines, *ax.collections, *ax.patches):
        if artist.get_zorder() < SCENERY:
            continue
        if isinstance(artist, Line2D):
            if len(points := np.asarray(artist.get_xydata())):
                yield points, artist.get_transform(), artist.get_color()
            continue
        edge, face = to_rgba_array(artist.get_edgecolor()), to_rgba_array(artist.get_facecolor())
        colours = next((each for each in (edge, face) if each[:, 3].any()), MUTED)
        if isinstance(artist, Quiver):
            yield artist.get_offsets() + np.column_stack([artist.U, artist.V]), ax.transData, colours
        elif isinstance(artist, PathCollection):
            yield np.ma.filled(artist.get_offsets(), np.nan), artist.get_offset_transform(), colours
        elif paths := [artist.get_path()] if isinstance(artist, Patch) else artist.get_paths():
            yield np.vstack([path.vertices for path in paths]), artist.get_transform(), colours
