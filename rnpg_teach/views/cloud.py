"""Many estimates ĝ at once: in the plane with two parameters, and otherwise as distances from their mean.

With many parameters, any two are 0 in most estimates and huge in a few. A length sees them all.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ..analysis.table import Row
from ..analysis.variance_curves import Curves
from ..model.checks import Array
from ..model.names import short_names
from ..model.problem import Problem
from .ellipse import ellipse
from .panel import Axis, Panel
from .style import EXACT, key, parameter_name
from .view import tabulate


def cloud_panel(problem: Problem, exact: Curves, cloud: Array) -> Panel:
    """`cloud` holds VNPG's estimates, so that the axes hold still while K moves."""
    if exact.covariances is None:
        far = Axis.around("distance of ĝ from its mean", 0, cloud, 1.2 * np.sqrt(exact.totals["long_run"][0]))
        return Panel("How far each estimate misses", column_axis(), far, grid=False)
    reach = 2.5 * np.sqrt(np.maximum(np.diag(exact.covariances[0]), 0))
    x, y = (
        Axis.around(f"estimate of ∂η/∂{parameter_name(problem, i)}", cloud[:, i], ends)
        for i, ends in enumerate(np.transpose([exact.gradient - reach, exact.gradient + reach]))
    )
    return Panel("Estimates around the true gradient", x, y)


def column_axis(pins: Sequence[str] = ()) -> Axis:
    names = short_names(["VNPG", "this K", *(pin.partition(" (")[0] for pin in pins)], 50 // (2 + len(pins)))
    ticks = tuple((column + 0.5, name) for column, name in enumerate(names))
    return Axis("one mark for each estimate", -0.05, len(names) + 0.05, ticks=ticks)


def draw_cloud(ax: Axes, column: int, cloud: Array, exact: Curves, K: int, **marks: Any) -> None:
    """The estimates, and their exact spread if a formula gives it. Distances stand in a `column`."""
    if exact.covariances is None:
        ax.plot(column + np.linspace(0.1, 0.9, len(cloud)), cloud, linewidth=0, **marks)
        outline = np.array(
            [[column + 0.03, column + 0.97], [np.sqrt(exact.totals["frozen_path"][K - 1])] * 2]
        )
    else:
        ax.plot(*cloud.T, linewidth=0, **marks)
        spread, axes = np.linalg.eigh(exact.covariances[K - 1])
        outline = exact.means[K - 1, :, None] + axes * np.sqrt(np.maximum(spread, 0)) @ ellipse(np.eye(2), 2)
    if exact.applies:
        ax.plot(*outline, **EXACT)


def draw_truth(ax: Axes, exact: Curves, *, outlined: bool) -> None:
    if outlined:
        spread = "exact root mean square, √variance" if exact.covariances is None else "exact, two deviations"
        key(ax, spread, **EXACT)
    if exact.covariances is not None:
        ax.plot(*exact.gradient, "P", color="black", mec="white", ms=10, zorder=6, label="exact ∇η")


def cloud_rows(cloud: Array, exact: Curves, K: int, **more: Any) -> list[Row]:
    each: Row = {"K": K, "replication": range(len(cloud)), **more}
    if exact.covariances is None:
        typical = {"exact": np.sqrt(exact.totals["frozen_path"][K - 1])} if exact.applies else {}
        return tabulate(quantity="distance", **typical, simulated=cloud, **each)
    return [
        row
        for i, true in enumerate(exact.gradient)
        for row in tabulate(quantity=f"gradient[{i}]", exact=true, simulated=cloud[:, i], **each)
    ]
