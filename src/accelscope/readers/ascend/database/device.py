"""An export's tasks and collectives."""

from collections.abc import Iterator

import polars as pl

from accelscope.backends.ascend import words
from accelscope.backends.ascend.collectives import collectives
from accelscope.readers.ascend import rows
from accelscope.readers.ascend.database.exported import Export, looked_up, times
from accelscope.readers.ascend.database.host import operator_of_launch
from accelscope.readers.columns import args_json, joined_args
from accelscope.trace.kinds import Kind

_ID = "globalTaskId"
# What a task shares with the sub-tasks that it is run as.
_LAUNCH = ["deviceId", "streamId", "taskId", "connectionId"]
_FURTHER_TEXTS = ["inputFormats", "outputFormats", "outputDataTypes", "outputShapes", "attrInfo"]
_LINK_ENUMS = {
    "transportType": "ENUM_HCCL_TRANSPORT_TYPE",
    "linkType": "ENUM_HCCL_LINK_TYPE",
    "dataType": "ENUM_HCCL_DATA_TYPE",
}
_LINK_NUMBERS = ["srcRank", "dstRank", "planeId", "notifyId", "opId"]


def events(export: Export) -> Iterator[pl.DataFrame]:
    placed = [
        *times(),
        pl.col("deviceId").alias("device"),
        rows.known_id(pl.col("connectionId")).alias("correlation"),
        looked_up("connectionId", operator_of_launch(export)).alias("external_id"),
    ]
    columns = [_ID, *_LAUNCH, "startNs", "endNs", "contextId", "taskType", "modelId"]
    tasks = export.table("TASK", *columns)
    tasks = tasks.with_columns(*placed, stream=rows.known_id(pl.col("streamId")))
    rest = tasks
    for described in (_links(export), _schedulers(export), _operators(export)):
        # A graph's replays share their description.
        described = described.unique(_ID)
        yield _with_ids(export, rest.drop("taskType").join(described, on=_ID))
        rest = rest.join(described.select(_ID), on=_ID, how="anti")
    yield _with_ids(export, _runtime_tasks(export, rest, tasks))
    yield _collectives(export, tasks).with_columns(placed)


def _with_ids(export: Export, tasks: pl.DataFrame) -> pl.DataFrame:
    if not export.with_args:
        return tasks
    ids = {name: rows.known_id(pl.col(name)) for name in ["taskId", "contextId", "modelId"]}
    return tasks.with_columns(joined_args(args_json(ids), pl.col("args")))


def _operators(export: Export) -> pl.DataFrame:
    further = _FURTHER_TEXTS if export.with_args else []
    texts = ["name", "taskType", "opType", "inputShapes", "inputDataTypes", *further]
    table = export.table("COMPUTE_TASK_INFO", _ID, "blockDim", "blockNum", *texts)
    table = table.with_columns(export.text(name) for name in texts)
    blocks = rows.known_id(pl.coalesce("blockDim", "blockNum"))
    args = args_json(further)
    if export.with_args:
        args = joined_args(args, looked_up(_ID, _hardware_counters(export)))
    operators = table.select(
        *(_ID, "name", args),
        *rows.inputs(table["inputShapes"], table["inputDataTypes"]),
        engine="taskType",
        layer_type="opType",
        grid_x=pl.when(blocks > 0).then(blocks),
    )
    return rows.tasks(operators)


def _hardware_counters(export: Export) -> pl.DataFrame:
    """For each task, its readings as JSON."""
    lists = [pl.DataFrame(schema={_ID: pl.Int64, "members": pl.String})]
    for batch in export.batches("TASK_PMU_INFO", _ID, "name", real="value"):
        batch = batch.filter(pl.col("value").is_finite()).with_columns(export.text("name"))
        batch = batch.filter(pl.col("name").str.contains(r"^[\w()/%. -]+$"))
        member = pl.concat_str(pl.lit('"'), "name", pl.lit('":'), "value").alias("members")
        lists.append(batch.select(_ID, member).group_by(_ID).agg(pl.col("members").str.join(",")))
    members = pl.concat(lists).group_by(key=_ID).agg(pl.col("members").str.join(","))
    return members.select("key", value="{" + pl.col("members") + "}")


def _links(export: Export) -> pl.DataFrame:
    """The transfers and signals that a collective consists of. Its own row has their time."""
    further = [*_LINK_NUMBERS, *_LINK_ENUMS] if export.with_args else []
    table = export.table("COMMUNICATION_TASK_INFO", _ID, "taskType", "size", *further)
    said = {
        name: export.enumerated(name, _LINK_ENUMS[name]) if name in _LINK_ENUMS else pl.col(name)
        for name in further
    }
    links = table.select(_ID, args_json(said), name=export.text("taskType"), bytes="size")
    links = rows.tasks(links.with_columns(engine=pl.lit(None)))
    return links.with_columns(
        pl.when(pl.col("kind") == Kind.SYNC).then("kind").otherwise(rows.word(Kind.OTHER))
    )


def _schedulers(export: Export) -> pl.DataFrame:
    """The kernels that drive a collective from the device's CPU."""
    table = export.table("COMMUNICATION_SCHEDULE_TASK_INFO", _ID, "name")
    return table.with_columns(export.text("name"), args_json([]), rows.word(Kind.COLLECTIVE))


def _runtime_tasks(export: Export, rest: pl.DataFrame, tasks: pl.DataFrame) -> pl.DataFrame:
    """Those that are no operator's: copies, waits, marks, and those that only hold sub-tasks."""
    is_sub_task = pl.col("contextId") != words.NO_ID
    holders = tasks.filter(is_sub_task).select(_LAUNCH).unique().with_columns(holds=True)
    copies = export.table("MEMCPY_INFO", _ID, "size", "memcpyOperation").unique(_ID)
    marks = export.table("MSTX_EVENTS", "connectionId", "message", "domainId")
    marks = marks.unique("connectionId").with_columns(rows.word(Kind.MARKER))
    rest = rest.with_columns(args_json([]), name=export.text("taskType"), engine=pl.lit(None))
    rest = (
        rows.tasks(rest)
        .join(holders, on=_LAUNCH, how="left")
        .join(copies, on=_ID, how="left")
        .join(marks, on=["connectionId", "kind"], how="left")
    )
    direction = rest.select(export.enumerated("memcpyOperation", "ENUM_MEMCPY_OPERATION"))
    only_holds = pl.col("holds") & ~is_sub_task
    return rest.with_columns(
        *rows.copy_ends(direction.to_series()),
        pl.when(only_holds).then(rows.word(Kind.OTHER)).otherwise("kind"),
        name=pl.coalesce(export.text("message"), "name"),
        domain=export.text("domainId"),
        bytes="size",
    )


def _collectives(export: Export, tasks: pl.DataFrame) -> pl.DataFrame:
    numbers = ["startNs", "endNs", "connectionId", "deviceId", "count", "rankSize", "dataType"]
    texts = ["opName", "groupName", "opType", "algType"]
    table = export.table("COMMUNICATION_OP", *numbers, *texts, "opId", "relay", "retry")
    table = table.with_columns(export.text(name) for name in texts)
    # Older exports name the device only on a collective's tasks.
    devices = tasks.join(table, on="connectionId", how="semi").unique("connectionId")
    devices = devices.select(key="connectionId", value="deviceId").drop_nulls()
    only_device = tasks["deviceId"].first() or 0
    return collectives(
        table.with_columns(
            args_json(["count", "algType", "opId", "relay", "retry"] if export.with_args else []),
            deviceId=pl.coalesce(
                "deviceId", looked_up("connectionId", devices), pl.lit(only_device)
            ),
            name="opName",
            group="groupName",
            group_size="rankSize",
            layer_type="opType",
            elements="count",
            element_type=export.enumerated("dataType", "ENUM_HCCL_DATA_TYPE"),
        )
    )
