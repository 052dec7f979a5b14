"""The stretch of one device's time that the built-in rules judge.

Each idle nanosecond in it has one cause, and each busy one belongs to one piece of work. Rules
take different causes and different work, so no time is claimed twice.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from accelscope.analysis.arrays import Array, at
from accelscope.analysis.attribution import IS_NAMED_RANGE
from accelscope.analysis.caching import once_per_trace
from accelscope.analysis.causes import Code
from accelscope.analysis.device_time import Tiers, work_tiers
from accelscope.analysis.idle import explained_gaps
from accelscope.analysis.loops.idling import pacing
from accelscope.analysis.pace import Pace, pace
from accelscope.analysis.selectors import IS_OPERATOR, has_role, name_if
from accelscope.analysis.timeline import timeline
from accelscope.backends.meanings.advice import advice
from accelscope.backends.meanings.frameworks import (
    FRAMEWORKS,
    IS_JITTED_CALL,
    is_library_marker,
)
from accelscope.findings.naming import chief_line, chief_name
from accelscope.findings.protocol import Finding, MissingEvidence
from accelscope.trace.data import TraceData
from accelscope.trace.health import Health
from accelscope.trace.kinds import Role
from accelscope.wording.names import quoted, short_name, short_span
from accelscope.wording.units import duration, percent

LEAST_SHARE = 0.02
_SHARE_IF_MOSTLY_IDLE = 0.1
_IS_USER_MARKER = (
    IS_NAMED_RANGE & pl.col("role").is_null() & ~is_library_marker(name_if(IS_NAMED_RANGE))
)


@dataclass
class Stake:
    """Time that could be saved, in parts: their rows of the focus's work, and their host spans."""

    rows: Array
    parts_ns: Array
    spans: Array

    @property
    def total_ns(self) -> int:
        return int(self.parts_ns.sum())


class Focus:
    def __init__(self, trace: TraceData, leader: Pace) -> None:
        self.line = line = timeline(trace)
        self.device = line.devices[leader.device]
        self.duration_ns = leader.duration_ns
        self.steps = leader.steps.filter(pl.col("start_ns") + pl.col("duration_ns") > leader.since)
        self._dropped = trace.health.get(Health.DROPPED, 0)
        self._since = leader.since
        rows = line.work.rows(leader.device)
        first = rows.start + int(np.searchsorted(line.work.start[rows], leader.since))
        self.start_up_ns = leader.span_ns - leader.duration_ns
        is_whole = 20 * self.start_up_ns <= self.duration_ns
        self._scope = "the run" if is_whole else "the run after start-up"
        self._all_rows, rows = rows, slice(first, rows.stop)
        self.work, self.origin = line.work.part(rows), line.origin[rows]
        self.gaps = explained_gaps(trace).part(rows)
        self._first_counted = 0
        if leader.steps.is_empty() and len(self.work):
            # Without steps, start-up lasts until the first kernel.
            self._first_counted = int(np.argmax(work_tiers(line)[0][self.work.site])) + 1
        self.start_up_rows = slice(self._all_rows.start, first + 1)

    def idle(self, code: Code) -> Stake:
        """The gaps that have this cause."""
        if 20 * self._dropped > len(self.line.work):
            raise MissingEvidence("so many events were dropped that gaps may be lost work")
        if not self._has_launches:
            raise MissingEvidence("no device work has a known launch")
        return self.gaps_where(self.gaps.code == code)

    def gaps_where(self, chosen: Array) -> Stake:
        """These gaps, less what lies in start-up. Uses up `chosen`."""
        chosen[: self._first_counted] = False
        rows = np.flatnonzero(chosen).astype(np.int32)
        lengths = self.gaps.length[rows]
        lengths[:1] = np.minimum(lengths[:1], self.work.start[rows[:1]] - self._since)
        return Stake(rows, lengths, self.gaps.culprit[rows])

    def busy(self, condition: pl.Expr, only_pacing: bool = True) -> Stake:
        """The exposed time of the work that meets the condition."""
        flags = self.line.flags(condition)
        rows = np.flatnonzero(flags[self.work.site] & (self.paces if only_pacing else True))
        parts = self.exposed()[rows] if len(rows) else np.empty(0, np.int64)
        return Stake(rows, parts, self.origin[rows])

    def require(self, condition: pl.Expr, lack: str) -> None:
        if not self.line.flags(condition).any():
            raise MissingEvidence(lack)

    def matters(self, stake: Stake, share: float = LEAST_SHARE) -> bool:
        return stake.total_ns > 0 and stake.total_ns >= share * self.duration_ns

    def work_matters(self, stake: Stake) -> bool:
        """On a device that is mostly idle, a little faster work is beside the point."""
        return self.matters(stake, _SHARE_IF_MOSTLY_IDLE) or (
            self.matters(stake) and not self.matters(self.gaps_where(self.gaps.length > 0), 0.5)
        )

    def finding(
        self, rule: str, stake: Stake, remedy: str, evidence: str, advice: str | None = None
    ) -> Finding:
        share = percent(stake.total_ns / self.duration_ns, 0)
        summary = f"{remedy} could save about {duration(stake.total_ns)} ({share} of {self._scope})"
        advice, where = advice or self.advice(rule), self._where(stake)
        return Finding(
            rule, stake.total_ns, summary, evidence, advice, where, *self._example(stake)
        )

    def advice(self, topic: str) -> str:
        shown = (each for each, sign in FRAMEWORKS.items() if self.line.flags(sign).any())
        backend = self.line.describe(self.work.site[:1], "backend").item()
        return advice(topic, backend, next(shown, None))

    def chief_call(self, stake: Stake) -> str:
        """The name of the host span behind most of the stake."""
        return quoted(self._chief(stake, at(self.line.host.site, stake.spans), 0) or "the host")

    def chief_work(self, stake: Stake) -> str:
        return quoted(short_name(self._chief(stake, self.work.site[stake.rows], 0)))

    def under(self, stake: Stake) -> str:
        """Words to end a sentence with, if one operator encloses much of the stake."""
        inner = self.line.enclosing(stake.spans, IS_OPERATOR & ~has_role(Role.BACKWARD))
        name = self._chief(stake, at(self.line.host.site, self.line.outermost_operator(inner)))
        return f", under {quoted(short_span(name))}" if name else ""

    @cached_property
    def paces(self) -> Array:
        """Whether shortening each piece of work would shorten the run."""
        return pacing(self.work.start, self.gaps.length, self.gaps.code, self.gaps.host_waited)

    def exposed(self) -> Array:
        """Each piece's own part of the time that the device was busy. Too large to keep."""
        work = self.line.work.part(self._all_rows)
        each = np.zeros(len(work), np.int64)
        Tiers(*work_tiers(self.line)).exposed(work, each)
        return each[len(work) - len(self.work) :]

    @cached_property
    def _has_launches(self) -> bool:
        return bool(self.line.origin[self._all_rows].max() >= 0)

    def _example(self, stake: Stake) -> tuple[int, int]:
        """The work, and the gap before it, of the part that is nearest to their mean."""
        mean = stake.total_ns // max(int(np.count_nonzero(stake.parts_ns)), 1)
        row = stake.rows[np.argmin(np.abs(stake.parts_ns - mean))]
        return int(self.work.start[row] - self.gaps.length[row]), int(self.work.end[row])

    def _where(self, stake: Stake) -> str | None:
        if place := chief_line(self.line, stake.spans, stake.parts_ns):
            return place
        # The markers inside a jitted function are the compiler's.
        for condition in (IS_JITTED_CALL, _IS_USER_MARKER):
            spans = self.line.enclosing(stake.spans, condition)
            if name := self._chief(stake, at(self.line.host.site, spans)):
                return f"marker {quoted(name)}"
        return None

    def _chief(self, stake: Stake, site: Array, least: float = 0.3) -> str | None:
        return chief_name(self.line, site, stake.parts_ns, least)


@once_per_trace
def focus(trace: TraceData) -> Focus:
    leader = pace(trace)
    if leader is None:
        raise MissingEvidence("the trace has no device work")
    return Focus(trace, leader)
