"""One SQLite export as a trace: its events, then its ranks, devices and names."""

import re
from collections.abc import Mapping
from pathlib import PureWindowsPath
from typing import Any

import polars as pl

from accelscope.readers.nsys.device_rows import add_device_rows
from accelscope.readers.nsys.host_rows import add_host_rows
from accelscope.readers.nsys.session import THREAD, Session, pid_of
from accelscope.readers.piece import NUMBERED_NOTE
from accelscope.readers.protocol import Wanted
from accelscope.readers.source import Source
from accelscope.recording.ranks import rank_in
from accelscope.trace.data import TraceData
from accelscope.trace.kinds import Kind
from accelscope.trace.metadata import Device, Track

_LOSS = re.compile(r"(?i)\b(?:dropped|lost|not all .* collected|overflow)")
_WARNING = 2
_MOST_WARNINGS = 5


def read_export(export: Source, wanted: Wanted, shown: Source) -> TraceData:
    session = Session(export, wanted, shown)
    add_device_rows(session)
    add_host_rows(session)
    seen = session.events.scan().select("pid", "tid", "device").unique().collect()
    users = seen.select("pid", "device").drop_nulls("device").unique()
    host = session.settings("TARGET_INFO_SYSTEM_ENV").get("Hostname")
    ranks = _ranks(session, seen, users)
    gpus = _renumbered_gpus(session, users)

    def placed(events: pl.LazyFrame) -> pl.LazyFrame:
        rank = pl.col("pid").replace_strict(ranks, default=None, return_dtype=pl.Int64)
        events = events.with_columns(host=pl.lit(host, pl.String), rank=rank if ranks else None)
        if gpus is None:
            return events
        events = events.join(gpus.lazy(), on=["pid", "device"], how="left")
        return events.with_columns(device="gpuId")

    metadata = session.events.metadata
    places = placed(users.lazy()).select("device", "rank").unique().sort("rank", "device").collect()
    described = {gpu["id"]: gpu for gpu in _gpus(session)}
    metadata.devices = [_device(n, host, rank, described.get(n, {})) for n, rank in places.rows()]
    metadata.tracks = _tracks(session, seen) + metadata.tracks
    for track in metadata.tracks:
        track.host, track.rank = host, ranks.get(track.pid or 0)
    command = session.settings("META_DATA_CAPTURE").get("PROCESS_0:COMMAND")
    metadata.program = _program(str(command)) if command else None
    _note_losses(session)
    return session.events.finish(placed)


def _numbered(session: Session) -> dict[int, int]:
    """Launchers start their ranks in order, and processes that communicate are ranks."""
    work = session.events.scan().filter(pl.col("kind") == Kind.COLLECTIVE.value)
    pids = work.select(pl.col("pid").drop_nulls().unique().sort()).collect()["pid"]
    if len(pids) < 2:
        return {}
    session.events.metadata.note(NUMBERED_NOTE)
    return {pid: rank for rank, pid in enumerate(pids)}


def _ranks(session: Session, seen: pl.DataFrame, users: pl.DataFrame) -> dict[int, int]:
    """Each process's rank, from MPI or, for a single process, from its launcher."""
    stated = session.whole("MPI_RANKS", "globalTid rank").select(THREAD["pid"], "rank")
    if stated.height:
        return dict(stated.iter_rows())
    if users["pid"].n_unique() > 1:
        return _numbered(session)
    captured = session.whole("META_DATA_CAPTURE", "name value").iter_rows()
    lines = (str(value) for name, value in captured if "ENVIRONMENT" in str(name))
    pairs = (line.partition("=") for line in lines)
    rank = rank_in({name: value.strip('"') for name, _, value in pairs})
    return {} if rank is None else dict.fromkeys(seen["pid"].drop_nulls().unique(), rank)


def _renumbered_gpus(session: Session, users: pl.DataFrame) -> pl.DataFrame | None:
    """The machine's number for each process's devices, if the events have the process's own."""
    visible = session.whole("TARGET_INFO_CUDA_DEVICE", "pid cudaId gpuId").unique(["pid", "cudaId"])
    used = set(users.rows())
    if used <= set(visible.select("pid", "gpuId").rows()):
        return None
    return (
        visible.rename({"cudaId": "device"}) if used <= set(visible.drop("gpuId").rows()) else None
    )


def _gpus(session: Session) -> list[dict[str, Any]]:
    if "id" not in session.database.tables.get("TARGET_INFO_GPU", []):
        return []
    return session.database.query("SELECT * FROM TARGET_INFO_GPU").to_dicts()


def _device(number: int, host: str | None, rank: int | None, gpu: Mapping[str, Any]) -> Device:
    major, minor, hertz = gpu.get("computeMajor"), gpu.get("computeMinor"), gpu.get("clockRate")
    properties = {
        "multiprocessors": gpu.get("smCount"),
        "memory_bytes": gpu.get("totalMemory"),
        "clock_khz": hertz and hertz // 1000,
        "compute_capability": major and f"{major}.{minor}",
    }
    known = {key: value for key, value in properties.items() if value}
    return Device(number, gpu.get("name"), host, rank, "cuda", gpu.get("uuid") or None, known)


def _tracks(session: Session, seen: pl.DataFrame) -> list[Track]:
    """Names for the processes and threads that have events. Nsight lists the whole machine's."""
    threads = session.whole("ThreadNames", "globalTid nameId")
    threads = threads.select(**THREAD, name=session.text(threads["nameId"])).drop_nulls()
    threads = threads.join(seen, on=["pid", "tid"], how="semi")
    processes = session.whole("PROCESSES", "globalPid name").select("name", pid=pid_of("globalPid"))
    processes = processes.drop_nulls().join(seen, on="pid", how="semi")
    return [
        *(Track("pid", pid, _program(name), pid=pid) for name, pid in processes.rows()),
        *(Track("tid", tid, name, pid=pid) for pid, tid, name in threads.rows()),
    ]


def _program(command: str) -> str:
    """Without its folder, or any arguments that a process put in its title."""
    return PureWindowsPath(command.partition(" -")[0]).name.partition(" ")[0]


def _note_losses(session: Session) -> None:
    said = session.whole("DIAGNOSTIC_EVENT", "severity text").drop_nulls().rows()
    warnings = (text for severity, text in said if severity >= _WARNING and _LOSS.search(text))
    for text in list(dict.fromkeys(warnings))[:_MOST_WARNINGS]:
        session.events.metadata.note(f"Nsight Systems warned: {' '.join(text.split())}")
