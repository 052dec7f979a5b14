"""Chrome's trace-event JSON, with all that accelscope needs to read it back whole."""

import json
from collections.abc import Iterator
from typing import IO, Any

import numpy as np
import polars as pl

from accelscope.analysis.arrays import Array, at
from accelscope.readers.ahead import map_ahead
from accelscope.readers.chrome import own
from accelscope.readers.columns import first_of
from accelscope.render.export.joining import MICROSECONDS, TEXT
from accelscope.render.export.layout import Layout
from accelscope.render.export.text import Forms, Piece, joined
from accelscope.trace.file import footer_of
from accelscope.trace.kinds import Kind

_FLOWS_AT_ONCE = 1 << 16
_UNTIMED, _READING, _OPEN, _WHOLE = range(4)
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
    for text in map_ahead(lambda batch: _events(layout, places, *batch), layout.batches()):
        file.write(text.data)
    starts = range(0, len(layout.launched), _FLOWS_AT_ONCE)
    for text in map_ahead(lambda first: _flows(layout, places, first), starts):
        file.write(text.data)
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


def _events(layout: Layout, places: pl.Series, events: pl.DataFrame, event: Array) -> Array:
    is_reading = (pl.col("kind") == Kind.COUNTER.value) & pl.col("value").is_finite()
    stack = pl.Series(at(layout.stack_of, event))
    shape = first_of(
        (pl.lit(stack < 0), pl.lit(_UNTIMED)),
        (is_reading & (_DURATION == 0), pl.lit(_READING)),
        (_DURATION.is_null(), pl.lit(_OPEN)),
    ).fill_null(_WHOLE)
    events = events.with_columns(stack=stack.set(stack < 0, None), shape=shape)

    def where(*shapes: int) -> Any:
        return pl.when(pl.col("shape").is_in(shapes)).then

    ts, dur = events.select(
        where(_READING, _OPEN, _WHOLE)(_START - layout.placement.first_ns), where(_WHOLE)(_DURATION)
    )
    # Viewers pass over a metadata event, so one can carry what has no place on a timeline.
    forms = Forms(events.with_columns(where(_UNTIMED)(pl.col("start_ns", "duration_ns"))))
    phase = pl.lit(pl.Series(list("MCBX"))).gather("shape")
    untimed = where(_UNTIMED)(pl.lit(f',"name":"{own.UNTIMED}"'))
    name = untimed.otherwise(forms.member("name", "name").fill_null(',"name":""'))
    place = pl.lit(places).gather("stack")
    # Each argument of a counter would be drawn as a series, so its columns go beside them.
    opening = where(_UNTIMED, _OPEN, _WHOLE)
    shared, varying = forms.members(["stack", "shape", "kind", "name", "value"])
    shared += [where(_UNTIMED)(forms.member("name")), opening(forms.member("value"))]
    reading = where(_READING)(',"args":{' + forms.member("value").str.slice(1))
    return joined(
        [
            forms.piece(',{"ph":"', phase, '"', name, forms.member("kind", "cat"), place),
            Piece(',"ts":', ts, MICROSECONDS),
            Piece(',"dur":', dur, MICROSECONDS),
            forms.piece(opening(',"args":{' + forms.first_member()), *shared),
            *varying,
            forms.piece(reading, "}}\n"),
        ],
        layout.buffers,
    )[0]


def _flows(layout: Layout, places: pl.Series, first: int) -> Array:
    pairs, pieces = slice(first, first + _FLOWS_AT_ONCE), []
    for phase, ends in [('"s"', layout.launches[pairs]), ('"f","bp":"e"', layout.launched[pairs])]:
        times = layout.placement.events.start[ends] - layout.placement.first_ns
        opening = f',{{"ph":{phase},"name":"launch","cat":"launch","id":'
        pieces += [
            Piece(opening, pl.Series(np.arange(len(ends)) + first + 1)),
            Piece(',"ts":', pl.Series(times), MICROSECONDS),
            Piece("", pl.Series(layout.stack_of[ends]), TEXT, places + "}\n"),
        ]
    return joined(pieces, layout.buffers)[0]
