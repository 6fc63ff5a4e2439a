"""Choose which values of a picture's controls are drawn ahead. Every combination of them gets a frame."""

import math
import re
from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

from ..views.controls import Choice, Control

NUMBER = re.compile(r"(?<![\w.^{])[-−]?\d+(?:,\d{3})*(?:\.\d+)?")


def chosen_stops(
    controls: Mapping[str, Control], opening: Mapping[str, Any], text: str, most: int
) -> dict[str, list[Any]]:
    """Up to `most` values for each control, and always its ends and its opening value.

    Next come a menu's other options, or the values that `text` names. Then the gaps are filled, those of the
    first control fastest, up to 2 × `most` frames for each control.
    """
    stops = {name: control.stops(opening[name]) for name, control in controls.items()}
    places = {}
    for name, values in stops.items():
        wanted = values if isinstance(controls[name], Choice) else _named(values, opening[name], text)
        places[name] = {0, len(values) - 1, values.index(opening[name])}
        for value in wanted:
            if len(places[name]) < most:
                places[name].add(values.index(value))
    turns = cycle([next(iter(stops)), *stops])
    for _ in range(most * (len(stops) + 1)):
        kept = places[name := next(turns)]
        frames = math.prod(map(len, places.values())) // len(kept) * (len(kept) + 1)
        if len(kept) < min(most, len(stops[name])) and frames <= 2 * most * len(stops):
            kept.add(_widest_gap(stops[name], kept))
    return {name: [stops[name][place] for place in sorted(places[name])] for name in stops}


def _named(values: Sequence[Any], opening: Any, text: str) -> list[Any]:
    """Those written in `text`, in its order, and then a tenth of `opening`, which text names in words."""
    numbers = [float(each.replace("−", "-").replace(",", "")) for each in NUMBER.findall(text)]
    numbers += [opening / 10] if opening else []
    return [each for number in numbers for each in values if each is not None and math.isclose(each, number)]


def _widest_gap(values: Sequence[Any], kept: set[int]) -> int:
    """The place in `values` that is farthest from those kept.

    A slider that counts in ones, as K's does, changes its picture most near its start, and readers look for
    round numbers. So there a gap weighs less as the value grows, and three times as much at a multiple of 5.
    """

    def weighted_gap(place: int) -> float:
        gap, value = min(abs(place - other) for other in kept), values[place]
        counts_in_ones = isinstance(value, int) and abs(values[-1] - len(values)) <= 1
        return gap * (3 if value % 5 == 0 else 1) / (value + 4) if counts_in_ones else gap

    return max(range(len(values)), key=weighted_gap)
