"""Prints a recording as it happens."""

import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import polars as pl

from accelscope.backends.kit.decoding import view
from accelscope.backends.meanings.demangle import demangle
from accelscope.backends.registry import BUILT_IN, built_in
from accelscope.recording.harvest import Batch
from accelscope.recording.log_level import LogLevel
from accelscope.recording.processes import RecordedProcess
from accelscope.spool import layout
from accelscope.spool.cursor import Records
from accelscope.spool.root import pid_of
from accelscope.spool.texts import Texts
from accelscope.trace.kinds import WORK, Kind
from accelscope.wording.units import duration, printable, size

# When it ended, and what to print.
Line = tuple[int, str]


class Log:
    def __init__(self, level: LogLevel, texts: Texts) -> None:
        self._level = level
        self._texts = texts
        self._said: set[str] = set()

    def say_once(self, line: str) -> None:
        if line not in self._said:
            self._said.add(line)
            _print([line])

    def show_found(self, processes: Sequence[RecordedProcess], backends: Sequence[str]) -> None:
        for process in processes:
            for backend in backends:
                if found := process.facts[backend][0]:
                    details = ", ".join(f"{key} {value}" for key, value in sorted(found.items()))
                    self.say_once(f"[{process.pid}] {backend}: {details}")
            for backend, number, facts in process.subjects("-device"):
                if "name" in facts:
                    self.say_once(f"[{process.pid}] {backend}: device {number}, {facts['name']}")

    def show(self, batch: Batch, events: Sequence[pl.DataFrame]) -> None:
        """`events` are the batch's, on the host's clock."""
        if self._level is LogLevel.BASIC:
            return
        lines = [line for records in batch.logged_calls for line in self._probed_calls(records)]
        for frame in events:
            lines += _reported_calls(frame)
            if self._level is LogLevel.ALL:
                lines += _work(frame)
        _print([text for _, text in sorted(lines)])

    def _probed_calls(self, records: Records) -> Iterator[Line]:
        pid = pid_of(records.process_folder)
        for call in view(records.rows, layout.LOGGED_CALL):
            backend = built_in(self._texts.get(int(call["backend"])) or "")
            function = backend.functions[call["function"]]
            text = self._texts.get(int(call["text"]))
            arguments = function.arguments(call["arguments"].tobytes(), text)
            listed = ", ".join(f"{name}={value!r}" for name, value in arguments.items())
            line = f"{function.name}({listed}) = {backend.result_name(int(call['result']))}"
            line += f" <{duration(int(call['end'] - call['start']))}>"
            if kernel := self._texts.get(int(call["kernel_name"])):
                line += f" {demangle(kernel)}"
                sizes = (name for name in ("threads", "grid", "block") if call[name][0])
                line += "".join(f" {name}={'x'.join(map(str, call[name]))}" for name in sizes)
            yield int(call["end"]), f"[{pid}:{call['tid']}] {line}"


def _reported_calls(events: pl.DataFrame) -> Iterator[Line]:
    """The calls of runtimes written in Python, whose arguments are in their events."""
    is_reported = (pl.col("kind") == Kind.API.value) & ~pl.col("backend").is_in(BUILT_IN)
    for call in events.filter(is_reported).iter_rows(named=True):
        arguments = json.loads(call["args"] or "{}")
        result = arguments.pop("return", call["result"])
        listed = ", ".join(f"{name}={value!r}" for name, value in arguments.items())
        text = f"{call['name']}({listed}) = {call['error'] or result}"
        yield _end(call), f"[{call['pid']}:{call['tid']}] {text} <{duration(call['duration_ns'])}>"


def _work(events: pl.DataFrame) -> Iterator[Line]:
    for work in events.filter(pl.col("kind").is_in(list(map(str, WORK)))).iter_rows(named=True):
        place = f"[{work['pid']} device {work['device']} stream {work['stream']}]"
        amount = "" if work["bytes"] is None else f" {size(work['bytes'])}"
        took = "untimed" if work["duration_ns"] is None else duration(work["duration_ns"])
        yield _end(work), f"{place} {work['kind']} {work['name']}{amount} <{took}>"


def _end(event: dict[str, Any]) -> int:
    return (event["start_ns"] or 0) + (event["duration_ns"] or 0)


def _print(lines: Sequence[str]) -> None:
    with suppress(OSError, ValueError):  # whoever read the log has gone; the recording goes on
        sys.stderr.write("".join(f"accelscope: {printable(line)}\n" for line in lines))
        sys.stderr.flush()
