"""What the dashboard shows, and the address that says the same."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self
from urllib.parse import parse_qsl, urlencode

from ..analysis.cache import remembered
from ..analysis.scales import time_scale
from ..model.names import shorten
from ..model.readers.toy_text import ENVIRONMENTS
from ..views.comparison import ComparableView
from ..views.controls import CONTROLS, Choice, Control, Slider
from ..views.estimates import ITERATION
from ..views.style import spelled
from ..views.view import SETTINGS, View
from .guides import TABS
from .methods import METHOD, METHODS, method_of
from .source import FILE, Source

KEYS: dict[str, Control] = {
    "view": Choice("View", {name: tab.title for name, tab in TABS.items()}),
    "problem": Source(FILE).choice(),
    "gamma": Slider("Discount γ", [0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99, 0.995, 0.999]),
    "start": Choice("Start", {"own": "the MDP's own", "anywhere": "anywhere"}),
    "method": METHOD,  # it only sets others, so a copied link leaves it out
    **CONTROLS,
    "n": ITERATION,
}
FILE_KEYS = ("file", "fingerprint")
TOUCHED = "touched"  # the key that lists what the reader has chosen although it is the default
PIN, MAX_PINS = "pin", 3
PINNED = [key for key in CONTROLS if key != "steps"]  # pins share the picture's problem and its steps
SPELLINGS = {key.casefold(): key for key in KEYS}
SIMILAR_SCALE = 3  # an α follows the reader between problems whose time scales are within this factor


@dataclass(frozen=True)
class State:
    """Whatever the reader has not `chosen` takes the value that suits this view of this problem."""

    view_name: str = "estimates"
    source: Source = field(default_factory=Source)
    chosen: Mapping[str, Any] = field(default_factory=dict)
    # The link's `touched` keys, kept while its file is missing: until it comes, the defaults are unknown.
    touched: frozenset[str] = frozenset()
    pins: tuple[Mapping[str, Any], ...] = ()  # what had been chosen when each was pinned

    @cached_property
    def opening(self) -> ComparableView[Any]:
        """Its replications, unlike its other defaults, also suit what has been chosen."""
        usual = remembered(TABS[self.view_name].view.opening, self.source.problem)
        settings = {key: value for key, value in self.chosen.items() if key in SETTINGS}
        return usual.but(replications=usual.but(**settings).economical().replications)

    @property
    def view(self) -> View[Any]:
        if self.source.missing:
            file = shorten(self.source.file or "that it was made from", 60)
            raise ValueError(f"The link needs the file {file}, which a link cannot carry. Upload it.")
        return self.unpinned.compare(self.pinned) if self.pins else self.unpinned

    @cached_property
    def values(self) -> dict[str, Any]:
        """A value for each of KEYS that this view has."""
        where = {"view": self.view_name, "problem": self.source.name, "gamma": self.opening.problem.mdp.gamma}
        where["start"] = self.source.start
        own = {key: self.unpinned.value(key) for key in self._view_keys}
        return where | {"method": method_of(own, self.unpinned.settings.algorithm)} | own

    @cached_property
    def unpinned(self) -> ComparableView[Any]:
        view = self.opening.but(**{key: value for key, value in self.chosen.items() if key in CONTROLS})
        if "n" in self._view_keys:
            return view.but(n=min(self.chosen.get("n", view.value("n")), view.run_steps() - 1))
        return view

    @cached_property
    def pinned(self) -> dict[str, dict[str, Any]]:
        """By each pin's name: the values in which it differs from the present ones."""
        named = {}
        for count, differences in enumerate(map(self._differences, self.pins), 1):
            words = ", ".join(spelled(*each) for each in differences.items()) or "as now"
            named[f"pin {count} ({words})"] = differences
        return named

    def _differences(self, pin: Mapping[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in self._filled_in(pin).items() if value != self.values[key]}

    def _filled_in(self, pin: Mapping[str, Any]) -> dict[str, Any]:
        return {key: pin.get(key, self.opening.value(key)) for key in PINNED}

    @property
    def can_pin(self) -> bool:
        return len(self.pins) < MAX_PINS and all(self.pinned.values())

    def with_pin(self) -> Self:
        pin = {key: value for key, value in self.chosen.items() if key in PINNED}
        return replace(self, pins=(*self.pins, pin)) if self.can_pin else self

    def without_pin(self, place: int) -> Self:
        return replace(self, pins=self.pins[:place] + self.pins[place + 1 :])

    @property
    def _view_keys(self) -> list[str]:
        return [*CONTROLS, *{"n"}.intersection(self.opening.names())]

    def with_value(self, key: str, value: Any) -> Self:
        if key == "view":
            return replace(self, view_name=value)
        if key == "method":
            return replace(self, chosen={**self.chosen, **METHODS[value]})
        if key in CONTROLS or key == "n":
            chosen = {**self.chosen, key: value}
            if chosen.get("trust_region") and chosen.get("update", "step") != "step":  # the later one wins
                chosen = _without(chosen, {"trust_region", "update"} - {key})
            return replace(self, chosen=chosen)
        return replace(self, source=replace(self.source, **{"name" if key == "problem" else key: value}))

    def carried_from(self, before: Self) -> Self:
        """This state after a move from `before`. A chosen α is dropped if a step now means something else."""
        old, new = before.source, self.source
        if old.missing and not new.missing:  # every value came from a link to another problem
            return replace(self, source=replace(new, gamma=None), chosen={}, touched=frozenset(), pins=())
        if (
            not any("alpha" in each for each in (self.chosen, *self.pins))
            or new.missing
            or (old.original, old.start) == (new.original, new.start)
        ):
            return self
        if 1 / SIMILAR_SCALE <= time_scale(new.problem) / time_scale(old.problem) <= SIMILAR_SCALE:
            return self
        chosen, *pins = (_without(each, {"alpha"}) for each in (self.chosen, *self.pins))
        return replace(self, chosen=chosen, pins=tuple(pins))

    def reset(self) -> Self:
        """The opening settings of this view. An upload is the reader's work, so it stays."""
        source = replace(
            self.source,
            name=FILE if self.source.name == FILE else Source.name,
            gamma=None,
            start=Source.start,
        )
        return replace(self, source=source, chosen={}, touched=frozenset(), pins=())

    def query(self) -> str:
        """Every value, and not only the chosen ones, so that a link outlives a change of defaults."""
        parts = {key: KEYS[key].text(value) for key, value in self.values.items() if key != "method"}
        if self.source.name == FILE:
            parts |= {key: getattr(self.source, key) for key in FILE_KEYS}
        touched = {*self.chosen, *["gamma"] * (self.source.gamma is not None)}
        if at_default := (touched & self._defaults()) | self.touched:
            parts[TOUCHED] = " ".join(key for key in KEYS if key in at_default)
        pins = [(PIN, self._pin_text(pin, at_default)) for pin in self.pins]
        return urlencode([*parts.items(), *pins], safe=":")

    def _pin_text(self, pin: Mapping[str, Any], touched: set[str]) -> str:
        """How it differs from the rest of the link: in its values, and perhaps in its list of `touched`."""
        words = [f"{key}:{KEYS[key].text(value)}" for key, value in self._differences(pin).items()]
        defaults = self._defaults(self._filled_in(pin))
        if (own := defaults & pin.keys()) != defaults & touched:
            words.append(":".join([TOUCHED, *sorted(own)]))
        return " ".join(words)

    @classmethod
    def from_query(cls, query: str, source: Source | None = None) -> tuple[Self, list[str]]:
        """The state that an address names, and a sentence for each part of it that could not be used.

        An upload in `source` stays at hand.
        """
        kept = replace(source, name=Source.name, gamma=None, start=Source.start) if source else Source()
        state, complaints, touched = cls(source=kept), [], set()
        pins: list[tuple[dict[str, Any], set[str] | None]] = []
        for name, text in parse_qsl(query, keep_blank_values=True):
            if key := SPELLINGS.get(name.strip().casefold()):
                try:
                    before, state = state, state.with_value(key, KEYS[key].parse(text.strip()))
                    for lost in before.chosen.keys() - state.chosen.keys():
                        complaints.append(f"The link's {lost} cannot go with its {key}, so it is left out.")
                except ValueError as error:
                    complaints.append(
                        f"The link's {key}, “{shorten(text, 30)}”, {error}, so the default is shown."
                    )
                    if key == "problem" and text in ENVIRONMENTS:
                        complaints.append(f"{text} needs Gymnasium, which is not installed here.")
            elif name in FILE_KEYS:
                state = state if kept.upload else state.with_value(name, text)
                if kept.upload and name == "fingerprint" and text != kept.fingerprint:
                    complaints.append(f"{kept.file} is not the very file that these settings were made for.")
            elif name.strip().casefold() == PIN:
                try:
                    pins.append(_parse_pin(text, len(pins)))
                except ValueError as error:
                    complaints.append(f"The link's pin, “{shorten(text, 30)}”, is left out: {error}.")
            elif name == TOUCHED:
                touched = set(text.split())
            elif name != "token":
                complaints.append(f"The link's “{shorten(name, 30)}” is not a setting, so it is left out.")
        # A value that the view would have opened on anyway should not follow the reader to other views.
        untouched = state._defaults() - touched
        shared = {key: value for key, value in state.chosen.items() if key in PINNED}
        state = replace(
            state,
            chosen=_without(state.chosen, untouched),
            touched=frozenset(touched if state.source.missing else ()),
            pins=tuple(
                _without(shared | pin, state._defaults(shared | pin) - (touched if own is None else own))
                for pin, own in pins
            ),
        )
        return (state.with_value("gamma", None) if "gamma" in untouched else state), complaints[:5]

    def _defaults(self, values: Mapping[str, Any] | None = None) -> set[str]:
        """The keys at which `values`, or else the present ones, are what this view opens on."""
        if self.source.missing:
            return set()
        values = self.values if values is None else values
        same = {key for key in self._view_keys if key in values and values[key] == self.opening.value(key)}
        return same | {"gamma"} if self.source.discounted is self.source.original else same


def _parse_pin(text: str, earlier_pins: int) -> tuple[dict[str, Any], set[str] | None]:
    """From "K:1 alpha:0.1 touched:B": its values that differ from the link's, and any list of its own."""
    if earlier_pins == MAX_PINS:
        raise ValueError(f"there is room for {MAX_PINS}")
    pin, touched = {}, None
    for part in text.replace(",", " ").split():
        name, _, value = part.partition(":")
        if name == TOUCHED:
            touched = set(value.split(":"))
            continue
        if (key := SPELLINGS.get(name.casefold(), "")) not in PINNED:
            raise ValueError("it must list settings, as in pin=K:1+B:32")
        try:
            pin[key] = KEYS[key].parse(value)
        except ValueError as error:
            raise ValueError(f"its {key} {error}") from None
    return pin, touched


def _without(values: Mapping[str, Any], keys: set[str]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if key not in keys}
