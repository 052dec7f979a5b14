"""RPD, the SQLite database of AMD's rocmProfileData."""

from collections.abc import Iterator, Sequence

import polars as pl

from accelscope.readers.collecting import (
    Collector,
    call_columns,
    copy_columns,
    kernel_columns,
    span,
)
from accelscope.readers.protocol import Wanted, own_run
from accelscope.readers.ranges import range_columns
from accelscope.readers.source import Source
from accelscope.readers.sqlite import database, tables_of
from accelscope.trace.data import TraceData
from accelscope.trace.kinds import Kind
from accelscope.trace.metadata import Device
from accelscope.trace.schema import LABEL

_TIMES = span(pl.col("start"), pl.col("end"))
_NAME = pl.col("name").cast(pl.String)
# The tracer logs its own work among the calls.
_OVERHEAD = r"Table::writeRows$|^BLOCKING$|^hcc_activity_callback$|::buffer_callback$|^rpdflush$"
_OTHER_WORK = {Kind.MEMCPY: "(?i)copy|memcpy", Kind.MEMSET: "(?i)fill|memset"}
# The values of hipMemcpyKind and cudaMemcpyKind.
_DIRECTIONS = dict(enumerate(["HtoH", "HtoD", "DtoH", "DtoD"]))
_SHAPE = [f"{part}{axis}" for part in ("grid", "workgroup") for axis in "XYZ"]

run_of = own_run


def recognises(source: Source) -> bool:
    tables = tables_of(source)
    return {"rocpd_op", "rocpd_api", "rocpd_string"} <= tables.keys()


def read(sources: Sequence[Source], wanted: Wanted) -> Iterator[TraceData]:
    return (_File(source, wanted).read() for source in sources)


class _File:
    def __init__(self, source: Source, wanted: Wanted) -> None:
        self._source = source
        self._database = database(source)
        self._events = Collector("rocmProfileData", wanted)
        self._strings = self._text_table("rocpd_string")
        # From version 3, arguments have a table of their own.
        has_own = "rocpd_ustring" in self._database.tables
        self._arguments = self._text_table("rocpd_ustring") if has_own else self._strings

    def read(self) -> TraceData:
        launches = self._launches(self._add_calls())
        self._source.fraction_read = 0.5
        columns = "id, gpuId, queueId, sequenceId, start, end, description_id, opType_id"
        for batch in self._database.batches("rocpd_op", columns):
            self._add_work(batch.join(launches, left_on="id", right_on="op_id", how="left"))
        self._add_readings()
        backend = "cuda" if self._strings["string"].str.starts_with("cuda").any() else "rocm"
        numbers = self._events.scan().select(pl.col("device").drop_nulls().unique().sort())
        self._events.metadata.devices = [
            Device(number, backend=backend) for number in numbers.collect()["device"]
        ]
        return self._events.finish(lambda events: events.with_columns(backend=pl.lit(backend)))

    def _add_calls(self) -> pl.DataFrame:
        """Returns each call's id, process and name."""
        schema = {"api_id": pl.Int64(), "pid": pl.Int64(), "call": LABEL}
        calls = [pl.DataFrame(schema=schema)]
        thread = {**_TIMES, "pid": pl.col("pid"), "tid": pl.col("tid")}
        columns = "id, pid, tid, start, end, apiName_id, args_id"
        for batch in self._database.batches("rocpd_api", columns):
            batch = batch.with_columns(
                name=_text("apiName_id", self._strings).cast(LABEL),
                arguments=_text("args_id", self._arguments),
            )
            is_range = (_NAME == "UserMarker").fill_null(False)
            is_overhead = _NAME.str.contains(_OVERHEAD).fill_null(False)
            ranges, overhead = batch.filter(is_range), batch.filter(is_overhead)
            batch = batch.filter(~is_range, ~is_overhead)
            add = self._events.add
            add(ranges, **range_columns(ranges["arguments"]), **thread)
            add(overhead, ["arguments"], kind=Kind.OVERHEAD, name=_NAME, **thread)
            add(
                batch,
                ["arguments"],
                **call_columns(batch["name"]),
                **thread,
                correlation=batch["id"],
            )
            calls.append(batch.select(api_id="id", pid="pid", call="name"))
        return pl.concat(calls)

    def _launches(self, calls: pl.DataFrame) -> pl.DataFrame:
        """For each piece of device work, its call and that call's parameters."""
        links = self._numbers("rocpd_api_ops", "op_id", "api_id").unique("op_id")
        kernels = self._numbers("rocpd_kernelapi", "api_ptr_id", *_SHAPE, "groupSegmentSize")
        copies = self._numbers("rocpd_copyapi", "api_ptr_id", "size", "kind")
        launches = links.join(calls, on="api_id", how="left")
        for details in (kernels, copies):
            launches = launches.join(details, left_on="api_id", right_on="api_ptr_id", how="left")
        return launches.with_columns(in_threads=self._grid_is_in_threads(kernels))

    def _grid_is_in_threads(self, kernels: pl.DataFrame) -> pl.Expr:
        """With roctracer a grid is as the call gave it. With rocprofiler it counts threads."""
        whole = pl.all_horizontal(pl.col(f"grid{a}") % pl.col(f"workgroup{a}") == 0 for a in "XYZ")
        roctracer = (self._strings["string"] == "hcc_activity_callback").any()
        if not roctracer and kernels.select(whole.all()).item():
            return pl.lit(True)
        return pl.col("call").cast(pl.String).str.contains("^hip(Ext|Hcc)ModuleLaunchKernel")

    def _add_work(self, batch: pl.DataFrame) -> None:
        batch = batch.with_columns(
            name=_text("opType_id", self._strings),
            description=_text("description_id", self._strings),
        )
        where = {
            **_TIMES,
            "pid": pl.col("pid"),
            "device": pl.col("gpuId"),
            "stream": pl.col("queueId"),
            "correlation": pl.col("api_id"),
        }
        is_kernel = _NAME.str.contains("Kernel|^Task$").fill_null(False)
        kernels, rest = batch.filter(is_kernel), batch.filter(~is_kernel)
        self._events.add(
            kernels,
            ["sequenceId"],
            **kernel_columns(kernels["description"].fill_null(kernels["name"])),
            **where,
            **{f"grid_{axis}": _blocks(axis.upper()) for axis in "xyz"},
            **{f"block_{axis}": _positive(f"workgroup{axis.upper()}") for axis in "xyz"},
            shared_bytes=pl.col("groupSegmentSize"),
        )
        patterns = _OTHER_WORK | {Kind.SYNC: "Marker|Barrier"}
        kinds = [pl.when(_NAME.str.contains(p)).then(pl.lit(k.value)) for k, p in patterns.items()]
        stated = pl.col("kind").replace_strict(_DIRECTIONS, default=None, return_dtype=pl.String)
        self._events.add(
            rest,
            ["sequenceId", "description"],
            kind=pl.coalesce(*kinds, pl.lit(Kind.OTHER)),
            name=_NAME,
            **where,
            bytes=pl.col("size"),
            **copy_columns(
                pl.concat_str(_NAME, "description", stated, separator=" ", ignore_nulls=True)
            ),
        )

    def _add_readings(self) -> None:
        # The monitor numbers devices in its own way, so the number goes in the name.
        name = "deviceType || ' ' || deviceId || ' ' || monitorType AS name"
        for batch in self._database.batches("rocpd_monitor", f"{name}, start, value"):
            value = pl.col("value").cast(pl.Float64, strict=False)
            moment = span(pl.col("start"), pl.col("start"))
            self._events.add(batch, kind=Kind.COUNTER, name=_NAME, **moment, value=value)

    def _text_table(self, table: str) -> pl.DataFrame:
        sql = f"SELECT id, string FROM {table} WHERE string != ''"
        return self._database.query(sql).cast({"string": pl.String}).unique("id")

    def _numbers(self, table: str, *columns: str) -> pl.DataFrame:
        """Integer columns. The tracer leaves empty text where it has no number."""
        batches = self._database.batches(table, ", ".join(columns))
        empty = pl.DataFrame(schema=dict.fromkeys(columns, pl.Int64))
        return pl.concat([empty, *(batch.cast(pl.Int64, strict=False) for batch in batches)])


def _text(column: str, strings: pl.DataFrame) -> pl.Expr:
    ids, texts = strings["id"], strings["string"]
    return pl.col(column).replace_strict(ids, texts, default=None, return_dtype=pl.String)


def _positive(column: str) -> pl.Expr:
    return pl.when(pl.col(column) > 0).then(column)


def _blocks(axis: str) -> pl.Expr:
    grid, block = _positive(f"grid{axis}"), _positive(f"workgroup{axis}")
    return pl.when("in_threads").then((grid + block - 1) // block).otherwise(grid)
