"""Each device's peak rates, from peaks.toml and the file that ACCELSCOPE_PEAKS names."""

import os
import re
import tomllib
from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path

from accelscope.trace.errors import AccelscopeError


@dataclass(frozen=True)
class Peaks:
    """Dense TFLOP/s by precision, and GB/s. None is unknown."""

    fp64: float | None = None
    fp32: float | None = None
    tf32: float | None = None
    fp16: float | None = None
    fp8: float | None = None
    memory: float | None = None
    # What pinned copies reach between the host and the device.
    host_link: float | None = None

    def flops(self, precision: str) -> float | None:
        tera: float | None = getattr(self, precision, None)
        if precision == "tf32":
            tera = tera or self.fp32
        return tera and tera * 1e12

    @property
    def memory_bytes_per_s(self) -> float | None:
        return self.memory and self.memory * 1e9


def peaks_of(device_name: str | None) -> Peaks:
    return _peaks_of(device_name or "", os.environ.get("ACCELSCOPE_PEAKS"))


@cache
def _peaks_of(device_name: str, override: str | None) -> Peaks:
    """An entry fits a device whose name has all its words. Entries of more words go on top."""
    words = set(_words(device_name))
    rates: dict[str, float] = {}
    # A MIG slice, and the slower NVL cards, are named after a device whose rates they lack.
    built_in = None if words & {"mig", "nvl"} else Path(__file__).with_name("peaks.toml")
    for path in filter(None, [built_in, override]):
        entries = _read(Path(path))
        for name in sorted(entries, key=lambda name: len(_words(name))):
            if words.issuperset(_words(name)):
                rates |= entries[name]
    return Peaks(**rates)


def _words(name: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", name.lower())


def _read(path: Path) -> dict[str, dict[str, float]]:
    try:
        entries = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise AccelscopeError(f"Cannot read the peaks in {path}: {error}") from error
    known = [field.name for field in fields(Peaks)]
    for name, rates in entries.items():
        if not isinstance(rates, dict):
            raise AccelscopeError(f'{path}: put {name} under a heading such as ["H100"].')
        for key, rate in rates.items():
            if key not in known or type(rate) not in (int, float) or not 0 < rate < float("inf"):
                raise AccelscopeError(
                    f"{path}: {key} of {name} must be a positive number, and one of "
                    f"{', '.join(known)}."
                )
    return entries
