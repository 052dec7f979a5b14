"""Numbers with their units, and text made safe for a terminal."""

import re

# Control characters, line separators, and the marks that reverse the direction of text.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
UNKNOWN = "-"


def printable(text: object) -> str:
    """Text that a terminal shows and does not obey."""
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), str(text))


def _scaled(value: float | None, step: int, units: list[str]) -> str:
    if value is None:
        return UNKNOWN
    unit = 0
    while abs(value) >= 999.5 and unit < len(units) - 1:
        value /= step
        unit += 1
    digits = f"{value:.3g}" if abs(value) < 999.5 else f"{value:.0f}"
    return f"{digits} {units[unit]}"


def duration(ns: float | None) -> str:
    return _scaled(ns, 1000, ["ns", "us", "ms", "s"])


def size(count: float | None) -> str:
    return _scaled(count, 1024, ["B", "KiB", "MiB", "GiB", "TiB"])


def bandwidth(bytes_per_s: float | None) -> str:
    return _scaled(bytes_per_s, 1000, ["B/s", "kB/s", "MB/s", "GB/s", "TB/s"])


def flop_rate(flops_per_s: float | None) -> str:
    return _scaled(flops_per_s, 1000, [f"{prefix}FLOP/s" for prefix in ["", *"kMGTP"]])


def percent(share: float | None, digits: int = 1) -> str:
    return UNKNOWN if share is None else f"{share:.{digits}%}"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def spelled(numbers: list[int], most: int | None = None) -> str:
    """Sorted numbers as 0-3,7, in at most so many stretches."""
    members = set(numbers)
    firsts = [number for number in numbers if number - 1 not in members]
    lasts = [number for number in numbers if number + 1 not in members]
    parts = [f"{a}-{b}" if a < b else str(a) for a, b in zip(firsts, lasts, strict=True)]
    if most is None or len(parts) <= most:
        return ",".join(parts)
    return f"{','.join(parts[:most])} and {len(numbers) - numbers.index(firsts[most]):,} more"
