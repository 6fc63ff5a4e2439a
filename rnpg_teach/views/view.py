"""A view is a picture as a value: its fields are its settings, and equal fields give an equal picture."""

import io
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import partial
from os import PathLike, fspath
from pathlib import Path
from typing import IO, Any, ClassVar, Generic, Self, TypeVar

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox
from numpy.typing import ArrayLike

from ..algorithm.experiment import check_arguments
from ..algorithm.settings import Settings
from ..analysis.budget import affordable, affordable_steps
from ..analysis.cache import readers_code_ran
from ..analysis.ladder import nearest
from ..analysis.scales import (
    batch_factor,
    enough_draws,
    nothing_to_learn_at_start,
    step_sizes_for,
    time_scale,
)
from ..analysis.table import Row as Row
from ..analysis.table import Table
from ..model import checks, gallery
from ..model.mdp import MDP
from ..model.problem import Problem, as_problem
from ..model.writing import write_file
from .controls import ALPHA, CONTROLS, Control
from .effort import USUAL_SECONDS, Effort
from .overflow import mark_overflow
from .panel import Layout, Panel, legend_above, new_figure, set_up
from .single import COLUMN, draw_alone, filling
from .style import NOTE, Look

Numbers = TypeVar("Numbers")

SETTINGS = frozenset(setting.name for setting in fields(Settings))
NOTHING_TO_LEARN = (
    "In every state that is visited, each action is as good as another. The gradient and its estimates are "
    "zero, so there is nothing to learn, and any difference in the picture is rounding."
)


def tabulate(**columns: ArrayLike) -> list[Row]:
    """Rows of plain Python values, from columns. A single value is repeated down its column."""
    cells = [column.tolist() for column in np.broadcast_arrays(*columns.values())]
    return [dict(zip(columns, row, strict=True)) for row in zip(*cells, strict=True)]


@dataclass(frozen=True)
class View(ABC, Generic[Numbers]):
    """Some panels and a sentence. A subclass computes its numbers once, and the rest only reads them."""

    controls: ClassVar[Mapping[str, Control]] = {}  # for a subclass's own fields

    @property
    def layout(self) -> Layout:
        return Layout()

    @abstractmethod
    def compute(self, effort: Effort) -> Numbers: ...

    @abstractmethod
    def panels(self, numbers: Numbers) -> Sequence[Panel]:
        """Must not depend on K, so that the axes hold still while it moves."""

    def draw(self, left: Axes, right: Axes, numbers: Numbers) -> None:
        """Add lines, marks and text, and leave the axes alone. Whatever has a label enters the legend."""
        raise NotImplementedError

    def draw_all(self, axes: Sequence[Axes], numbers: Numbers) -> None:
        """A view with other than two panels has this in place of `draw`."""
        self.draw(axes[0], axes[1], numbers)

    @abstractmethod
    def describe(self, numbers: Numbers) -> str:
        """What the picture shows now, in plain text."""

    @abstractmethod
    def rows(self, numbers: Numbers) -> list[Row]:
        """The picture's numbers, one row for each point."""

    def but(self, **changes: Any) -> Self:
        """This view with some fields changed. The fields of its `settings` count as its own."""
        own = {name: changes.pop(name) for name in self._fields() & changes.keys()}
        if changes:
            for name in changes:
                checks.one_of(f"A setting of {type(self).__name__}", name, self.names())
            own["settings"] = replace(own.get("settings") or self.value("settings"), **changes)
        return replace(self, **own)

    def names(self) -> list[str]:
        """Everything that `but` can change."""
        return sorted(self._fields() | (SETTINGS if "settings" in self._fields() else frozenset()))

    def value(self, name: str) -> Any:
        return getattr(self if name in self._fields() else self.value("settings"), name)

    def control(self, name: str) -> Control:
        known = {**CONTROLS, **self.controls}
        checks.one_of(f"A control of {type(self).__name__}", name, [n for n in self.names() if n in known])
        return known[name]

    def answered(self, numbers: Numbers) -> tuple[Numbers, str]:
        """The numbers with a learner's results among them, and the sentence. See `answer.AnswerView`."""
        return numbers, self.describe(numbers)

    def answer_version(self) -> object:
        """Unequal to what it was if a learner's answer has changed since. None if the view has no answer."""
        return None

    @property
    def own_functions(self) -> bool:
        """Whether a reader's function is among the settings. See `analysis.cache`."""
        return "settings" in self._fields() and bool(self.value("settings").own_functions)

    def finished(self) -> tuple[Numbers, str]:
        """The full picture's numbers and its sentence."""
        readers_code_ran()
        return self.answered(self.compute(Effort()))

    def numbers(self) -> Numbers:
        return self.finished()[0]

    def caption(self) -> str:
        return self.finished()[1]

    def about(self) -> Row:
        """What a saved table or picture must say for someone to make it again."""
        return {}

    def signature(self) -> str:
        return ", ".join(f"{name}={value}" for name, value in self.about().items())

    def table(self) -> Table:
        return Table(self.full_rows(self.numbers()))

    def full_rows(self, numbers: Numbers) -> list[Row]:
        about = self.about()
        return [row | {name: about[name] for name in about if name not in row} for row in self.rows(numbers)]

    def csv(self) -> str:
        return self.table().csv()

    def paint(self, axes: Sequence[Axes], numbers: Numbers) -> None:
        self.draw_all(axes, numbers)
        for ax, place in zip(axes, self.layout.places, strict=True):
            mark_overflow(ax)
            legend_above(ax, place)

    def figure(self, panel: int | None = None) -> Figure:
        """The whole picture, or one panel at the width of a paper's column."""
        if panel is not None:
            self.plot(filling(figure := Figure(COLUMN, dpi=300)), panel)
            return figure
        numbers, (figure, axes) = self.numbers(), new_figure(self.layout, dpi=200)
        for ax, each, place in zip(axes, self.panels(numbers), self.layout.places, strict=True):
            set_up(ax, each, place.header)
        self.paint(axes, numbers)
        return figure

    def plot(self, ax: Axes | None = None, panel: int = 0) -> Axes:
        """Draw one panel on `ax`, or on a new pyplot figure. The first panel is 0."""
        checks.whole("panel", panel, 0, len(self.layout.places) - 1)
        numbers, unseen = self.numbers(), new_figure(self.layout, dpi=72)[1]
        panels = self.panels(numbers)
        for each, of_each in zip(unseen, panels, strict=True):
            set_up(each, of_each, 0)
        return draw_alone(
            ax,
            panels[panel],
            lambda own: self.draw_all([*unseen[:panel], own, *unseen[panel + 1 :]], numbers),
        )

    def save(
        self,
        path: str | PathLike[str] | IO[bytes],
        *,
        format: str | None = None,
        signed: bool = False,
        panel: int | None = None,
    ) -> None:
        """Write the picture as PNG, SVG or PDF, as the file's name says. `signed` adds its settings below."""
        figure, page = self.figure(panel), None
        if signed:
            lines = textwrap.wrap(self.signature(), int(15.4 * figure.get_figwidth()))
            small: Look = NOTE | {"fontsize": 7.5, "va": "top"}
            figure.text(0.01, 0, "\n".join(lines), **small)
            page = Bbox.from_extents(0, -0.08 - 0.13 * len(lines), *figure.get_size_inches())
        draw = partial(figure.savefig, dpi="figure", facecolor="white", bbox_inches=page)
        if not isinstance(path, str | PathLike):
            draw(path, format=format)
            return
        picture, ending = io.BytesIO(), Path(path).suffix[1:]
        draw(picture, format=format or ending or "png")
        write_file(path if format or ending else f"{fspath(path)}.png", picture.getvalue())

    def png(self, *, signed: bool = False) -> bytes:
        picture = io.BytesIO()
        self.save(picture, format="png", signed=signed)
        return picture.getvalue()

    def _repr_png_(self) -> tuple[bytes, dict[str, Any]]:
        return self.png(), {"width": 1040, "alt": self.caption()}

    def _fields(self) -> set[str]:
        return {own.name for own in fields(self)}


@dataclass(frozen=True)
class RunView(View[Numbers]):
    """A view of RNPG on any problem. `opening` gives the settings that show its point there."""

    problem: Problem = field(default_factory=gallery.twin)
    settings: Settings = field(default_factory=Settings)
    replications: int = 256
    seed: int = 0
    steps: int | None = field(default=None, kw_only=True)  # None lets the view choose

    opening_settings: ClassVar[Settings] = Settings()  # with α in units of the problem's time scale
    opening_steps: ClassVar[int] = 100
    opening_replications: ClassVar[int] = 256
    opening_batches: ClassVar[int] = 1  # of one replication, behind each number that the picture shows
    spare_batches: ClassVar[int] = 1  # how many times as many lie behind the numbers that its sentence needs

    def __post_init__(self) -> None:
        check_arguments(self.problem, self.settings)
        checks.whole("replications", self.replications, 2)
        if self.steps is not None:
            checks.whole("steps", self.steps, 2, 10**6)

    @classmethod
    def opening(cls, problem: Problem | MDP | None = None, **changes: Any) -> Self:
        problem = gallery.twin() if problem is None else as_problem(problem)
        settings, alphas = cls.opening_settings, step_sizes_for(problem)
        alpha = alphas[nearest(alphas, settings.alpha * time_scale(problem))]
        settings = replace(settings, alpha=alpha, B=settings.B * batch_factor(problem))
        replications = min(cls.opening_replications, cls.affordable_replications(problem, settings))
        # Rare pairs may call for a larger batch. If not even the largest would catch them, it stays.
        larger = (replace(settings, B=B) for B in CONTROLS["B"].values if B >= settings.B)
        batches = replications * cls.opening_batches
        settings = next((each for each in larger if enough_draws(problem, each, batches)), settings)
        return cls(problem, settings, replications).but(**changes)

    @classmethod
    def affordable_replications(cls, problem: Problem, settings: Settings) -> int:
        return affordable(problem, settings, cls.opening_steps, USUAL_SECONDS)

    def economical(self) -> Self:
        """With down to a quarter of the replications, if a step is slow and the draws stay enough."""
        problem, settings, count = self.problem, self.settings, self.replications
        fewest = max(self.affordable_replications(problem, settings), count // 4)
        batches = self.opening_batches * self.spare_batches
        while count // 2 >= fewest and enough_draws(problem, settings, count // 2 * batches):
            count //= 2
        return replace(self, replications=count)

    def run_steps(self) -> int:
        """`steps`, or else as many of `opening_steps` as this problem can afford."""
        return self.steps or affordable_steps(self.problem, self.settings, self.opening_steps)

    def control(self, name: str) -> Control:
        return (
            replace(ALPHA, values=step_sizes_for(self.problem)) if name == "alpha" else super().control(name)
        )

    def answered(self, numbers: Numbers) -> tuple[Numbers, str]:
        if self.settings.parts.advantages.is_exact and nothing_to_learn_at_start(self.problem):
            return numbers, NOTHING_TO_LEARN
        return super().answered(numbers)

    def about(self) -> Row:
        settings = {
            name: "off" if value is None else value for name, value in self.settings.described().items()
        }
        where: Row = {"problem": self.problem.name, "gamma": self.problem.mdp.gamma}
        where["start"] = "anywhere" if self.problem.exploring else "own"
        return (
            where
            | settings
            | {"replications": self.replications, "seed": self.seed, "steps": self.steps or "auto"}
        )

    def with_K(self, K: int) -> Settings:
        return replace(self.settings, K=K)
