"""Where an axis has its ticks, and labels short enough to fit beside it."""

import math
from itertools import count, product

import numpy as np
from matplotlib.ticker import MaxNLocator

from .axis import Axis
from .numerals import number

WIDEST = 5  # characters, besides a decimal point


def ticks_of(axis: Axis) -> tuple[dict[float, str], str]:
    """The label at each tick, and the axis's own label, which takes in whatever would make them too long."""
    low, high = sorted((axis.low, axis.high))
    if axis.ticks is not None:
        return dict(axis.ticks), axis.label
    if axis.log:
        powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        digits = (1, 2, 5) if high / low <= 100 else (1,)
        values = [digit * 10.0**power for power in powers[:: 1 + len(powers) // 9] for digit in digits]
        return {value: number(value) for value in values}, axis.label
    # Ticks are chosen as distances from a round origin, so that a large constant cannot blur them.
    span = high - low
    origin = _roundest(low - 5 * span, high) if min(abs(low), abs(high)) > 100 * span else 0.0
    if axis.stretch:
        bottom, top = axis.stretched(np.array([low, high]))
        ends = axis.unstretched(np.linspace(bottom, top, 23)) - origin
        values = [_roundest(ends[k], ends[k + 2]) for k in range(0, 21, 4)]
    else:
        unit = _unit(span)
        found = MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values((low - origin) / unit, (high - origin) / unit)
        values = [round(value, 6) * unit for value in found if low <= value * unit + origin <= high]
    # The plainest labels that fit: as they are, in other units, or less the origin or the last tick.
    for base, scaled in product((-origin, 0.0, max(values)), (False, True)):
        per = _unit(max(abs(value - base) for value in values)) if scaled else 1.0
        labels = {value + origin: number((value - base) / per, 10) for value in values}
        if len({label for label in labels.values() if _fits(label, axis)}) == len(labels):
            break
    return labels, _with_units(axis.label, origin + base, per)


def _fits(label: str, axis: Axis) -> bool:
    if "×" in label:  # on an even scale, a power belongs in the axis's own label
        return axis.stretch is not None and len(label) <= WIDEST + 1
    return len(label.replace(".", "")) <= WIDEST


def _with_units(label: str, less: float, per: float) -> str:
    label += f" {'−' if less > 0 else '+'} {number(abs(less), 15)}" if less else ""
    return label + (f", in units of {number(per)}" if per != 1 else "")


def _unit(size: float) -> float:
    return 10.0 ** math.floor(math.log10(size))


def _roundest(low: float, high: float) -> float:
    """The number between the two that has the fewest digits."""
    top = 10 * _unit(max(abs(low), abs(high)))
    steps = (top * digit / 10**power for power in count(1) for digit in (10, 5, 2))
    return next(value for step in steps if (value := math.ceil(low / step) * step) <= high) + 0.0
