"""Decodes the records that probes made with the kit share, as spool/kit/probe.h lays them out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from accelscope.backends.kit.decoding import Process, decode_images, events, frames, known, view
from accelscope.backends.kit.wrappers import Entry
from accelscope.backends.meanings.demangle import demangle
from accelscope.spool.files import Rows
from accelscope.spool.layout import record
from accelscope.spool.texts import per_distinct
from accelscope.trace.clocks import NO_UPPER_BOUND, ClockBounds
from accelscope.trace.health import Health
from accelscope.trace.kinds import Kind, Memory, Role
from accelscope.trace.schema import KIND, LABEL, MEMORY, ROLE

BLOCKING, HAS_USER_ID, ADOPTED = 1, 2, 4

CALL = record(
    start="i8",
    end="i8",
    correlation="u8",
    user_id="u8",
    tid="u4",
    task="u4",
    result="i4",
    function="u2",
    flags="u2",
    frame="u2",
)
WORK = record(
    queued="i8",
    start="i8",
    end="i8",
    call_start="i8",
    call_end="i8",
    correlation="u8",
    user_id="u8",
    name="u8",
    source_place="u8",
    bytes="i8",
    threads="(3,)i8",
    block="(3,)u4",
    queue="u4",
    device="i4",
    status="i4",
    function="u2",
    flags="u2",
    source="u1",
    destination="u1",
)
ALLOCATION = record(
    time="i8", correlation="u8", address="u8", bytes="i8", tid="u4", device="i4", function="u4"
)


@dataclass(frozen=True)
class CommonRecords:
    """The streams "call", "work", "memory" and "image" of one backend."""

    functions: Sequence[Entry]
    result_name: Callable[[int], str]
    # Work with no name is named after its function, less this.
    prefix: str = ""

    def decode(self, stream: str, rows: Rows, process: Process) -> pl.DataFrame:
        decoders = {"call": self.calls, "work": self.work, "memory": self.memory}
        return (decoders | {"image": decode_images})[stream](rows, process)

    def calls(self, rows: Rows, process: Process) -> pl.DataFrame:
        """A row for each record, in order. Records may go on after their CALL."""
        records = view(rows, CALL)
        function, flags, end = (
            records["function"].copy(),
            records["flags"].copy(),
            records["end"].copy(),
        )
        role = self.of_function(function, lambda entry: entry.role, ROLE)
        return events(
            Kind.API,
            name=self.of_function(function, lambda entry: entry.name),
            role=role.scatter(np.flatnonzero(flags & BLOCKING), Role.BLOCKING_COPY.value),
            start_ns=records["start"],
            duration_ns=known(end - records["start"], end),
            tid=records["tid"],
            correlation=records["correlation"],
            result=known(records["result"], end),
            error=self.errors(records["result"]),
            user_id=known(records["user_id"], flags & HAS_USER_ID),
            task=known(records["task"], records["task"]),
            frame=frames(records["frame"], process),
        )

    def work(self, rows: Rows, process: Process) -> pl.DataFrame:
        """A row for each record, in order. It also bounds the device's clock."""
        records = view(rows, WORK)
        function, start, end = (
            records["function"].copy(),
            records["start"].copy(),
            records["end"].copy(),
        )
        timed = (start > 0) & (end >= start) & (records["device"] >= 0)
        process.health[Health.UNTIMED] += int(len(timed) - timed.sum())
        _observe_clocks(records if timed.all() else records[timed], process)
        name = process.texts.column(records["name"], demangle)
        if name.has_nulls():
            name = name.fill_null(
                self.of_function(function, lambda it: it.name.removeprefix(self.prefix))
            )
        return events(
            self.of_function(function, lambda entry: entry.work or Kind.OTHER, KIND),
            name=name,
            start_ns=known(start, timed),
            duration_ns=known(end - start, timed),
            device=known(records["device"], records["device"] >= 0),
            stream=records["queue"],
            correlation=records["correlation"],
            bytes=known(records["bytes"], records["bytes"] >= 0),
            source_memory=self._place(function, records["source"], 0),
            destination_memory=self._place(function, records["destination"], 1),
            error=self.errors(records["status"]),
            user_id=known(records["user_id"], records["flags"] & HAS_USER_ID),
            **_shape(records),
            **_adoption(records, process),
        ).with_columns(on_device_clock=True)

    def memory(self, rows: Rows, process: Process) -> pl.DataFrame:
        records = view(rows, ALLOCATION)
        function = records["function"].copy()
        return events(
            Kind.MEMORY,
            name=self.of_function(function, lambda entry: entry.name),
            role=self.of_function(function, lambda entry: entry.role, ROLE),
            memory=self.of_function(function, lambda entry: entry.memory, MEMORY),
            start_ns=records["time"],
            duration_ns=np.zeros(len(records), np.int64),
            tid=records["tid"],
            device=known(records["device"], records["device"] >= 0),
            correlation=known(records["correlation"], records["correlation"]),
            address=records["address"],
            bytes=known(records["bytes"], records["bytes"] >= 0),
        )

    def of_function(
        self,
        functions: NDArray[np.integer],
        value_of: Callable[[Entry], object],
        dtype: pl.DataType = LABEL,
    ) -> pl.Series:
        return pl.Series([value_of(each) for each in self.functions], dtype=dtype).gather(functions)

    def errors(self, results: NDArray[np.int32]) -> pl.Series:
        return per_distinct(results, lambda code: self.result_name(code) if code else None)

    def _place(
        self, functions: NDArray[np.integer], codes: NDArray[np.uint8], end: int
    ) -> pl.Series:
        by_table = self.of_function(functions, lambda entry: entry.route[end], MEMORY)
        if not codes.any():
            return by_table
        return pl.Series([None, *Memory], dtype=MEMORY).gather(codes.copy()).fill_null(by_table)


def _shape(records: NDArray[np.void]) -> dict[str, pl.Series]:
    columns = {}
    for index, axis in enumerate("xyz"):
        threads, block = records["threads"][:, index].copy(), records["block"][:, index].copy()
        columns[f"threads_{axis}"] = known(threads, threads)
        columns[f"block_{axis}"] = known(block, block)
        if block.any():
            columns[f"grid_{axis}"] = known(-(-threads // np.maximum(block, 1)), block)
    return columns


def _adoption(records: NDArray[np.void], process: Process) -> dict[str, pl.Series]:
    """Work that was queued beneath a SYCL call has that call's correlation, and so its backend."""
    adopted = (records["flags"] & ADOPTED) != 0
    if not adopted.any():
        return {}
    return {
        "adopted_by": pl.Series([None, "sycl"], dtype=LABEL).gather(adopted.view(np.uint8)),
        "source_place": process.texts.column(records["source_place"]),
    }


def _observe_clocks(records: NDArray[np.void], process: Process) -> None:
    devices = records["device"].copy()
    distinct = pl.Series(devices).unique().to_list()
    for device in distinct:
        own = records if len(distinct) == 1 else records[devices == device]
        queued, start = own["queued"].copy(), own["start"].copy()
        trusted = (queued > 0) & (queued <= start)
        stamp = np.where(trusted, queued, start)
        upper = np.where(trusted, own["call_end"] - stamp, NO_UPPER_BOUND)
        bounds = process.clocks.setdefault(device, ClockBounds())
        bounds.observe(stamp, own["call_start"] - stamp, upper)
