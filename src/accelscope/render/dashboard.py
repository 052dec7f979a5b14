"""`record --live`: a panel under the program's own output, or plain lines where that is a file."""

import os
import sys
import time
from collections.abc import Sequence
from contextlib import suppress

import polars as pl

from accelscope.recording.gauges import PERIOD_NS, Gauges, Reading
from accelscope.recording.launcher import Launch
from accelscope.render.text import Column, bar, grid, label
from accelscope.wording.names import short_name
from accelscope.wording.units import duration, percent, printable, size

_REDRAW_SECONDS = 0.5
_KERNELS_SHOWN = 5
_DEVICES_SHOWN = 8
_SAVE_CURSOR, _RESTORE_CURSOR = "\x1b7", "\x1b8"


class Dashboard:
    def __init__(self, launch: Launch) -> None:
        self._now, self._schedule = launch.spool.read_header().now, launch.schedule
        self._gauges = Gauges(self._now())
        self._has_screen = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self._pause = _REDRAW_SECONDS if self._has_screen else PERIOD_NS / 1e9
        self._due = time.monotonic() + 1
        self._rows_taken = 0

    def show(self, batch: Sequence[pl.DataFrame]) -> None:
        for events in batch:
            self._gauges.add(events)
        if time.monotonic() < self._due:
            return
        self._due = time.monotonic() + self._pause
        reading, state = self._gauges.read(self._now()), "no device work yet"
        if self._schedule and not self._schedule.is_open:
            reading, state = None, "between windows"
        if not self._has_screen:
            _write(f"accelscope: {_one_line(reading) if reading else state}\n")
        elif _is_in_foreground():
            self._draw(reading, state)

    def close(self) -> None:
        if self._rows_taken:
            _write(f"{_SAVE_CURSOR}\x1b[r{_RESTORE_CURSOR}\x1b[J")

    def _draw(self, reading: Reading | None, state: str) -> None:
        """The rest of the screen goes on scrolling, so the program's output stays whole."""
        width, height = os.get_terminal_size(sys.stderr.fileno())
        width, height = width or 80, height or 24
        title = f"the last {duration(PERIOD_NS)}" if reading else state
        lines = [f" accelscope: {title} ".center(width - 1, "─")[: width - 1]]
        lines = (lines + (_panel(reading, width - 1) if reading else []))[: height // 2]
        more = max(len(lines) - self._rows_taken, 0)
        self._rows_taken = taken = min(self._rows_taken + more, height // 2)
        # Index moves down and scrolls like a line feed, but keeps the column.
        room = f"{_SAVE_CURSOR}\x1b[r{_RESTORE_CURSOR}\x1b[J" + "\x1bD" * taken + f"\x1b[{taken}A"
        rows = enumerate(lines + [""] * (taken - len(lines)), height - taken + 1)
        panel = "".join(f"\x1b[{row};1H\x1b[2K{line}" for row, line in rows)
        region = f"\x1b[1;{height - taken}r"
        _write(f"{room if more else ''}{_SAVE_CURSOR}{region}{panel}{_RESTORE_CURSOR}")


def _panel(reading: Reading, width: int) -> list[str]:
    devices = [
        Column("device", "device"),
        Column("busy", "busy", percent),
        Column("", "busy", lambda share: bar(share, 20)),
        Column("memory", "memory_bytes", size),
    ]
    kernels = [
        Column("count", "count"),
        Column("total", "total_ns", duration),
        label("top kernels", "name", lambda name: short_name(str(name))),
    ]
    return [
        *grid(devices, reading.devices.head(_DEVICES_SHOWN).iter_rows(named=True), width),
        *grid(kernels, reading.kernels.head(_KERNELS_SHOWN).iter_rows(named=True), width),
    ]


def _one_line(reading: Reading) -> str:
    parts = [
        f"device {device} {percent(busy, 0)} busy, memory {size(held)}"
        for device, busy, held in reading.devices.iter_rows()
    ]
    top = reading.kernels.head(3).iter_rows()
    if kernels := ", ".join(f"{short_name(str(name))} {duration(ns)}" for name, _, ns in top):
        parts.append(f"top kernels: {kernels}")
    return printable("; ".join(parts))


def _is_in_foreground() -> bool:
    with suppress(OSError):  # a terminal that does not control us has no other job to disturb
        return os.tcgetpgrp(sys.stderr.fileno()) == os.getpgrp()
    return sys.stderr.isatty()


def _write(text: str) -> None:
    with suppress(OSError):  # no one is looking; the recording goes on
        sys.stderr.write(text)
        sys.stderr.flush()
