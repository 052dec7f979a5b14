"""The timestamps that AscendC kernels write, in any of five formats."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import polars as pl

from accelscope.readers.ascendc import binary, text
from accelscope.readers.ascendc.ids import name_of
from accelscope.readers.ascendc.pairing import paired
from accelscope.readers.ascendc.stamps import Stamps
from accelscope.readers.columns import args_json, per_name
from accelscope.readers.protocol import Wanted
from accelscope.readers.source import Source
from accelscope.trace.data import TraceData
from accelscope.trace.errors import TraceError
from accelscope.trace.health import Health
from accelscope.trace.kinds import Kind
from accelscope.trace.metadata import Device, Metadata, Track
from accelscope.trace.parts import typed
from accelscope.trace.schema import LABEL
from accelscope.wording.units import counted

RATE_SETTING = "ACCELSCOPE_ASCENDC_MHZ"
_CHIPS = {50: "Atlas A2 and A3", 1000: "Ascend 950"}
_ARGS = ["id", "cycle", "pc", "end_pc", "entry", "block", "physical_core"]


class _Format(NamedTuple):
    recognises: Callable[[Source], bool]
    read: Callable[[Source, Stamps], None]
    # Files for which this is the same are the cores of one dump.
    dump: Callable[[Path], Path] = lambda path: path


def _csv_dump(path: Path) -> Path:
    """Each core's CSV lies in a folder that is named after the core."""
    is_cores_own = path.stem.lower().endswith(f"core_{path.parent.name.lower()}")
    return path.parent.parent if is_cores_own else path.parent


_FORMATS = [
    _Format(binary.is_ring, binary.read_ring, lambda path: path.parent),
    _Format(binary.is_workspace, binary.read_workspace),
    _Format(text.is_csv, text.read_csv, _csv_dump),
    _Format(binary.is_profiler_file, binary.read_profiler_file),
    _Format(text.is_output, text.read_output),
]


def recognises(source: Source) -> bool:
    return _format(source) is not None


def read(sources: Sequence[Source], wanted: Wanted) -> Iterator[TraceData]:
    dumps: dict[tuple[_Format, Path], list[Source]] = defaultdict(list)
    for source in sources:
        if form := _format(source):
            dumps[form, form.dump(source.path.absolute())].append(source)
    stated = _stated_rate()
    for (form, _), files in dumps.items():
        stamps = Stamps(is_950=stated == 1000)
        for source in files:
            form.read(source, stamps)
        table = stamps.table()
        if table.is_empty():
            for source in files:
                source.reject("holds no timestamps; compile with -DASCENDC_TIME_STAMP_ON")
            continue
        for source in files[1:]:
            source.absorbed = True
        rate = stated or (1000 if stamps.is_950 else 50)
        if table["cycle"].top_k(1).item() * (1000 // rate) >= 1 << 63:
            raise TraceError(f"{files[0].path} is damaged: a cycle count is centuries long.")
        yield _trace(table, _metadata(stamps, rate, is_stated=bool(stated)), rate, wanted)


def _format(source: Source) -> _Format | None:
    return next((form for form in _FORMATS if form.recognises(source)), None)


def _stated_rate() -> int | None:
    stated = os.environ.get(RATE_SETTING, "").strip()
    if stated and stated not in map(str, _CHIPS):
        raise TraceError(
            f"{RATE_SETTING} is 50 (Atlas A2, A3) or 1000 (Ascend 950), not {stated!r}."
        )
    return int(stated) if stated else None


def _metadata(stamps: Stamps, rate: int, *, is_stated: bool) -> Metadata:
    device = Device(0, "Ascend", backend="ascendc", properties={"counter_mhz": rate})
    metadata = Metadata(producer="AscendC timestamps", devices=[device], notes=stamps.notes)
    advice = "" if is_stated or stamps.is_950 else f" For an Ascend 950, set {RATE_SETTING}=1000."
    metadata.note(
        f"Cycles are counted at {rate} MHz, as on {_CHIPS[rate]}; the file states no rate and no "
        f"time of day.{advice}"
    )
    # How many stamps each of these lost is not known.
    metadata.health[Health.DROPPED] = (
        stamps.damaged + stamps.overflowed_cores + stamps.skipped_blocks
    )
    if stamps.overflowed_cores:
        cores = counted(stamps.overflowed_cores, "core")
        metadata.note(f"The debug buffer overflowed on {cores}, so later stamps are lost.")
    if stamps.skipped_blocks:
        metadata.note(f"Skipped {counted(stamps.skipped_blocks, 'block')} with a damaged header.")
    return metadata


def _trace(table: pl.DataFrame, metadata: Metadata, rate: int, wanted: Wanted) -> TraceData:
    cores = sorted(table["core"].unique(), key=lambda name: re.sub(r"\d+", _padded, name))
    metadata.tracks = [Track("stream", number, name) for number, name in enumerate(cores)]
    stream = pl.col("core").replace_strict(cores, range(len(cores)), return_dtype=pl.Int64)
    spans = paired(table.with_columns(stream=stream).drop("core"))
    metadata.health[Health.UNPAIRED] = int(spans["unpaired"].sum())
    start, end = (pl.col(name).cast(pl.Int64) * (1000 // rate) for name in ("cycle", "end"))
    args = {name: pl.col(name) for name in _ARGS if spans[name].count()}
    events = spans.select(
        "domain",
        "stream",
        args_json(args | {"unpaired": pl.when("unpaired").then(True)} if wanted.args else {}),
        kind=pl.lit(Kind.MARKER.value),
        name=per_name(spans["code"], name_of, LABEL),
        start_ns=start,
        duration_ns=end - start,
        device=0,
        backend=pl.lit("ascendc"),
    )
    return TraceData(typed(events).lazy(), metadata)


def _padded(number: re.Match[str]) -> str:
    return number[0].zfill(12)
