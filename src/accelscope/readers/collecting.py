"""Gathers a reader's batches into a trace, and classifies the names that they share."""

from collections.abc import Callable, Iterable
from functools import lru_cache

import polars as pl

from accelscope.backends.meanings.classify import call_role, kernel_kind, kernel_operation
from accelscope.backends.meanings.demangle import demangle
from accelscope.readers.columns import args_json, count_gaps, per_name
from accelscope.readers.protocol import Wanted
from accelscope.trace.data import TraceData
from accelscope.trace.kinds import Kind, Memory
from accelscope.trace.metadata import Metadata
from accelscope.trace.parts import Parts
from accelscope.trace.schema import COLUMNS, CORE, KIND, LABEL, ROLE, conform

_NAMES_REMEMBERED = 1 << 14
_SIDES = {"H": Memory.HOST, "D": Memory.DEVICE, "P": Memory.DEVICE, "A": Memory.DEVICE}
_DIRECTION = r"(?i)(H|D|P|A)(?:ost|evice|eer|rray)?_?(?:to|2)_?(H|D|P|A)"


class Collector:
    def __init__(self, producer: str, wanted: Wanted) -> None:
        self.metadata = Metadata(producer=producer)
        self.wanted = wanted
        self.is_empty = True
        self._parts = Parts()

    def add(self, batch: pl.DataFrame, args: Iterable[str] = (), /, **columns: object) -> None:
        """Adds events made of these columns or constants. `args` names what else is kept."""
        values = {name: _as_column(value) for name, value in columns.items()}
        if self.wanted.args and (kept := [name for name in args if _has_values(batch, name)]):
            values["args"] = args_json(kept, {n for n in kept if not batch[n].has_nulls()})
        if batch.height:
            self.is_empty = False
            self._parts.add(batch.lazy().with_columns(**values).select(list(values)).collect())

    def scan(self) -> pl.LazyFrame:
        """The events so far, with all core columns."""
        events = self._parts.scan()
        return conform(events, CORE | dict(events.collect_schema()))

    def finish(self, last_pass: Callable[[pl.LazyFrame], pl.LazyFrame]) -> TraceData:
        events = last_pass(self.scan())
        present = events.collect_schema()
        events = conform(events, {name: t for name, t in COLUMNS.items() if name in present})
        count_gaps(events, self.metadata)
        return TraceData(events, self.metadata, self._parts)


def span(start: pl.Expr, end: pl.Expr, base_ns: int = 0) -> dict[str, pl.Expr]:
    """`start_ns` and `duration_ns`. An event that ends before it starts has no known end."""
    return {"start_ns": start + base_ns, "duration_ns": pl.when(end >= start).then(end - start)}


def kernel_columns(symbols: pl.Series) -> dict[str, pl.Series]:
    names = per_name(symbols, _kernel_name, LABEL)
    kinds = per_name(names, _kernel_kind, KIND).fill_null(Kind.KERNEL.value)
    columns = {"name": names, "kind": kinds}
    if (communicates := kinds == Kind.COLLECTIVE.value).any():
        columns["collective"] = per_name(names.set(~communicates, None), kernel_operation, LABEL)
    return columns


_kernel_kind = lru_cache(_NAMES_REMEMBERED)(kernel_kind)


@lru_cache(_NAMES_REMEMBERED)
def _kernel_name(symbol: str) -> str:
    # ROCm names a kernel by its descriptor's symbol.
    return demangle(symbol.removesuffix(".kd")).replace(" [clone .kd]", "").removesuffix(" (.kd)")


def call_columns(names: pl.Series) -> dict[str, object]:
    return {"kind": Kind.API, "name": names, "role": per_name(names, call_role, ROLE)}


def copy_columns(name: pl.Expr) -> dict[str, pl.Expr]:
    """Where a copy went, from a name such as CopyHostToDevice, MemcpyD2H or HtoD."""
    sides = {"source_memory": 1, "destination_memory": 2}
    letters = {key: name.cast(pl.String).str.extract(_DIRECTION, n) for key, n in sides.items()}
    return {key: letter.str.to_uppercase().replace(_SIDES) for key, letter in letters.items()}


def _as_column(value: object) -> pl.Expr | pl.Series:
    if isinstance(value, pl.Expr | pl.Series):
        return value
    return pl.lit(str(value)) if isinstance(value, str) else pl.lit(value)


def _has_values(batch: pl.DataFrame, name: str) -> bool:
    return name in batch.columns and batch[name].count() > 0 and batch[name].dtype != pl.Binary
