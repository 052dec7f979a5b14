"""Where each site is: its process, thread, stream and physical device."""

import polars as pl

from accelscope.analysis.selectors import (
    IS_HOST,
    IS_INFERRED_STEP,
    IS_OPERATOR,
    IS_SAMPLE,
    IS_WORK,
    has_role,
    of_kind,
)
from accelscope.trace.kinds import Kind, Role
from accelscope.trace.metadata import Device

PROCESS = ["host", "rank", "pid"]
DEVICE = ["host", "rank", "device"]

_DEVICE_SCHEMA = {"host": pl.String, "rank": pl.Int64, "device": pl.Int64, "name": pl.String}


def alike(*columns: str | pl.Expr) -> pl.Expr:
    """One number for all sites that agree in these columns: that of the first of them."""
    return pl.col("site").min().over(*columns)


def with_threads(sites: pl.DataFrame) -> pl.DataFrame:
    """Adds `process`, `thread`, `queue` (a process's stream) and `family`.

    A thread is its own family, unless it runs backward passes for another, which waits meanwhile.
    An asyncio task counts as a further thread in the family of the one that runs it. So do
    inferred steps, which cut across the program's ranges. A thread's samples are a family apart.
    """
    sites = sites.with_columns(
        process=alike(*PROCESS),
        thread=alike(*PROCESS, "tid", IS_SAMPLE),
        queue=alike(*PROCESS, "device", "stream"),
    )
    count = pl.col("count")
    threads = (
        sites.lazy()
        .filter(IS_HOST & ~IS_SAMPLE)
        .group_by("process", "thread")
        .agg(
            backward=(has_role(Role.BACKWARD)).any(),
            leads=has_role(Role.STEP, Role.OPTIMIZER).any(),
            operators=(count * IS_OPERATOR).sum(),
        )
    )
    helps = pl.col("backward") & ~pl.col("leads")
    head = pl.col("thread").sort_by("leads", ~helps, "operators", "thread").last().over("process")
    families = threads.select("thread", family=pl.when(helps).then(head))
    joined = sites.lazy().join(families, on="thread", how="left", maintain_order="left")
    is_apart = pl.col("task").is_not_null() | IS_INFERRED_STEP
    task = pl.when(is_apart).then(alike("thread", "task", IS_INFERRED_STEP) + len(sites))
    return joined.with_columns(
        pl.col("family").fill_null(pl.col("thread")), thread=pl.coalesce(task, "thread")
    ).collect()


def with_devices(sites: pl.DataFrame, known: list[Device]) -> tuple[pl.DataFrame, list[Device]]:
    """Adds `device_row`, an index into the physical devices, which it also returns."""
    places = (
        sites.filter(IS_WORK | ((of_kind(Kind.MEMORY)) & pl.col("device").is_not_null()))
        .select(DEVICE)
        .unique()
        .sort("rank", "host", "device")
    )
    described = {(device.host, device.rank, device.device): device for device in known}
    rows: dict[object, int] = {}
    devices: list[Device] = []
    numbers = []
    for host, rank, number in places.iter_rows():
        keys = [
            (host, rank, number),
            (None, rank, number),
            (host, None, number),
            (None, None, number),
        ]
        about = next((described[key] for key in keys if key in described), Device(number))
        identity = (host, about.uuid) if about.uuid else (host, rank, number)
        if identity not in rows:
            rows[identity] = len(devices)
            devices.append(Device(**{**vars(about), "host": host, "rank": rank}))
        numbers.append(rows[identity])
    places = places.with_columns(device_row=pl.Series(numbers, dtype=pl.Int32))
    return sites.join(
        places, on=DEVICE, how="left", nulls_equal=True, maintain_order="left"
    ), devices


def device_columns(devices: list[Device]) -> pl.DataFrame:
    """The columns that name each device in a table."""
    rows = [(device.host, device.rank, device.device, device.name) for device in devices]
    return pl.DataFrame(rows, schema=_DEVICE_SCHEMA, orient="row")
