"""Checks of the numbers that users pass as settings."""

import math
from numbers import Integral, Real


def require_number(name: str, value: object, zero_allowed: bool = False) -> float:
    """A finite number above zero."""
    number = float(value) if isinstance(value, Real) else math.nan
    if not (0 < number < math.inf or (zero_allowed and number == 0)):
        bound = "of 0 or more" if zero_allowed else "above 0"
        raise ValueError(f"{name} must be a finite number {bound}, not {value!r}")
    return number


def require_share(name: str, value: object) -> float:
    if not (isinstance(value, Real) and 0 <= float(value) <= 1):
        raise ValueError(f"{name} must be from 0 to 1, not {value!r}")
    return float(value)


def require_count(name: str, value: object, least: int = 1) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < least:
        raise ValueError(f"{name} must be a whole number from {least}, not {value!r}")
    return int(value)
