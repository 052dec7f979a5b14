"""Matrix products run in float32, on a device whose tensor cores are far faster."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from accelscope.analysis.selectors import of_kind
from accelscope.analysis.small_kernels import SHORT_NS
from accelscope.backends.meanings.peaks import peaks_of
from accelscope.backends.meanings.tensor_cores import has_tensor_cores, is_plain_fp32_product
from accelscope.findings.focus import Stake, focus
from accelscope.findings.protocol import Finding, MissingEvidence
from accelscope.trace.data import TraceData
from accelscope.trace.kinds import Kind
from accelscope.wording.units import counted, duration

name = "fp32-matmul"

# Where the peaks are not known, and at most: real products gain less than the peaks promise.
_USUAL_SPEED_UP = 3
_BEST_SPEED_UP = 6

IS_PLAIN_PRODUCT = of_kind(Kind.KERNEL) & is_plain_fp32_product(pl.col("name").cast(pl.String))


def find(trace: TraceData) -> Iterator[Finding]:
    run = focus(trace)
    products = run.busy(IS_PLAIN_PRODUCT)
    if not len(products.rows):
        return
    peaks = peaks_of(run.device.name)
    speed_up: float = _USUAL_SPEED_UP
    if peaks.fp16 and peaks.fp32:
        speed_up = min(peaks.fp16 / peaks.fp32, _BEST_SPEED_UP)
    elif not has_tensor_cores(run.device):
        raise MissingEvidence("the device is not known to have tensor cores")
    # A short kernel is bound by its launch, whatever it computes with.
    saved = (np.maximum(products.parts_ns - SHORT_NS, 0) * (1 - 1 / speed_up)).astype(np.int64)
    stake = Stake(products.rows, saved, products.spans)
    if run.work_matters(stake):
        evidence = (
            f"{counted(len(stake.rows), 'float32 product')} took {duration(products.total_ns)}"
            f"{run.under(stake)}, chiefly in {run.chief_work(stake)}"
        )
        advice = run.advice(name) + (f" {run.advice('tf32')}" if peaks.tf32 else "")
        yield run.finding(name, stake, "Using the tensor cores", evidence, advice)
