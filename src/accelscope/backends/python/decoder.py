"""What Python code wrote to the spool, as events."""

import numpy as np
import polars as pl

from accelscope.backends.kit.decoding import Process, decode_markers, events, known, view
from accelscope.backends.python.layout import CHOICES, CODES, PLACES, TEXTS
from accelscope.spool.files import Rows
from accelscope.trace.kinds import Kind
from accelscope.trace.schema import COLUMNS, LABEL

EVENT = np.dtype([*CODES.items(), ("known", "Q")])


def decode(stream: str, rows: Rows, process: Process) -> pl.DataFrame:
    if stream == "marker":
        return decode_markers(rows, process).with_columns(backend=pl.lit("python", LABEL))
    records = view(rows, EVENT)
    bits = records["known"].copy()
    columns = {}
    for name, place in PLACES.items():
        if not (is_known := bits & np.uint64(1 << place)).any():
            continue
        if name in TEXTS:
            columns[name] = process.texts.column(records[name], dtype=COLUMNS[name])
        elif name in CHOICES:
            choices = pl.Series(list(map(str, CHOICES[name])), dtype=COLUMNS[name])
            columns[name] = choices.gather(known(records[name], is_known))
        else:
            columns[name] = known(records[name], is_known)
    return events(columns.pop("kind", Kind.OTHER), **columns)
