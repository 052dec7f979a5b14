"""The subscriber's records as events."""

import json
import re
from functools import cache

import numpy as np
import polars as pl
from numpy.typing import NDArray

from accelscope.backends.decoding import Process, known, view
from accelscope.backends.demangle import demangle
from accelscope.backends.functions import TYPES
from accelscope.backends.records import CALL, CommonRecords
from accelscope.backends.sycl.results import result_name
from accelscope.backends.sycl.table import FUNCTIONS, OTHER, ROOM
from accelscope.backends.wrappers import Entry
from accelscope.spool.files import Rows
from accelscope.spool.layout import record
from accelscope.trace.kinds import Role

RECORD = record(
    call=f"({CALL.itemsize},)u1",
    plugin="u8",
    device="u8",
    text="u8",
    source_place="u8",
    address="u8",
    arguments=f"({ROOM},)u1",
)
_COMMON = CommonRecords(FUNCTIONS, result_name)
_ADAPTERS = {"1": "level_zero", "2": "opencl", "3": "cuda", "4": "hip", "5": "native_cpu"}
_PLUGIN_FIELDS = ("plugin", "interface_version", "plugin_version", "targets")
_UNSUPPORTED_FEATURE, _UNSUPPORTED_ENUMERATION = 44, 54
_TRIED_FIRST = re.compile(r"ur(Program(Build|Compile|Link)|QueueIsGraphCaptureEnabled)Exp")
_SIZED = (Role.ALLOCATE, Role.COPY, Role.FILL)


def decode(stream: str, rows: Rows, process: Process) -> pl.DataFrame:
    records = view(rows, RECORD)
    texts = process.texts
    function = view(rows, CALL)["function"].copy()
    calls = _COMMON.calls(rows, process).with_columns(
        source_place=texts.column(records["source_place"]),
        address=known(records["address"], records["address"]).cast(pl.UInt64),
    )
    if (is_other := function == FUNCTIONS.index(OTHER)).any():
        name = texts.column(np.where(is_other, records["text"], 0))
        calls = calls.with_columns(name=name.fill_null(calls["name"]))
    if "error" in calls.columns:
        is_answer = _COMMON.of_function(function, _refusal, pl.Int32()).eq_missing(calls["result"])
        calls = calls.with_columns(pl.when(~is_answer).then("error"))
    about = pl.DataFrame(
        {
            "plugin": texts.column(records["plugin"], _plugin, pl.String()),
            "device": texts.column(records["device"], _device, pl.String()),
            "kernel": texts.column(np.where(is_other, 0, records["text"]), _kernel, pl.String()),
        }
    )
    order = np.argsort(function, kind="stable")
    starts = np.flatnonzero(np.diff(function[order], prepend=-1))
    details = pl.concat(
        pl.collect_all(
            _details(int(function[own[0]]), records, own, about)
            for own in np.split(order, starts[1:])
        )
    )
    back = np.empty_like(order)
    back[order] = np.arange(len(order))
    return calls.hstack(details[back])


def _refusal(entry: Entry) -> int | None:
    """The result that is no failure: the runtime was only asking what the adapter can do."""
    if entry.name.endswith("GetInfo"):
        return _UNSUPPORTED_ENUMERATION
    return _UNSUPPORTED_FEATURE if _TRIED_FIRST.fullmatch(entry.name) else None


def _details(
    function: int, records: NDArray[np.void], own: NDArray[np.intp], about: pl.DataFrame
) -> pl.LazyFrame:
    """The `args` and `bytes` of one function's calls. Text arguments may be private: left out."""
    layout, args, size = _plan(function)
    given = view(records["arguments"][own], layout)
    columns = [pl.Series(f"given {name}", given[name].copy()) for name in layout.names or ()]
    return about[own].hstack(columns).lazy().select(args=args, bytes=size)


@cache
def _plan(function: int) -> tuple[np.dtype[np.void], pl.Expr, pl.Expr]:
    entry = FUNCTIONS[function]
    fields, parts = {}, []
    for name, type_ in entry.parameters.items():
        codes = TYPES[type_][1].replace("P", "Q").replace("N", "Q")
        axes = [f"{name}.{axis}" for axis in "xyz"] if len(codes) > 1 else [name]
        fields |= dict(zip(axes, codes, strict=True))
        if type_ != "str":
            parts += [each for it in axes for each in (pl.lit(f',"{it}":'), pl.col(f"given {it}"))]
    members = pl.concat_str("plugin", "device", "kernel", *parts, ignore_nulls=True)
    size = next((it for it in ("size", "count") if it in fields and entry.role in _SIZED), None)
    return (
        record(**fields),
        pl.concat_str(pl.lit("{"), members.str.strip_prefix(","), pl.lit("}")),
        pl.col(f"given {size}").cast(pl.Int64, strict=False) if size else pl.lit(None, pl.Int64),
    )


def _members(**values: str) -> str:
    return "".join(f',"{key}":{json.dumps(value)}' for key, value in values.items() if value)


def _plugin(text: str) -> str:
    """Unified Runtime numbers its adapters. A PI plugin is a library, and has versions."""
    name, *rest = text.split("\t")
    name = _ADAPTERS.get(name) or name.removeprefix("libpi_").partition(".")[0]
    return _members(**dict(zip(_PLUGIN_FIELDS, [name, *rest], strict=False)))


def _device(name: str) -> str:
    return _members(device_name=name.strip())


def _kernel(symbol: str) -> str:
    return _members(kernel_name=demangle(symbol))
