"""The trace events that JAX and TensorFlow export beside an XPlane file."""

import polars as pl

from accelscope.backends.meanings.classify import call_role
from accelscope.readers.chrome.naming import NAME, by_name, is_kind, kind_by_phase, number
from accelscope.readers.chrome.scanning import Scan
from accelscope.readers.columns import first_of
from accelscope.readers.xla import frame_name, launch_columns, transfer_columns
from accelscope.readers.xla_kinds import GPU_STATS, HOST_STATS, gpu_kind, host_kind, host_role
from accelscope.trace.kinds import WORK, Kind, Role

LABELS = {key: [key] for key in (*GPU_STATS, *HOST_STATS) if key != "correlation_id"}

_DEVICE = r"/device:(?:GPU|TPU|XPU):(\d+)"
_PROCESS, _THREAD = pl.col("process_name"), pl.col("thread_name")


def shows_in(forms: pl.DataFrame) -> bool:
    return bool(forms["process_name"].str.contains(f"{_DEVICE}|/host:CPU").any())


def classified(scan: Scan) -> pl.DataFrame:
    correlated = scan.raw().drop_nulls("correlation").select(pl.col("form").unique()).collect()
    forms = scan.forms.with_columns(
        device=number(_PROCESS.str.extract(_DEVICE)),
        # Of the id itself, which is in the rows, only its presence matters here.
        correlation_id=pl.when(pl.col("form").is_in(correlated["form"].implode())).then(True),
    ).with_columns(kind=_kind())
    role = pl.when(pl.col("device").is_null()).then(host_role(by_name(forms, Kind.API, call_role)))
    return forms.with_columns(
        name=pl.when(is_kind(Kind.PYTHON)).then(frame_name(NAME)).otherwise(NAME),
        stream=pl.when(is_kind(*WORK)).then(number(_THREAD.str.extract(r"#(\d+)")).fill_null(0)),
        role=role,
        step=pl.when(role == Role.STEP.value).then(number("step_num")),
        **transfer_columns(pl.coalesce("memcpy_details", "memset_details")),
        **launch_columns(pl.col("kernel_details")),
    )


def _kind() -> pl.Expr:
    on_tpu = _PROCESS.str.contains("/device:TPU")
    # Loops and calls enclose the operations that do the work.
    works = (_THREAD == "XLA Ops") & ~NAME.str.contains(r"^%?(while|conditional|call)\b")
    kind = first_of(
        (pl.col("device").is_null(), host_kind()),
        (on_tpu & works, Kind.KERNEL),
        (on_tpu, Kind.MARKER),
    )
    on_gpu = gpu_kind(_THREAD.fill_null(""), pl.lit(Kind.KERNEL.value))
    return pl.coalesce(kind_by_phase(), kind, on_gpu)
