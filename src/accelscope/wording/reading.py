"""Lengths of time as users type them."""

import re
from decimal import Decimal

from accelscope.trace.errors import AccelscopeError

_UNITS_NS = {"ns": 1, "us": 10**3, "\u00b5s": 10**3, "ms": 10**6, "s": 10**9, "sec": 10**9}
_UNITS_NS |= {"m": 60 * 10**9, "min": 60 * 10**9, "h": 3600 * 10**9}
_LENGTH = re.compile(r"(\d+\.?\d*|\.\d+)\s*(\D*)")


def nanoseconds(text: str, bare_unit: str = "") -> int:
    """Without `bare_unit`, any number but 0 needs its own."""
    match = _LENGTH.fullmatch(text.strip().lower())
    if not match or ((match[2] or bare_unit) not in _UNITS_NS and Decimal(match[1])):
        raise AccelscopeError(f"{text!r} is no time. Give a number and ns, us, ms, s, min or h.")
    return round(Decimal(match[1]) * _UNITS_NS.get(match[2] or bare_unit, 0))
