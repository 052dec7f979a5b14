"""Chrome's trace-event JSON, with all that accelscope needs to read it back whole."""

import json
from collections.abc import Iterator
from typing import IO, Any

import numpy as np
import polars as pl

from accelscope.analysis.arrays import Array, at
from accelscope.readers.chrome import own
from accelscope.render.export.layout import Layout
from accelscope.render.export.members import member, members
from accelscope.render.export.pipeline import in_parallel
from accelscope.trace.file import footer_of
from accelscope.trace.kinds import Kind
from accelscope.trace.schema import COLUMNS, conform

_FLOWS_AT_ONCE = 1 << 16
_TIMES = ["start_ns", "duration_ns"]
_START, _DURATION = pl.col("start_ns"), pl.col("duration_ns")


def write(layout: Layout, file: IO[bytes]) -> None:
    """Each stack is a thread, and each device or process a process."""
    # A viewer's numbers are doubles, which cannot hold nanoseconds since 1970.
    base = layout.placement.first_ns
    ours = {"base_ns": base, "columns": layout.columns}
    head = f'{{"{own.KEY}":{json.dumps(ours)},"displayTimeUnit":"ns",'
    head += f'"baseTimeNanoseconds":{base},"traceEvents":[\n'
    footer = {"ph": "M", "name": own.FOOTER, "args": {"text": footer_of(layout.metadata)}}
    file.write((head + ",\n".join(map(json.dumps, [footer, *_names(layout)])) + "\n").encode())
    places = pl.Series(
        [f',"pid":{stack.group},"tid":{tid}' for tid, stack in _threads(layout)], dtype=pl.String
    )
    for text in in_parallel(lambda batch: _events(layout, places, *batch), layout.batches()):
        file.write(text)
    starts = range(0, len(layout.launched), _FLOWS_AT_ONCE)
    for text in in_parallel(lambda first: _flows(layout, places, first), starts):
        file.write(text)
    file.write(b"]}\n")


def _threads(layout: Layout) -> Iterator[tuple[int, Any]]:
    # Viewers take a thread that has its process's number for the main one.
    return enumerate(layout.stacks, len(layout.groups) + 1)


def _names(layout: Layout) -> Iterator[dict[str, Any]]:
    def named(thing: str, name: str, order: int, **ids: int) -> Iterator[dict[str, Any]]:
        yield {"ph": "M", "name": f"{thing}_name", **ids, "args": {"name": name}}
        yield {"ph": "M", "name": f"{thing}_sort_index", **ids, "args": {"sort_index": order}}

    for pid, title in enumerate(layout.groups.values(), 1):
        yield from named("process", title, pid, pid=pid)
    for tid, stack in _threads(layout):
        title = stack.track.title + " (overlapping)" * stack.is_further
        yield from named("thread", title, tid, pid=stack.group, tid=tid)


def _events(layout: Layout, places: pl.Series, events: pl.DataFrame, event: Array) -> bytes:
    present = {name: COLUMNS[name] for name in [*events.columns, "name", *_TIMES, "value"]}
    events = conform(events.lazy(), present).collect(engine="in-memory")
    is_timed = pl.lit(pl.Series(event >= 0))
    is_reading = (pl.col("kind") == Kind.COUNTER.value) & pl.col("value").is_finite()
    is_reading = (is_reading & (_DURATION == 0)).fill_null(False)
    events = events.with_columns(
        place=places.gather(np.maximum(at(layout.stack_of, event), 0)) if len(places) else None,
        form=pl.when(~is_timed).then(0).when(is_reading).then(1).otherwise(2),
    )
    lines = []
    for (form,), part in events.partition_by("form", as_dict=True, include_key=False).items():
        ts = _microseconds("ts", _START - layout.placement.first_ns)
        name = pl.lit(member(part["name"], "name")).fill_null('"name":""')
        about = [name, pl.lit(","), pl.lit(member(part["kind"], "cat")), pl.col("place"), *ts]
        if form == 0:
            pieces = [f'"ph":"M","name":"{own.UNTIMED}","args":{{', members(part, ["place"]), "}"]
        elif form == 1:
            # Each argument of a counter would be drawn as a series.
            rest = members(part, ["place", "kind", "name", "value", *_TIMES])
            value = pl.lit(member(part["value"], "value"))
            pieces = ['"ph":"C",', *about, pl.when(rest != "").then(pl.lit(",")), rest]
            pieces += [',"args":{', value, "}"]
        else:
            phase = pl.when(_DURATION.is_null()).then(pl.lit('"ph":"B",'))
            pieces = [phase.otherwise(pl.lit('"ph":"X",')), *about]
            pieces += [pl.concat_str(_microseconds("dur", _DURATION)), ',"args":{']
            pieces += [members(part, ["place", "kind", "name", *_TIMES]), "}"]
        lines.append(_lines(part, pieces))
    return b"".join(lines)


def _flows(layout: Layout, places: pl.Series, first: int) -> bytes:
    pairs, lines = slice(first, first + _FLOWS_AT_ONCE), []
    for phase, ends in [('"s"', layout.launches[pairs]), ('"f","bp":"e"', layout.launched[pairs])]:
        flows = pl.DataFrame(
            {
                "id": np.arange(len(ends)) + first + 1,
                "place": places.gather(layout.stack_of[ends]),
                "start_ns": layout.placement.events.start[ends] - layout.placement.first_ns,
            }
        )
        pieces = [f'"ph":{phase},"name":"launch","cat":"launch","id":', pl.col("id")]
        lines.append(_lines(flows, [*pieces, pl.col("place"), *_microseconds("ts", _START)]))
    return b"".join(lines)


def _microseconds(key: str, ns: pl.Expr) -> list[pl.Expr]:
    fractions = pl.Series([f".{digits:03}" for digits in range(1000)])
    return [pl.lit(f',"{key}":'), (ns // 1000).cast(pl.String), pl.lit(fractions).gather(ns % 1000)]


def _lines(events: pl.DataFrame, pieces: list[Any]) -> bytes:
    texts = (pl.lit(each) if isinstance(each, str) else each for each in [",{", *pieces, "}\n"])
    joined = pl.concat_str(texts, ignore_nulls=True).str.join().cast(pl.Binary)
    text: bytes = events.select(joined).item()
    return text
