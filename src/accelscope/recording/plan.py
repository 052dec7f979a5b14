"""Which parts of a run to record."""

import re
import signal
from dataclasses import dataclass
from typing import Self

from accelscope.trace.errors import AccelscopeError
from accelscope.wording.reading import nanoseconds

SECOND = 10**9
NO_LAST_STEP = 2**63 - 1
_LONGEST_SAMPLE_NS = 5 * SECOND
_SHORTEST_NS = SECOND // 100
_LONGEST_NS = 366 * 24 * 3600 * SECOND
_STEPS = re.compile(r"(\d{0,18})\s*(?:([:-])\s*(\d{0,18}))?")


@dataclass(frozen=True)
class Plan:
    """By default, all of it."""

    # When the first timed window opens. None if there is none.
    first_ns: int | None = 0
    duration_ns: int | None = None
    every_ns: int | None = None
    steps: range = range(0)
    last_ns: int | None = None
    # The signal that accelscope keeps for itself.
    request: signal.Signals | None = None

    @property
    def has_windows(self) -> bool:
        return self.first_ns != 0 or self.duration_ns is not None

    @classmethod
    def parse(
        cls,
        *,
        delay: str | None,
        duration: str | None,
        every: str | None,
        steps: str | None,
        last: str | None,
        on_signal: bool,
        signal_name: str,
    ) -> Self:
        if steps and (delay or duration or every):
            raise AccelscopeError(
                "--steps chooses by step. Leave out --delay, --duration, --every."
            )
        first_ns = _time("--delay", delay, 0)
        if first_ns is None and not steps and (every or not on_signal):
            first_ns = 0
        duration_ns, every_ns = _time("--duration", duration), _time("--every", every)
        if every_ns:
            duration_ns = duration_ns or min(every_ns // 10, _LONGEST_SAMPLE_NS)
            if duration_ns >= every_ns:
                raise AccelscopeError("--duration must be shorter than --every.")
        is_partial = first_ns != 0 or duration_ns or last
        request = _signal(signal_name)
        return cls(
            first_ns,
            duration_ns,
            every_ns,
            range(0) if steps is None else _steps(steps),
            _time("--last", last),
            request if is_partial else None,
        )


def _time(option: str, text: str | None, least_ns: int = _SHORTEST_NS) -> int | None:
    if text is None:
        return None
    length = nanoseconds(text, bare_unit="s")
    if not least_ns <= length <= _LONGEST_NS:
        raise AccelscopeError(f"{option} must be from {least_ns // 10**6} ms to a year.")
    return length


def _steps(text: str) -> range:
    if (match := _STEPS.fullmatch(text.strip())) and (match[1] or match[3]):
        first, separator, last = int(match[1] or 0), match[2], match[3]
        end = int(last) + (separator == "-") if last else NO_LAST_STEP if separator else first + 1
        if end > first:
            return range(first, end)
    raise AccelscopeError(f"{text!r} names no steps. For steps 10 to 19, write 10:20 or 10-19.")


def _signal(name: str) -> signal.Signals:
    full = f"SIG{name.upper().removeprefix('SIG')}"
    if full not in ("SIGUSR1", "SIGUSR2", "SIGHUP", "SIGQUIT", "SIGALRM"):
        raise AccelscopeError(f"--signal cannot be {name}. Choose USR1, USR2, HUP, QUIT or ALRM.")
    return signal.Signals[full]
