"""Trace events from any producer, with what is known of Proton, ONNX Runtime, VizTracer and XLA."""

from functools import partial

import polars as pl

from accelscope.backends.meanings.classify import call_role
from accelscope.readers.chrome import xla
from accelscope.readers.chrome.assembling import assemble
from accelscope.readers.chrome.fields import Fields
from accelscope.readers.chrome.naming import (
    NAME,
    by_name,
    is_kind,
    kind_by_phase,
    matching,
    number,
    with_kernels_told_apart,
)
from accelscope.readers.chrome.scanning import Scan
from accelscope.readers.columns import first_of, joined_args
from accelscope.trace.data import TraceData
from accelscope.trace.kinds import WORK, Kind, Role
from accelscope.trace.metadata import Device

_LAUNCH_SHAPE = [f"{level}_{axis}" for level in ("grid", "block") for axis in "xyz"]

FIELDS = Fields(
    labels={
        "device": ["device", "device_id"],
        "stream": ["stream", "stream_id"],
        **{name: [name] for name in _LAUNCH_SHAPE},
        **xla.LABELS,
    },
    integers={"correlation": ["correlation", "correlation_id"], "bytes": ["bytes"]},
)

_CATEGORIES = {
    r"(?i)^(gpu_)?kernels?$": Kind.KERNEL,
    r"(?i)^(gpu_)?memcpy$": Kind.MEMCPY,
    r"(?i)^(gpu_)?memset$": Kind.MEMSET,
    r"(?i)^api$": Kind.API,
    r"(?i)^(fee|python)$": Kind.PYTHON,  # VizTracer's function entry and exit
    r"^(Node|operator)$": Kind.OPERATOR,  # ONNX Runtime's
}
_DEVICE_IN_NAME = r"(?i)^(?:[gnxt]pu|mlu|device|cuda)[ :#_-]*(\d+)\b"
_IS_ONNX_RUN = (pl.col("cat") == "Session") & (NAME == "model_run")


def read(scan: Scan) -> TraceData:
    forms = scan.forms
    if xla.shows_in(forms):
        scan.metadata.producer = "XLA profiler"
        forms = xla.classified(scan)
    else:
        scan.metadata.producer = _producer(scan)
        forms = _classified(forms)
    forms = with_kernels_told_apart(forms)
    forms = _placed(forms)
    devices = forms.filter(pl.col("ph").ne_missing("M"))["device"].drop_nulls().unique().sort()
    scan.metadata.devices = [Device(device) for device in devices]
    return assemble(scan, forms, partial(_with_phase, forms["ph"]))


def _with_phase(phases: pl.Series, kind: Kind, part: pl.DataFrame) -> pl.DataFrame:
    """For flows, samples and the like, nothing else would say what the event is."""
    if kind != Kind.OTHER or "args" not in part.columns:
        return part
    phase = pl.struct(pl.lit(phases.gather(part["form"]))).struct.json_encode()
    return part.with_columns(joined_args(phase, pl.col("args")))


def _producer(scan: Scan) -> str | None:
    if "viztracer_metadata" in scan.header:
        return "VizTracer"
    return "ONNX Runtime" if scan.forms.select(_IS_ONNX_RUN.any()).item() else None


def _classified(forms: pl.DataFrame) -> pl.DataFrame:
    category = pl.col("cat")
    is_span = pl.col("ph").is_in(["X", "B", "E"]).fill_null(True)
    by_category = pl.when(is_span).then(matching(category, _CATEGORIES))
    kind = pl.coalesce(kind_by_phase(), by_category, pl.lit(Kind.MARKER.value))
    is_work = is_kind(*WORK)
    # With no word on the device, each process that shows work is taken for a device of its own.
    named = number(pl.coalesce("process_name", "pid_text").str.extract(_DEVICE_IN_NAME))
    all_named = (named.is_not_null() | ~is_work).all()
    counted = pl.when(is_work).then(pl.col("pid").abs()).rank("dense").cast(pl.Int64) - 1
    process = pl.when(all_named).then(named).otherwise(counted)
    tid_number = number(pl.col("tid_text").str.extract(r"(\d+)"))
    forms = forms.with_columns(kind=kind)
    return forms.with_columns(
        *map(number, _LAUNCH_SHAPE),
        device=pl.when(is_work).then(pl.coalesce(number("device"), process, 0)),
        stream=pl.when(is_work).then(pl.coalesce(number("stream"), tid_number, "tid")),
        role=by_name(forms, Kind.API, call_role).fill_null(first_of((_IS_ONNX_RUN, Role.STEP))),
        domain=pl.when(is_kind(Kind.MARKER, Kind.COUNTER, Kind.OTHER), category != "").then(
            category
        ),
    )


def _placed(forms: pl.DataFrame) -> pl.DataFrame:
    on_device = pl.col("device").is_not_null()
    # An asynchronous span may begin on one thread and end on another, and nests on neither.
    on_thread = ~on_device & ~pl.col("ph").is_in(list("beSF")).fill_null(False)
    callers = forms.filter(is_kind(Kind.API))["pid"].unique()
    launcher = callers[0] if len(callers) == 1 else pl.col("pid")
    return forms.with_columns(
        pid=pl.when(on_device).then(launcher).otherwise("pid"),
        tid=pl.when(on_thread).then("tid"),
        process_name=pl.when(~on_device | (len(callers) != 1)).then("process_name"),
    )
