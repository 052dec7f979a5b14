"""NVTX's records as events."""

import polars as pl

from accelscope.backends.kit.decoding import Process, decode_markers
from accelscope.spool.files import Rows


def decode(stream: str, rows: Rows, process: Process) -> pl.DataFrame:
    return decode_markers(rows, process)
