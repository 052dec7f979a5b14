"""The three binary formats: the operator profiler's file, ring-buffer dumps and workspace dumps."""

import re
import struct
from dataclasses import dataclass

import numpy as np
import polars as pl

from accelscope.readers.ascendc.ids import LAST_RESERVED, HcclOperation
from accelscope.readers.ascendc.stamps import Stamps
from accelscope.readers.source import Source

_PROFILER_NAME = "aic_timestamp"
_PROFILER = np.dtype(
    [("cycle", "<u8"), ("block", "<u2"), ("physical_core", "<u2"), ("id", "<u4"), ("pc", "<u8")]
)
_CORES_OF_A2, _CORES_OF_950 = 75, 108
_FIRST_OLD_CUBE = 50

_RING_HEADER = struct.Struct("<IIIIHH36x")
_RING_MAGIC = b"\x86\xae"
_RING_CORES = {0: "AIC", 1: "AIV", 2: "SIMT"}
_WORKSPACE_HEADER = struct.Struct("<IIIIII8x")
_WORKSPACE_MAGIC = b"\xcd\xbc\xa5\x5a"
_USUAL_BLOCK = 1 << 20
_OVERFLOW = 7
_META_CORES = {0: "MIX", 1: "AIC", 2: "AIV"}

_ENTRY = struct.Struct("<II")
_META, _TIMESTAMP = 5, 6


@dataclass(frozen=True)
class _Layout:
    """A timestamp entry, with its type and length."""

    dtype: np.dtype[np.void]
    run: re.Pattern[bytes]


def _layout(payload: int, **fields: tuple[str, int]) -> _Layout:
    formats, offsets = zip(*fields.values(), strict=True)
    dtype = np.dtype(
        {
            "names": list(fields),
            "formats": formats,
            "offsets": [_ENTRY.size + offset for offset in offsets],
            "itemsize": _ENTRY.size + payload,
        }
    )
    start = re.escape(_ENTRY.pack(_TIMESTAMP, payload))
    return _Layout(dtype, re.compile(b"(?:%b.{%d})++" % (start, payload), re.DOTALL))


_RING = _layout(
    40, id=("<u4", 0), block=("<u2", 4), cycle=("<u8", 8), pc=("<u8", 16), entry=("<u8", 24)
)
_WORKSPACE = _layout(24, id=("<u4", 0), cycle=("<u8", 8), pc=("<u8", 16))


def is_ring(source: Source) -> bool:
    head = source.head
    is_whole = len(head) >= _RING_HEADER.size
    return (
        is_whole and head[16:18] == _RING_MAGIC and _RING_HEADER.unpack_from(head)[5] in _RING_CORES
    )


def is_workspace(source: Source) -> bool:
    if source.head[16:20] == _WORKSPACE_MAGIC:
        return len(source.head) >= _WORKSPACE_HEADER.size
    # The first cores may have written nothing.
    return source.size % _USUAL_BLOCK == 0 and source.holds(
        re.compile(_WORKSPACE_MAGIC), _CORES_OF_950 * _USUAL_BLOCK
    )


def is_profiler_file(source: Source) -> bool:
    """It has no header, so under another name its records must look like HCCL's or a user's."""
    if _PROFILER_NAME in source.path.name:
        return b"\0" in source.head
    records = np.frombuffer(source.head, _PROFILER, len(source.head) // _PROFILER.itemsize)
    ids, cycles = records["id"], records["cycle"]
    is_hccl = np.isin(ids & ~np.uint32(1), list(HcclOperation))
    is_known = is_hccl | (ids < 0x100) | (ids > LAST_RESERVED)
    has_place = (records["physical_core"] < _CORES_OF_950) & (records["block"] < 1024)
    return bool(is_hccl.any() and (is_known & has_place & (cycles < 1 << 60)).all())


def read_profiler_file(source: Source, stamps: Stamps) -> None:
    data = source.read_bytes()
    count, rest = divmod(len(data), _PROFILER.itemsize)
    source.cut_off |= rest > 0
    records = pl.from_numpy(np.frombuffer(data, _PROFILER, count))
    physical, block = pl.col("physical_core"), pl.col("block")
    stamps.is_950 |= bool((records["physical_core"] >= _CORES_OF_A2).any())
    if not (records["physical_core"] > 0).any():
        is_cube = block >= _FIRST_OLD_CUBE
        block = pl.when(is_cube).then(block - _FIRST_OLD_CUBE).otherwise(block)
        physical = pl.lit(None)
    elif stamps.is_950:
        is_cube = (physical <= 17) | physical.is_between(54, 71)
    else:
        is_cube = physical <= 24
    kind = pl.when(is_cube).then(pl.lit("AIC")).otherwise(pl.lit("AIV"))
    core = pl.format("{} {}", kind, block)
    stamps.add(records.with_columns(core=core, block=block, physical_core=physical))


def read_ring(source: Source, stamps: Stamps) -> None:
    data = source.read_bytes()
    _, core, _, _, _, flag = _RING_HEADER.unpack_from(data)
    stamps.is_950 |= _RING_CORES[flag] == "SIMT"
    found, _ = _entries(source, data[_RING_HEADER.size :], _RING)
    stamps.add(found.with_columns(core=pl.lit(f"{_RING_CORES[flag]} {core}"), run="block"))


def read_workspace(source: Source, stamps: Stamps) -> None:
    data = source.read_bytes()
    place, step = 0, _USUAL_BLOCK
    while place + _WORKSPACE_HEADER.size <= len(data):
        size, block, _, unused, _, state = _WORKSPACE_HEADER.unpack_from(data, place)
        has_magic = data[place + 16 : place + 20] == _WORKSPACE_MAGIC
        if has_magic and size >= max(_WORKSPACE_HEADER.size + unused, 64):
            step = size
            source.cut_off |= place + size - unused > len(data)
            body = data[place + _WORKSPACE_HEADER.size : place + size - unused]
            found, kind = _entries(source, body, _WORKSPACE)
            core = pl.lit(f"{_META_CORES.get(kind, 'Block')} {block}")
            stamps.add(found.with_columns(core=core, block=block, run=place))
            stamps.overflowed_cores += state == _OVERFLOW
        else:
            stamps.skipped_blocks += any(data[place : place + _WORKSPACE_HEADER.size])
        place += step


def _entries(source: Source, body: bytes, layout: _Layout) -> tuple[pl.DataFrame, int]:
    """The stamps among a core's entries, and the core type that a meta entry states, or -1."""
    runs, place, kind = [], 0, -1
    while place + _ENTRY.size <= len(body):
        if run := layout.run.match(body, place):
            runs.append(run[0])
            place = run.end()
            continue
        entry_type, length = _ENTRY.unpack_from(body, place)
        if entry_type == 0:  # space that was never written
            return _table(runs, layout), kind
        place += _ENTRY.size + length
        if entry_type == _META and length >= 3 and place <= len(body):
            kind = body[place - length + 2]
        # A stamp of another length than the format's cannot be read.
        source.cut_off |= entry_type == _TIMESTAMP
    source.cut_off |= place > len(body) or any(body[place:])
    return _table(runs, layout), kind


def _table(runs: list[bytes], layout: _Layout) -> pl.DataFrame:
    records = np.frombuffer(b"".join(runs), layout.dtype)
    return pl.DataFrame({name: records[name].copy() for name in layout.dtype.names or ()})
