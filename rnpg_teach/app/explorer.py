"""A view with a few of its controls, for a lesson."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import ipywidgets as widgets
from IPython import get_ipython

from ..analysis.cache import readers_code_ran
from ..model.display import close_widget
from ..views.controls import Choice, Control
from ..views.view import View
from . import page
from .guess import Guess
from .knob import Knob, settings_sentence, views_ahead
from .picture import Picture
from .player import Player
from .still import Still


class Explorer:
    def __init__(self, view: View[Any], controls: Mapping[str, Control], guess: Sequence[str] = ()) -> None:
        self.view, self.picture, self.guess = view, Picture(), guess
        self.knobs = {
            name: Knob(control, view.value(name), partial(self._moved, name), self._refused)
            for name, control in controls.items()
        }
        self.players = [
            Player(knob, self.picture)
            for knob in self.knobs.values()
            if getattr(knob.control, "plays", False)
        ]
        buttons = [player.button for player in self.players]
        row = page.styled(widgets.Box([*buttons, *(knob.widget for knob in self.knobs.values())]), "rt-knobs")
        parts = [row, self.picture.widget]
        gate = [Guess(guess, parts).widget] if guess else []
        self.widget = page.styled(widgets.VBox(gate + parts), "rt", "rt-explorer")
        self._still = Still(self.picture, lambda: settings_sentence(self.knobs.values()))
        readers_code_ran()
        self.picture.show(view)
        shell: Any = get_ipython()
        self._events = (
            shell.events if shell and (view.own_functions or view.answer_version() is not None) else None
        )
        if self._events:
            self._events.register("post_run_cell", self._cell_ran)

    def close(self) -> None:
        if self._events:
            self._events.unregister("post_run_cell", self._cell_ran)
            self._events = None
        self.picture.view = None
        for player in self.players:
            player.stop()
        close_widget(self.widget)

    def _moved(self, name: str, value: Any) -> None:
        if get_ipython() is None:  # in a script, any line may have come between two moves
            readers_code_ran()
        try:
            self.view = self.view.but(**{name: value})
            ahead = views_ahead(self.knobs, name, lambda name, value: self.view.but(**{name: value}))
        except ValueError as error:
            self.picture.fail(error)
        else:
            self.picture.show(self.view, ahead)

    def _refused(self, sentence: str) -> None:
        self.picture.fail(ValueError(sentence))

    def _cell_ran(self, _: object) -> None:
        with suppress(KeyboardInterrupt):  # the picture says so itself
            readers_code_ran()
            self.picture.follow_readers_code(self.view)

    def _ipython_display_(self) -> None:
        page.show(self.widget, self._still.display, self.close)


def explore(view: View[Any], *names: str, guess: Sequence[str] = (), **narrowed: Sequence[Any]) -> Explorer:
    """`view` with a control for each name. A keyword gives a control other values, as in K=range(1, 11).

    With answers to `guess` from, the picture stays hidden until the reader has chosen one.
    """
    controls = {name: view.control(name) for name in (*names, *narrowed)}
    for name, values in narrowed.items():
        control = controls[name]
        if isinstance(control, Choice):
            controls[name] = replace(control, options={value: control.options[value] for value in values})
        else:
            controls[name] = replace(control, values=values)
    return Explorer(view, controls, guess)
