"""`accelscope check`, beside PyTorch's own analyser of flight-recorder dumps, and as ranks grow."""

import pickle
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import accelscope
from benchmarks.measure import ACCELSCOPE, Run, run, show

# The default size of the recorder's buffer.
ENTRIES = 2000
GROUP_SIZE = 8


def write_dumps(folder: Path, ranks: int, entries: int) -> None:
    """Layers within a node, and now and then the world. Rank 5 misses the last collective."""
    folder.mkdir()
    frames = [{"name": f"f{it}", "filename": f"model/{it}.py", "line": it} for it in range(20)]
    calls = [("0" if it % 10 == 9 else "node", 1024 * (1 + it % 7)) for it in range(entries)]
    for rank in range(ranks):
        node = str(1 + rank // GROUP_SIZE)
        first = rank - rank % GROUP_SIZE
        members = {"0": range(ranks), node: range(first, first + GROUP_SIZE)}
        counts, rows = dict.fromkeys(members, 0), []
        for number, (scope, size) in enumerate(calls[: -1 if rank == 5 else None]):
            group = scope if scope == "0" else node
            counts[group] += 1
            is_done = number < entries - 1
            rows.append(
                {
                    "frames": frames[:],
                    "record_id": number,
                    "pg_id": int(group != "0"),
                    "process_group": (group, ""),
                    "collective_seq_id": counts[group],
                    "p2p_seq_id": 0,
                    "op_id": counts[group],
                    "profiling_name": "nccl:all_reduce",
                    "time_created_ns": 10**18 + 10**6 * number,
                    **{f"{side}_sizes": [[size, 8]] for side in ("input", "output")},
                    **{f"{side}_dtypes": ["Float"] for side in ("input", "output")},
                    "state": "completed" if is_done else "scheduled",
                    "retired": is_done,
                    "timeout_ms": 600_000,
                    "is_p2p": False,
                }
            )
        config = {it: {"name": it, "desc": "", "ranks": str(list(members[it]))} for it in members}
        dump = {"version": "2.9", "pg_config": config, "pg_status": {}, "entries": rows}
        (folder / f"rank_{rank}").write_bytes(pickle.dumps(dump, 2))


def write_recording(path: Path, operations: int) -> None:
    """Four ranks, whose collectives overlap in time, on buffers that do not."""
    index = pl.int_range(4 * operations)
    turn = index // 4
    events = pl.select(
        rank=index % 4,
        group_rank=index % 4,
        sequence=turn,
        start_ns=1000 * turn,
        send_address=0x10000 + 4096 * (turn % 64),
        receive_address=0x900000 + 4096 * (turn % 64),
        **dict.fromkeys(["bytes", "send_bytes", "receive_bytes"], 8 + turn * 7919 % 4000),
    ).with_columns(
        kind=pl.lit("api"),
        name=pl.lit("MPI_Iallreduce"),
        collective=pl.lit("all_reduce"),
        group=pl.lit("world"),
        group_ranks=pl.lit("[0,1,2,3]"),
        duration_ns=2500,
        in_place=False,
    )
    accelscope.Trace.from_events(events).save(path)


def write_stamps(path: Path, count: int) -> None:
    records = np.zeros(count, [("cycle", "<u8"), ("block", "<u4"), ("id", "<u4"), ("pc", "<u8")])
    index = np.arange(count)
    records["cycle"] = index * 50
    records["block"] = index // 2 % 48 * 0x10001
    records["id"] = 0x1000 + index // 96 % 5 * 0x10 + index % 2
    records.tofile(path)


def check(trace: Path, expect: int) -> Run:
    return run(["sh", "-c", f'"$0" check "$1"; [ $? = {expect} ]', ACCELSCOPE, trace])


def main() -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        write_dumps(folder / "full", 64, ENTRIES)
        ours = check(folder / "full", 1)
        show(f"64 dumps of {ENTRIES} entries", ours.seconds, "s")
        show("  CPU", ours.cpu_seconds, "s")
        if peer := shutil.which("torchfrtrace", path=Path(sys.executable).parent):
            try:
                theirs = run([peer, folder / "full", "--prefix", "rank_"])
                show("  torchfrtrace", theirs.seconds, "s")
                show("  its CPU", theirs.cpu_seconds, "s")
                show("  speed against it", theirs.seconds / ours.seconds, "x", at_least=2)
                show("  memory against it", ours.peak_mb / theirs.peak_mb, "x")
            except subprocess.CalledProcessError:
                print("torchfrtrace failed; it needs the tabulate package.")
        else:
            print("torchfrtrace, which comes with PyTorch, is not installed.")

        runs = {}
        for ranks in (256, 1024):
            write_dumps(folder / str(ranks), ranks, ENTRIES // 10)
            runs[ranks] = check(folder / str(ranks), 1)
            show(f"{ranks} dumps of {ENTRIES // 10} entries", runs[ranks].seconds, "s")
        growth = runs[1024].cpu_seconds / runs[256].cpu_seconds
        show("  CPU for four times the ranks", growth, "x", at_most=4.4)

        write_recording(folder / "job.parquet", 250_000)
        result = check(folder / "job.parquet", 0)
        show("a million operations with buffers", result.seconds, "s")
        show("  CPU", result.cpu_seconds, "s")
        show("  peak memory", result.peak_mb, "MB")

        write_stamps(folder / "aic_timestamp.bin", 2_000_000)
        started = time.process_time()
        accelscope.load(folder / "aic_timestamp.bin", args=False).device_markers()
        show("AscendC stamps paired", 2 / (time.process_time() - started), "M/s of CPU")


if __name__ == "__main__":
    main()
