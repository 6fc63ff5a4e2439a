"""Numbers as text, with the digits that their size, their error and their neighbours call for."""

import math
from collections.abc import Sequence
from itertools import product

_SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")

EXACT_DIGITS = 6  # enough to check homework against
FLOAT_NOISE = 1e-12  # two values that agree to this share of their size are the same


def number(value: float, digits: int = 2) -> str:
    """A number for a sentence or a tick: 0.073, −6.05, 4.1×10⁻⁴."""
    if value == 0 or not math.isfinite(value):
        return f"{value or 0:g}".replace("-", "−")
    mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
    if -3 <= int(exponent) <= 4:
        return f"{float(f'{value:.{digits}g}'):.15g}".replace("-", "−")
    factor = f"{float(mantissa):.15g}×".replace("-", "−")
    return f"{'' if factor == '1×' else factor}{_power(int(exponent))}"


def with_error(value: float, error: float) -> str:
    """0.712 ± 0.002: as many decimals as the error deserves."""
    if not error > 1e-6 * abs(value):
        return number(value, 4)
    if math.isinf(error):
        return f"{number(value)}\u00a0±\u00a0{number(error)}"
    return _written(value, error, _error_decimals(error))


def told_apart(values: Sequence[tuple[float, float]], span: float) -> list[str]:
    """Each (value, error), written so that one that is below an exact value also reads as below it.

    An exact value has an error of 0. `span` is the size of the differences that matter, which a large
    constant in every value would otherwise push out of sight.
    """
    noise = FLOAT_NOISE * max(abs(value) for value, _ in values)
    errors = [error * (error > max(1e-7 * span, noise)) for _, error in values]  # a negligible one becomes 0
    places = [
        _error_decimals(error) if error else max(_decimals(value, EXACT_DIGITS), _decimals(span, 4))
        for (value, _), error in zip(values, errors, strict=True)
    ]
    places = [min(each, _decimals(noise, 1)) for each in places]

    def confused(i: int, j: int) -> bool:
        low, high = values[i][0], values[j][0]
        misread = round(low, places[i]) >= round(high, places[j])
        return not errors[j] and high - low > 10 * noise and misread

    while pair := next((pair for pair in product(range(len(values)), repeat=2) if confused(*pair)), None):
        places[min(pair, key=places.__getitem__)] += 1
    return list(map(_written, (value for value, _ in values), errors, places))


def aligned(values: Sequence[float]) -> list[str]:
    """Exact values, each with digits enough for itself and for the differences between them."""
    largest, span = max(map(abs, values)), max(values) - min(values)
    common = max(_decimals(largest, EXACT_DIGITS), _decimals(span, 4) if span > 1e-9 * largest else -math.inf)
    common = int(max(common, 2) if common >= 0 else common)
    finest = _decimals(1e-14 * largest, 1)  # below this a value is rounding
    places = (
        max(common, min(_decimals(value, 5), finest)) if abs(value) > 1e-14 * largest else common
        for value in values
    )
    return list(map(_written, values, [0.0] * len(values), places))


def _decimals(value: float, digits: int) -> int:
    """The decimal places that give `value` this many digits. They are negative for a large value."""
    return digits - 1 - (math.floor(math.log10(abs(value))) if value else 0)


def _error_decimals(error: float) -> int:
    """Enough for one digit of the error, or for two if it begins with 10 to 14."""
    return _decimals(error / 1.5, 1)


def _written(value: float, error: float, decimals: int) -> str:
    """With trailing zeros, which say how much is known. An error of 0 is left out."""
    value, error = round(value, decimals) + 0.0, round(error, decimals)
    exponent = -_decimals(max(abs(value), error), 1)
    if -5 < exponent < EXACT_DIGITS:
        exponent = 0
    parts = (value, error) if error else (value,)
    text = "\u00a0±\u00a0".join(f"{part / 10.0**exponent:.{max(decimals + exponent, 0)}f}" for part in parts)
    if exponent:
        text = f"({text})×{_power(exponent)}" if error else f"{text}×{_power(exponent)}"
    return text.replace("-", "−")


def _power(exponent: int) -> str:
    return f"10{str(exponent).translate(_SUPERSCRIPT)}"
