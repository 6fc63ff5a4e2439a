"""Turn arguments into clean numbers, or raise a ValueError that names the argument and the place."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[Any]

SUM_TOLERANCE = 1e-5  # how far from 1 probabilities may sum: enough for float32
LARGEST = 1e30  # a variance multiplies several inputs together, and must not overflow
MAX_DENSE = 1e8  # entries of parameter-by-parameter matrices, 800 MB


def numbers(name: str, value: ArrayLike) -> Array:
    """A private float copy of `value`."""
    if np.ma.is_masked(value):
        raise ValueError(f"{name} has masked entries. Say what they stand for, with {name}.filled(…).")
    try:
        array = np.asarray(value)
        if array.dtype == object and all(isinstance(entry, Real) for entry in array.flat):  # fractions, say
            return array.astype(float, order="C")
        return array.astype(float, casting="same_kind", order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} must be a rectangular array of real numbers: {error}") from None


def finite(name: str, value: ArrayLike, shape: tuple[int | str, ...]) -> Array:
    """`value` as finite floats of this shape, where a word stands for an axis of any length but 0."""
    array = numbers(name, value)
    fits = array.ndim == len(shape) and all(
        length == wanted or (isinstance(wanted, str) and length > 0)
        for length, wanted in zip(array.shape, shape, strict=True)
    )
    if not fits:
        wanted_shape = str(shape).replace("'", "")
        raise ValueError(f"{name} must have shape {wanted_shape}, but has shape {array.shape}")
    refuse(name, array, ~np.isfinite(array), "every entry must be a finite number")
    refuse(name, array, np.abs(array) > LARGEST, f"the limit on its size is {LARGEST:g}")
    return array


def refuse(name: str, array: Array, faulty: Array, rule: str, *, verb: str = "is") -> None:
    """Raise for the first entry of `array` that is `faulty`."""
    if faulty.any():
        index = np.unravel_index(faulty.argmax(), faulty.shape)
        place = f"[{', '.join(map(str, index))}]" if index else ""
        raise ValueError(f"{name}{place} {verb} {array[index]:.8g}, but {rule}")


def distributions(name: str, array: Array, *, where: Array | bool = True) -> Array:
    """`array`, with rounding removed, if it holds probabilities along its last axis."""
    refuse(name, array, array < 0, "a probability cannot be negative")
    total = np.where(where, array.sum(-1), 1.0)
    refuse(name, total, np.abs(total - 1) > SUM_TOLERANCE, "probabilities must sum to 1", verb="sums to")
    return rescaled(array, total[..., None])


def rescaled(probabilities: Array, total: Array) -> Array:
    """Divided by their `total`. Those that sum to 1 as nearly as floats allow keep their last digits."""
    return probabilities / np.where(np.abs(total - 1) > 1e-13, total, 1.0)


def whole(name: str, value: object, low: int, high: float = math.inf) -> int:
    """`value` as an int from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < low:
        raise ValueError(f"{name} must be a whole number of at least {low}, but is {value!r}")
    if int(value) > high:
        raise ValueError(f"{name} is {int(value):,}, past the limit of {high:,}")
    return int(value)


def real(name: str, value: object, low: float, high: float = math.inf, *, strict: bool = False) -> float:
    """`value` as a finite float from `low` to `high`; `strict` excludes both ends."""
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
    if not (math.isfinite(number) and (low < number < high if strict else low <= number <= high)):
        if high == math.inf:
            span = f"above {low:g}" if strict else f"of at least {low:g}"
        else:
            span = f"{'strictly ' if strict else ''}between {low:g} and {high:g}"
        raise ValueError(f"{name} must be a number {span}, but is {value!r}")
    within_limit(name, number, LARGEST, "Use a smaller one.")
    return number


def instance(name: str, value: object, kind: type, example: str) -> None:
    if not isinstance(value, kind):
        found = type(value).__name__
        raise ValueError(
            f"{name} must be of type {kind.__name__}, such as {example}, but its type is {found}"
        )


def one_of(name: str, value: object, options: Collection[str], otherwise: str = "") -> None:
    if not isinstance(value, str) or value not in options:
        allowed = ", ".join(map(repr, options)) + (f" or {otherwise}" if otherwise else "")
        raise ValueError(f"{name} must be one of {allowed}, but is {value!r}")


def within_limit(what: str, size: float, limit: float, remedy: str) -> None:
    """Refuse a job that is too large, before any memory is asked for."""
    if size > limit:
        raise ValueError(f"{what} is {size:.3g}, past the limit of {limit:.3g}. {remedy}")


def read_only(array: Array) -> Array:
    """Results are cached by the identity of what they came from, so that must never change."""
    array.flags.writeable = False
    return array
