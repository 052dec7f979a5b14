"""The probe's spans as events, named and classified as in the traces of PyTorch's own profiler."""

import re
from collections import Counter
from typing import Any

import numpy as np
import polars as pl

from accelscope.backends.context.inputs import described
from accelscope.backends.context.inside.layout import WHATS, Span
from accelscope.backends.kit.decoding import Process, events, frames, known, view
from accelscope.backends.meanings.frameworks import INFERRED_STEPS, TORCH_ROLES
from accelscope.spool.files import Rows
from accelscope.spool.texts import per_distinct
from accelscope.trace.kinds import Kind, Role
from accelscope.trace.schema import KIND, LABEL, ROLE

SPAN: np.dtype[Any] = np.dtype(Span)

_KINDS = {"MODULE": Kind.PYTHON, "SAMPLE": Kind.PYTHON, "OPERATOR": Kind.OPERATOR}
_ROLES = {
    "FORWARD": Role.FORWARD,
    "BACKWARD": Role.BACKWARD,
    "HELPER": Role.BACKWARD,
    "STEP": Role.STEP,
    "COMPILATION": Role.COMPILE,
    "MODULE": Role.MODULE,
    "SAMPLE": Role.SAMPLE,
}


def decode(stream: str, rows: Rows, process: Process) -> pl.DataFrame:
    records = view(rows, SPAN)
    what, number, end = records["what"].copy(), records["number"].copy(), records["end"].copy()
    is_step, is_module, is_operator, is_sample = (
        what == WHATS.index(name) for name in ("STEP", "MODULE", "OPERATOR", "SAMPLE")
    )
    frame = frames(records["frame"], process).cast(LABEL)
    name = process.texts.column(records["name"])
    role = per_distinct(what, lambda it: _ROLES.get(WHATS[it]), ROLE)
    inputs = {
        column: process.texts.column(records["inputs"], lambda text, at=at: described(text)[at])  # type: ignore[misc]
        for at, column in enumerate(["shapes", "dtypes", "scalars"])
        if is_operator.any()
    }
    return events(
        per_distinct(what, lambda it: _KINDS.get(WHATS[it], Kind.MARKER), KIND),
        name=frame.zip_with(pl.Series(is_sample), name),
        role=role.fill_null(process.texts.column(records["name"], _role_of, ROLE)),
        domain=per_distinct(is_step.view(np.uint8), {1: INFERRED_STEPS}.get),
        start_ns=records["start"],
        duration_ns=known(end - records["start"], end),
        tid=records["tid"],
        frame=frame.set(pl.Series(is_step | is_sample), None),
        step=known(number, is_step),
        sequence=known(number, is_operator & (number >= 0)),
        forward_thread=known(records["forward_thread"], is_operator),
        instance=known(number, is_module),
        **inputs,
    )


def _role_of(name: str) -> Role | None:
    role = next((role for sign, role in TORCH_ROLES.items() if re.search(sign, name)), None)
    # The program's own profiler marks a few of the steps, which ours cover already.
    return None if role is Role.STEP else role


def finish(events: pl.LazyFrame, health: Counter[str]) -> pl.LazyFrame:
    """Numbers the modules of each class in the order of their first calls: nn.Module: Linear_0."""
    if "instance" not in events.collect_schema():
        return events
    first = pl.col("start_ns").min()
    modules = events.drop_nulls("instance").group_by("name", "instance").agg(first)
    place = pl.col("start_ns").rank("ordinal").over("name") - 1
    titles = modules.select(
        "name", "instance", title=pl.format("nn.Module: {}_{}", "name", place).cast(LABEL)
    ).collect(engine="streaming")
    titled = events.join(titles.lazy(), ["name", "instance"], "left", maintain_order="left")
    return titled.with_columns(name=pl.coalesce("title", "name"))
