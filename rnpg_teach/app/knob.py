"""The widget for one control."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import ipywidgets as widgets

from ..views.controls import Choice, Control
from ..views.view import View
from .page import styled

LONGEST_SLIDER = 1000  # stops; past that a number is typed
OFF = "off"  # stands for None, which to a widget means that nothing is selected


class Knob:
    """Calls `moved` with each value that the reader chooses, and never for one that is `set`.

    A typed value that the control does not allow is taken back, and `refused` gets a sentence.
    """

    def __init__(
        self, control: Control, value: Any, moved: Callable[[Any], None], refused: Callable[[str], None]
    ) -> None:
        self.control, self._moved, self._refused = control, moved, refused
        self._being_set, self._direction = False, 1
        values = control.values
        if isinstance(control, Choice):
            self.widget = widgets.Dropdown()
        elif isinstance(values, range):
            # A box for whole numbers would drop the point from 2.5, and take it for 25.
            typed = len(values) > LONGEST_SLIDER
            ends = {} if typed else {"min": values[0], "max": values[-1]}
            self.widget = (widgets.FloatText if typed else widgets.IntSlider)(
                values[0], step=values.step, **ends
            )
        else:
            self.widget = widgets.SelectionSlider(options=[("", "")])
        self.widget.description = control.label
        styled(self.widget, "rt-knob")
        self.set(value)
        self.widget.observe(self._changed, "value")

    @property
    def value(self) -> Any:
        if isinstance(self.widget, widgets.FloatText):
            return int(self.widget.value)
        return None if self.widget.value == OFF else self.widget.value

    @property
    def reading(self) -> str:
        """The value as the page shows it."""
        return self.control.words(self.value) if self.widget.has_trait("options") else str(self.value)

    def set(self, value: Any, control: Control | None = None) -> None:
        """Show `value`, among the stops of another `control` if one is given."""
        self.control, self._being_set = control or self.control, True
        with self.widget.hold_sync():
            self._make_room(value)
            self.widget.value = _stop(value)
        self._being_set = False

    def neighbours(self) -> list[Any]:
        """The values one key press away, the one in the direction of travel first."""
        values = self.control.values
        if isinstance(self.control, Choice) or self.value not in values:
            return []
        places = (values.index(self.value) + step for step in (self._direction, -self._direction))
        return [values[place] for place in places if 0 <= place < len(values)]

    def _make_room(self, value: Any) -> None:
        if self.widget.has_trait("options"):
            self.widget.options = tuple((self.control.words(s), _stop(s)) for s in self.control.stops(value))
        elif self.widget.has_trait("min"):
            ends = self.control.values[0], self.control.values[-1], value
            self.widget.min, self.widget.max = min(ends), max(ends)

    def _changed(self, change: Any) -> None:
        if self._being_set:
            return
        if isinstance(self.widget, widgets.FloatText):
            try:
                self.control.parse(str(change.new))
            except ValueError as error:
                self.set(change.old)
                self._refused(f"{self.control.label} {error}, so {change.new:.12g} was not used.")
                return
        if not isinstance(self.control, Choice):
            self._direction = 1 if OFF in (change.old, change.new) or change.new > change.old else -1
        self._moved(self.value)


def views_ahead(
    knobs: Mapping[str, Knob], moved: str, view_at: Callable[[str, Any], View[Any]]
) -> dict[str, list[View[Any]]]:
    """Where the reader may go next: one key press away on the knob that was `moved`, or else on K."""
    names = (name for name in dict.fromkeys([moved, "K"]) if name in knobs)
    return {name: [view_at(name, value) for value in knobs[name].neighbours()] for name in names}


def settings_sentence(knobs: Iterable[Knob]) -> str:
    return "".join(f"{knob.control.label}: {knob.reading}. " for knob in knobs)


def _stop(value: Any) -> Any:
    return OFF if value is None else value
