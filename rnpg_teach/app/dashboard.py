"""The dashboard: five views that share one set of controls."""

import os
import sys
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from html import escape
from importlib import import_module
from itertools import zip_longest
from typing import Any

import ipywidgets as widgets

from ..analysis.scales import terminal_share
from ..launch.notebooks import shipped_notebooks
from ..model.card import card, readings
from ..model.display import close_widget
from ..model.mdp import MDP
from ..model.problem import Problem, as_problem
from ..model.readers.files import SUFFIXES
from ..views.controls import Control
from ..views.view import View
from . import page, share
from .background import BACKGROUND, Job, Priority
from .guides import TABS
from .knob import Knob, settings_sentence, views_ahead
from .page import styled
from .picture import Picture, forget_pictures
from .player import Player
from .source import FILE, MAX_UPLOAD, Source
from .state import KEYS, MAX_PINS, State
from .still import Still

HEADER = """
<h1>Reusing old samples in natural policy gradient</h1>
<p>RNPG estimates each step from its last K batches; VNPG (K = 1) reuses nothing. Move K, and hold each
estimate against the exact answer.</p>
"""
ADVANCED = ("sampler", "weights", "clip", "advantage", "trust_region", "update", "steps")
TEMPLATES = ("template.csv", "template_with_features.xlsx")
PAGE_LOAD = 0.6  # seconds that a browser needs to build the page
# The first picture does without these, but the next view or problem may not.
LOADED_AHEAD = ("scipy.linalg", "scipy.sparse.csgraph", "scipy.special", "scipy.optimize", "scipy.integrate")


class Dashboard:
    """Opens on `problem` and on the state in `query`, which by default is the page's address under Voilà.

    A query alone may come first.
    """

    def __init__(self, problem: Problem | MDP | str | None = None, query: str | None = None) -> None:
        source = None
        if isinstance(problem, str):
            query = problem
        elif problem is not None:
            source = Source.given(as_problem(problem))
        query = os.environ.get("QUERY_STRING", "") if query is None else query
        self.picture = Picture()
        with self.picture.busy():
            self.state, complaints = State.from_query(f"problem={FILE}&" * bool(source) + query, source)
            values = {"n": 0} | self.state.values
        self.knobs = {
            key: Knob(control, values[key], partial(self._moved, key), self._refused)
            for key, control in ({"n": KEYS["n"]} | _controls(self.state)).items()
        }
        self.player = Player(self.knobs["n"], self.picture)
        self._film = styled(widgets.Box([self.player.button, self.knobs["n"].widget]), "rt-film")
        tabs = [(tab.title, name) for name, tab in TABS.items()]
        self.tabs = styled(widgets.ToggleButtons(options=tabs, value=self.state.view_name), "rt-tabs")
        self.tabs.observe(self._tab_chosen, "value")
        self.upload = styled(
            widgets.FileUpload(description="Upload an MDP", accept=",".join(SUFFIXES)), "rt-upload"
        )
        self.upload.observe(self._uploaded, "value")
        self.notice, self.question, self.facts, self.copy, self.download, self.guide = (
            styled(widgets.HTML(), f"rt-{name}")
            for name in ("notice", "question", "facts", "copies", "download", "guide")
        )
        self.card = styled(widgets.HTML(), "rt-about")
        self.upload_notice = styled(widgets.HTML(), "rt-uploaded")
        self._problem_on_card: Problem | None = None
        self.pins = [
            styled(_button("", partial(self._unpin, place)), "rt-pin", f"rt-pin-{place + 1}")
            for place in range(MAX_PINS)
        ]
        self.pin = _button("Pin", lambda: self._go(self.state.with_pin()))
        self.pin.tooltip = "Keep these settings on the picture while you move on"
        self.buttons = {
            "Save picture": _button("Save picture", partial(self._save, "png", "image/png", _png)),
            "Save CSV": _button("Save CSV", partial(self._save, "csv", "text/csv", _csv)),
            "Reset": styled(_button("Reset", lambda: self._go(self.state.reset())), "rt-reset"),
        }
        self.picture.savers = [self.buttons["Save picture"], self.buttons["Save CSV"]]
        self.address = styled(widgets.Text(), "rt-address")  # page.js types here where Back or Forward led
        self.address.observe(self._travelled, "value")
        self._still = Still(self.picture, lambda: settings_sentence(self.knobs.values()))
        self.widget = self._lay_out()
        self._go(self.state, notices=complaints)

    def close(self) -> None:
        self.picture.view = None
        self.player.stop()
        close_widget(self.widget)

    def _moved(self, key: str, value: Any) -> None:
        self._go(self.state.with_value(key, value), key, carry=True)

    def _unpin(self, place: int) -> None:
        self._go(self.state.without_pin(place))

    def _tab_chosen(self, change: Any) -> None:
        if change.new != self.state.view_name:
            self._moved("view", change.new)

    def _refused(self, sentence: str) -> None:
        self._go(self.state, notices=[sentence])

    def _travelled(self, change: Any) -> None:
        if change.new:
            self.address.value = ""
            state, complaints = State.from_query(change.new.removeprefix("?"), self.state.source)
            self._go(state, notices=complaints)

    def _go(
        self, state: State, moved: str = "K", notices: Sequence[str] = (), *, carry: bool = False
    ) -> None:
        """Make the whole page say `state`. Every change passes through here.

        `moved` names the control whose neighbours are prepared. With `carry`, the reader's choices are
        dropped where they do not suit a new problem.
        """
        before, self.state = self.state, state
        self.notice.value = "".join(f'<p role="alert">{escape(notice)}</p>' for notice in notices)
        self.question.value, self.guide.value = TABS[state.view_name].question, TABS[state.view_name].guide()
        self.download.value = self.upload_notice.value = ""
        try:
            # A new problem is solved a few times first, to find the settings that suit it.
            with self.picture.busy() if state.source != before.source else nullcontext():
                state = self.state = state.carried_from(before) if carry else state
                self._set_controls(state)
            sliding = moved if moved in state.chosen else "K"
            ahead = views_ahead(self.knobs, sliding, lambda key, value: state.with_value(key, value).view)
            self.picture.show(state.view, ahead)
        except ValueError as error:
            self.picture.fail(error)
        if self.picture.error or "n" not in state.values:
            self.player.stop()
        self._set_card(None if state.source.missing else state.source.discounted)
        for module in LOADED_AHEAD:
            if module not in sys.modules:
                BACKGROUND.submit(Job(Priority.LOOK_AHEAD, partial(import_module, module)))

    def _set_controls(self, state: State) -> None:
        self.tabs.value = state.view_name
        for key, control in _controls(state).items():
            # A knob that is right already is left alone: the reader's hand may be on it.
            if (self.knobs[key].value, self.knobs[key].control) != (state.values[key], control):
                self.knobs[key].set(state.values[key], control)
        for key in ("alpha", "decay"):
            self.knobs[key].widget.disabled = state.values["trust_region"] is not None
        filmed = "n" in state.values  # of one run, so the number of replications plays no part
        self._film.layout.display = None if filmed else "none"
        self.knobs["replications"].widget.disabled = filmed
        self.pin.disabled = not state.can_pin
        for button, name in zip_longest(self.pins, state.pinned):
            button.description, button.tooltip = name or "", f"Remove {name}"
            button.layout.display = None if name else "none"
        self.facts.value = "" if state.source.missing else _facts(state.opening.problem)
        shown = {knob.control.label: knob.reading for knob in self.knobs.values()}
        self.copy.value = share.copy_buttons(state, shown | {"View": TABS[state.view_name].title})

    def _set_card(self, problem: Problem | None) -> None:
        if problem is not self._problem_on_card:
            self._problem_on_card, self.card.value = problem, _card(problem) if problem else ""

    def _uploaded(self, change: Any) -> None:
        if not change.new:
            return
        (name, content), old = _take_file(self.upload), self.state.source
        try:
            with self.picture.busy():
                source = old.with_upload(name, content)
        except ValueError as error:
            self._go(self.state)
            refusal = escape(f"The upload failed, so nothing has changed. {error}")
            self.upload_notice.value = f'<p class="rt-error" role="alert">{refusal}</p>'
            return
        if old.upload:
            forget_pictures()
        state, notices = replace(self.state, source=source), list[str]()
        if old.missing:
            state, notices = State.from_query(self.state.query(), source)
        self._go(state, carry=not old.missing)
        read = " ".join([*notices, *readings(source.original.mdp), "Check it on the card below the picture."])
        self.upload_notice.value = f'<p role="status">{escape(read)}</p>'

    def _save(self, suffix: str, media_type: str, make: Callable[[View[Any]], bytes]) -> None:
        if content := self.picture.export(make):
            name = f"{share.file_stem(self.state)}.{suffix}"
            self.download.value = share.download_link(name, media_type, content)

    def _lay_out(self) -> widgets.Widget:
        def box(name: str, *children: widgets.Widget) -> widgets.Widget:
            return styled(widgets.Box(children), name)

        advanced = box("rt-knobs", *(self.knobs[key].widget for key in ADVANCED))
        in_use = any(key in self.state.chosen for key in ADVANCED)
        fold = styled(widgets.Accordion([advanced], selected_index=0 if in_use else None), "rt-fold")
        fold.set_title(0, "Advanced")
        usual = (
            knob.widget
            for key, knob in self.knobs.items()
            if key not in ("K", "n", "problem", "gamma", "start", *ADVANCED)
        )
        templates = " ".join(
            share.download_link(name, "application/octet-stream", (shipped_notebooks() / name).read_bytes())
            for name in TEMPLATES
        )
        own = box("rt-own", self.upload, widgets.HTML(f'<span data-limit="{MAX_UPLOAD}">{templates}</span>'))
        chosen, gamma, start = (self.knobs[key].widget for key in ("problem", "gamma", "start"))
        problem = box("rt-problem", chosen, self.facts, own, self.upload_notice, gamma, start)
        main = box(
            "rt-main",
            box("rt-top", self.tabs, self.question),
            box("rt-dials", styled(self.knobs["K"].widget, "rt-large"), self._film),
            self.picture.widget,
            box("rt-actions", self.pin, *self.pins, self.copy, *self.buttons.values(), self.download),
            self.guide,
        )
        body = box("rt-body", main, box("rt-side", problem, *usual, fold))
        header = styled(widgets.HTML(HEADER), "rt-header")
        return styled(
            widgets.VBox([header, self.notice, body, self.card, self.address]), "rt", "rt-dashboard"
        )

    def _ipython_display_(self) -> None:
        with BACKGROUND.paused(rest=PAGE_LOAD):
            page.show(self.widget, self._still.display, self.close)


def _controls(state: State) -> dict[str, Control]:
    """The page's own controls, and then those of the view on this problem."""
    own = {"problem": state.source.choice()} | {key: KEYS[key] for key in ("gamma", "start", "method")}
    return own | {key: state.unpinned.control(key) for key in state.values if key not in ("view", *own)}


def _card(problem: Problem) -> str:
    count = f"{problem.size:,} parameter{'s' * (problem.size != 1)}"
    kind = "tabular" if problem.features is None else "linear in features"
    policy = f"The policy is {kind}, with {count}."
    return f"<h2>The problem: {escape(problem.name)}</h2>{card(problem.mdp, policy)}"


def _facts(problem: Problem) -> str:
    (S, A), share = problem.mdp.R.shape, terminal_share(problem)
    terminal = f"; {share:.0%} of the first draws fall in a terminal state" if share else ""
    return f"{S:,} states, {A:,} actions{terminal}"


def _button(words: str, action: Callable[[], None]) -> widgets.Button:
    button = widgets.Button(description=words)
    button.on_click(lambda _: action())
    return button


def _take_file(upload: widgets.FileUpload) -> tuple[str, bytes]:
    """The uploaded file's name and content. The widget is emptied, so that the same file can come again."""
    files = upload.value
    upload.set_trait("value", type(files)())
    if isinstance(files, dict):  # ipywidgets 7, which Colab has
        files = [{"name": name, **file} for name, file in files.items()]
    (file,) = files
    return file["name"], bytes(file["content"])


def _png(view: View[Any]) -> bytes:
    return view.png(signed=True)


def _csv(view: View[Any]) -> bytes:
    return view.csv().encode("utf-8-sig")  # without the mark, Excel garbles accents
