"""The bias of ĝ on twin when each run steers itself, and when all replay one recorded path."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from matplotlib.axes import Axes

from ..algorithm.run import run
from ..algorithm.settings import Settings
from ..analysis.bias import CLEAR, PooledBias, bias
from ..model import checks, gallery
from ..model.checks import Array
from .controls import Choice, Control, Slider
from .effort import Effort, remembered
from .landscape import draw_landscape, landscape, plane
from .numerals import number
from .panel import Axis, Panel
from .style import EXACT, Look, k_colour, key, points
from .view import Row, View

STEPS, REPLICATIONS, SHOWN = 32, 4096, 12
PATHS = {"adaptive": "adaptive: steered by its batches", "frozen": "frozen: a recording"}


@dataclass(frozen=True)
class SteeringNumbers:
    paths: Array  # [run, n, i]
    bins: PooledBias


def measure(settings: Settings, path: str, replications: int) -> SteeringNumbers:
    twin = gallery.twin()
    paths = run(twin, settings, steps=STEPS, replications=SHOWN, seed=1).theta
    recording = paths[0] if path == "frozen" else None
    # Another seed, so that no replication draws the batches that made the recording.
    bins = bias(twin, settings, steps=STEPS, replications=replications, seed=0, path=recording).bins
    return SteeringNumbers(paths if recording is None else paths[:1], bins)


@dataclass(frozen=True)
class SteeringView(View[SteeringNumbers]):
    path: str = "adaptive"
    K: int = 5

    controls: ClassVar[Mapping[str, Control]] = {
        "path": Choice("Path", PATHS),
        "K": Slider("Window K", range(1, 11)),
    }

    def __post_init__(self) -> None:
        checks.one_of("path", self.path, list(PATHS))

    @property
    def settings(self) -> Settings:
        return Settings(K=self.K, B=4, alpha=0.03)

    def compute(self, effort: Effort) -> SteeringNumbers:
        return remembered(measure, self.settings, self.path, effort.allow(REPLICATIONS, 1024))

    def panels(self, numbers: SteeringNumbers) -> tuple[Panel, Panel]:
        twin = gallery.twin()
        ticks = tuple((j, _span(numbers.bins, j)) for j in range(len(numbers.bins.start)))
        iterations = Axis("iterations", -0.5, len(ticks) - 0.5, ticks=ticks)
        return (
            Panel("Where θ goes", *plane(twin, landscape(twin, self.settings.damping))),
            Panel("The bias of ĝ on the way", iterations, Axis("E[ĝ − ∇η]", -0.01, 0.01)),
        )

    def draw(self, left: Axes, right: Axes, numbers: SteeringNumbers) -> None:
        twin, bins, colour = gallery.twin(), numbers.bins, k_colour(self.K)
        draw_landscape(left, twin, landscape(twin, self.settings.damping), arrows=False)
        left.plot(*numbers.paths.T, ".-", color=colour, linewidth=0.8, markersize=2.5)
        label = "every run replays this path" if self.path == "frozen" else f"{SHOWN} of the runs"
        key(left, label, color=colour, marker=".")
        for i, (marker, face) in enumerate((("o", colour), ("s", "white"))):
            x = np.arange(len(bins.start)) + 0.16 * (i - 0.5)
            look: Look = {"color": colour, "marker": marker, "facecolor": face, "label": f"parameter {i + 1}"}
            points(right, x, bins.gradient[:, i], bins.gradient_se[:, i], **look)
        right.axhline(0, label="no bias", **EXACT)

    def describe(self, numbers: SteeringNumbers) -> str:
        if self.K == 1:
            return "At K = 1 the bias is exactly 0 on either path: no batch is used after it has steered θ."
        norm = numbers.bins.gradient_norm
        size, error = norm.value[-1], norm.error[-1]
        verdict = "clear of the noise" if size > CLEAR * error else "which is no more than noise"
        return (
            f"On the {self.path} path the bias measured over iterations {_span(numbers.bins, -1)} has length "
            f"{number(size)}, with a standard error of {number(error)}, {verdict}."
        )

    def rows(self, numbers: SteeringNumbers) -> list[Row]:
        bins = numbers.bins
        return [
            {
                "first_iteration": int(bins.start[j]),
                "last_iteration": int(bins.stop[j] - 1),
                "parameter": i + 1,
            }
            | {"bias": float(bins.gradient[j, i]), "standard_error": float(bins.gradient_se[j, i])}
            for j, i in np.ndindex(bins.gradient.shape)
        ]


def _span(bins: PooledBias, j: int) -> str:
    first, last = bins.start[j], bins.stop[j] - 1
    return str(first) if first == last else f"{first}–{last}"
