"""What a decoder is, and the pieces that decoders share.

A decoder keeps nothing from one batch to the next, so any process can take over a spool.
"""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
import polars as pl
from numpy.typing import NDArray

from accelscope.backends.meanings.images import image_format
from accelscope.spool import layout
from accelscope.spool.files import Rows
from accelscope.spool.texts import Facts, Texts, per_distinct
from accelscope.trace.clocks import ClockBounds
from accelscope.trace.errors import TraceError
from accelscope.trace.kinds import Kind, Role
from accelscope.trace.schema import KIND, LABEL, ROLE


@dataclass
class Process:
    """The process that a batch of records came from, and what decoders learn of it."""

    texts: Texts
    facts: Facts
    health: Counter[str] = field(default_factory=Counter)
    # By device. Rows whose `on_device_clock` is true are moved onto the host's clock at the end.
    clocks: dict[int, ClockBounds] = field(default_factory=dict)


class Decoder(Protocol):
    """A backend's `decoder` module.

    It may also have `finish(events: LazyFrame, health: Counter) -> LazyFrame`, which gets all of
    one process's events at the end, for what joins one batch to another. Rows with a null kind are
    for `finish` alone.

    These facts need no decoder: ("BACKEND-device", number, "name" | "uuid" | "place" | property),
    ("BACKEND-stream", id, "name"), ("thread", tid, "name"), ("BACKEND", 0, "library" | "version"),
    ("note", 0, any key) for a sentence, and ("health", 0, name) for a count.
    """

    def decode(self, stream: str, rows: Rows, process: Process) -> pl.DataFrame:
        """Events for records of the stream BACKEND-`stream`. Host, rank and pid are added later."""


def view(rows: Rows, record: np.dtype[np.void]) -> NDArray[np.void]:
    """The rows as records of this layout, which may leave bytes out at their end."""
    if rows.shape[1] < record.itemsize:
        raise TraceError("The spool was written by another version of accelscope.")
    rows = np.ascontiguousarray(rows)
    return np.ndarray(len(rows), record, rows.data, strides=rows.shape[1])


def known(values: NDArray[Any], is_known: NDArray[Any]) -> pl.Series:
    """A column that is null where `is_known` is false or zero."""
    mask = is_known.astype(bool, copy=False)
    if mask.all():
        return pl.Series(np.ascontiguousarray(values))
    if not mask.any():
        return pl.Series([None]).new_from_index(0, len(mask))
    return pl.Series(np.ascontiguousarray(values)).set(pl.Series(~mask), None)


def events(kind: Kind | pl.Series, **columns: pl.Series | NDArray[Any]) -> pl.DataFrame:
    """A frame of the columns that hold anything."""
    frame = pl.DataFrame(
        column.alias(name) if isinstance(column, pl.Series) else pl.Series(name, column.copy())
        for name, column in columns.items()
        if not isinstance(column, pl.Series) or column.null_count() < len(column)
    )
    return frame.with_columns(kind=pl.lit(kind.value, KIND) if isinstance(kind, Kind) else kind)


def frames(numbers: NDArray[np.uint16], process: Process) -> pl.Series:
    """The lines of the program that `spool_frame` gave these numbers."""
    if not numbers.any():
        return known(numbers, numbers)
    return per_distinct(numbers, lambda number: _frame(process.facts["frame"].get(number, {})))


def _frame(facts: dict[str, str]) -> str | None:
    """A file outside the program's folder keeps one folder of its own, as traces get passed on."""
    name = facts.get("name")
    return name and re.sub(r"^/.*/(?=[^/]+/[^/]+$)", "", name)


def without_empty_columns(frame: pl.DataFrame) -> pl.DataFrame:
    return pl.DataFrame(column for column in frame if column.null_count() < len(column))


def decode_markers(rows: Rows, process: Process) -> pl.DataFrame:
    records = view(rows, layout.MARKER)
    flavour = records["flavour"]
    is_step = flavour == layout.STEP
    return events(
        per_distinct(
            flavour, lambda it: Kind.COUNTER if it == layout.COUNTER else Kind.MARKER, KIND
        ),
        name=process.texts.column(records["name"]),
        domain=process.texts.column(records["domain"]),
        role=per_distinct(flavour, lambda it: Role.STEP if it == layout.STEP else None, ROLE),
        start_ns=records["start"],
        duration_ns=known(records["end"] - records["start"], records["end"]),
        tid=records["tid"],
        task=known(records["task"], records["task"]),
        parent_task=known(records["parent_task"], records["parent_task"]),
        value=known(records["value"], (records["has_value"] != 0) & ~is_step),
        step=known(records["value"], is_step),
    )


def decode_images(rows: Rows, process: Process) -> pl.DataFrame:
    records = view(rows, layout.IMAGE)
    formats = [
        image_format(head[:size].tobytes())
        for head, size in zip(records["head"], records["size"], strict=True)
    ]
    return events(
        Kind.OTHER,
        start_ns=records["time"],
        tid=records["tid"],
        correlation=records["correlation"],
        bytes=records["size"],
        image_format=pl.Series(formats, dtype=LABEL),
    ).with_columns(name=pl.lit("device image", LABEL), duration_ns=pl.lit(0, pl.Int64))
