"""Where the PyTorch profiler's device events ran, and what it says of launches and copies."""

from functools import cache

import polars as pl

from accelscope.readers.chrome.naming import NAME, is_kind, matching, number
from accelscope.readers.chrome.pytorch.kinds import is_projected
from accelscope.readers.columns import first_of
from accelscope.trace.kinds import WORK, Kind, Memory

LABELS = {
    "device": ["device", "inDevice", "Device Id"],
    "device_type": ["Device Type"],
    "from_device": ["fromDevice"],
    "to_device": ["toDevice"],
    "stream": ["stream"],
    "awaited_stream": ["wait_on_stream"],
    "grid": ["grid", "dim"],
    "block": ["block"],
    "dim_x": ["dimx"],
    "dim_y": ["dimy"],
    "dim_z": ["dimz"],
    "registers": ["registers per thread"],
    "shared_bytes": ["shared memory"],
    "graph": ["graph id", "tasktopo"],
    "direction": ["direction"],
    "kernel_type": ["kernel type"],
}

_NO_STREAM = (1 << 32) - 1
_MEMORIES = {
    "(?i)^pageable": Memory.PAGEABLE,
    "(?i)^pinned": Memory.PINNED,
    "(?i)^(managed|shared)": Memory.MANAGED,
    "(?i)^(host|[HM]$)": Memory.HOST,
    "(?i)^(device|array|[DAP]$)": Memory.DEVICE,
    "^S$": Memory.MANAGED,
}

_IS_WORK = is_kind(*WORK)
_IS_KERNEL = is_kind(Kind.KERNEL, Kind.COLLECTIVE)


def described(forms: pl.DataFrame) -> pl.DataFrame:
    placed = forms.lazy().with_columns(**_place(), **_launch(), **_copy())
    placed = placed.with_columns(peer_device=_peer())
    return placed.collect()


@cache
def _place() -> dict[str, pl.Expr]:
    """A device event's pid is its device and its tid its stream, if its arguments do not say."""
    pid, tid = pl.col("pid"), pl.col("tid")
    on_device_row = pl.col("process_labels").str.contains(r"^(GPU|XPU|MLU|MTIA|HPU|NPU) \d+$")
    is_sync = is_kind(Kind.SYNC) & ~NAME.str.starts_with("HOST_")
    is_aside = is_kind(Kind.OTHER, Kind.COUNTER, Kind.MARKER) & on_device_row
    on_device = (_IS_WORK | is_sync | is_projected() | is_aside).fill_null(False)
    is_memory = is_kind(Kind.MEMORY)
    in_device_memory = is_memory & (number("device_type") != 0) & (number("device") >= 0)
    device = pl.coalesce(number("device"), number(pl.col("pid_text").str.extract(r"(\d+)")), pid, 0)
    stream = pl.coalesce(number("stream"), number(pl.col("tid_text").str.extract(r"(\d+)")), tid)
    awaited = number("awaited_stream")
    # One process writes the file, so the busiest on the host is the one that launched the work.
    busy = pl.when(~on_device & (pid > 0) & (pl.col("ph") != "M")).then("count")
    host_pid = pid.sort_by(busy.sum().over("pid")).last()
    return {
        "device": pl.when(on_device | in_device_memory).then(device),
        "stream": pl.when(on_device & (stream >= 0) & (stream != _NO_STREAM)).then(stream),
        "awaited_stream": pl.when(awaited >= 0, awaited != _NO_STREAM).then(awaited),
        "pid": pl.when(~on_device).then(pid).when(busy.sum() > 0).then(host_pid),
        "tid": pl.when(~on_device).then(tid),
        "process_name": pl.when(~on_device).then("process_name"),
        "pid_text": pl.when(~on_device).then("pid_text"),
        "memory": first_of((in_device_memory, Memory.DEVICE), (is_memory, Memory.HOST)),
    }


@cache
def _launch() -> dict[str, pl.Expr]:
    grid, block = (pl.col(name).str.extract_all(r"[\d.]+") for name in ("grid", "block"))
    columns = {"registers": number("registers"), "shared_bytes": number("shared_bytes")}
    for index, axis in enumerate("xyz"):
        blocks = grid.list.get(index, null_on_oob=True).fill_null(pl.col(f"dim_{axis}"))
        columns[f"grid_{axis}"] = number(blocks).replace(0, None)
        columns[f"block_{axis}"] = number(block.list.get(index, null_on_oob=True)).replace(0, None)
    return {
        **{name: pl.when(_IS_KERNEL).then(column) for name, column in columns.items()},
        "graph": pl.when(_IS_WORK, number("graph") > 0).then(number("graph")),
    }


@cache
def _copy() -> dict[str, pl.Expr]:
    """From `Memcpy HtoD (Pageable -> Device)`, `Memcpy H2D`, or a direction of HOST_TO_DEVICE."""
    columns: dict[str, pl.Expr] = {}
    for group, name in enumerate(["source_memory", "destination_memory"], 1):
        sides = (
            NAME.str.extract(r"\((.+) -> (.+)\)", group),
            NAME.str.extract(r"\b([A-Z])(?:to|2)([A-Z])\b", group),
            pl.col("direction").str.extract(r"^(\w+)_TO_(\w+)$", group),
        )
        memory = pl.coalesce(matching(side, _MEMORIES) for side in sides)
        columns[name] = pl.when(is_kind(Kind.MEMCPY)).then(memory)
    return columns


@cache
def _peer() -> pl.Expr:
    source, destination = number("from_device"), number("to_device")
    other = pl.when(destination != pl.col("device")).then(destination).otherwise(source)
    return pl.when(other != pl.col("device")).then(other)
