"""Makes one row of the operators, calls and device work that describe the same operation."""

import numpy as np
import polars as pl

from accelscope.analysis.arrays import LATEST, Array, at, sum_by
from accelscope.analysis.loops import nesting
from accelscope.analysis.places import PROCESS
from accelscope.analysis.selectors import IS_CALL, IS_COMMUNICATION, of_kind
from accelscope.trace.data import TraceData
from accelscope.trace.kinds import Kind, Operation

_THREAD = [*PROCESS, "tid"]
_LINK = [*PROCESS, "backend", "correlation"]
# Each layer of software numbers its own groups, so these are taken together from one row.
_OF_GROUP = ["group", "group_size", "group_rank", "group_ranks", "sequence"]
_START, _END = pl.col("start_ns"), pl.col("end_ns")
_ON_HOST = {"issued_ns": _START, "on_device": pl.lit(False)}


def fold(trace: TraceData, rows: pl.DataFrame, described: list[str]) -> pl.DataFrame:
    """Adds `issued_ns` and `on_device`. `described` are the columns that rows can lend."""
    work = rows.filter(IS_COMMUNICATION)
    parts = rows.filter(of_kind(Kind.SYNC)).with_columns(**_ON_HOST)
    spans = rows.filter(~of_kind(Kind.COLLECTIVE, Kind.SYNC))
    if work.is_empty() and spans.select("kind", "backend").n_unique() <= 1:
        return pl.concat([spans.filter(IS_CALL).with_columns(**_ON_HOST), parts])
    work = _with_launches(trace, work)
    work, parts = _batched(work, parts)
    if spans.is_empty():
        return pl.concat([work, parts], how="diagonal")
    nest = _Nest(spans)
    spans = nest.spans
    # Operators and calls nest only a few deep.
    above = nest.parent
    while (above >= 0).any():
        spans, above = _filled(spans, nest.spans, above, described), at(nest.parent, above)
    owner = nest.owners(work)
    work = _merged(_filled(work, spans, owner, described), owner)
    calls = spans.filter(IS_CALL, pl.Series(~nest.stood_for(owner))).with_columns(**_ON_HOST)
    return pl.concat([work, calls, parts], how="diagonal")


def _with_launches(trace: TraceData, work: pl.DataFrame) -> pl.DataFrame:
    ids = work["correlation"].drop_nulls()
    calls = trace.scan().filter(IS_CALL, pl.col("correlation").is_in(ids.implode()))
    timed = calls.select(*_LINK, "tid", issued_ns=_START).sort("issued_ns")
    launches = (timed if len(ids) else timed.clear()).unique(_LINK, keep="first").collect()
    work = work.drop("tid").join(
        launches, on=_LINK, how="left", nulls_equal=True, maintain_order="left"
    )
    return work.with_columns(pl.col("issued_ns").fill_null(_START), on_device=True)


def _batched(work: pl.DataFrame, parts: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Parts whose call launched bare kernels ran as those, so they take their times and place."""
    if parts.is_empty() or work.is_empty():
        return work, parts
    call = pl.struct(_THREAD).hash().alias("thread")
    calls = parts.select(call, called_ns=_START, returned_ns=_END).drop_nulls("called_ns").unique()
    launched = (
        work.with_columns(call)
        .sort("issued_ns")
        .join_asof(
            calls.sort("called_ns"),
            left_on="issued_ns",
            right_on="called_ns",
            by="thread",
            check_sortedness=False,
        )
    )
    is_within = pl.col("issued_ns") <= pl.col("returned_ns").fill_null(LATEST)
    is_batch = pl.col("called_ns").is_not_null() & is_within & pl.col("sequence").is_null()
    batches = (
        launched.filter(is_batch)
        .group_by("thread", issued_ns="called_ns")
        .agg(
            _START.min(),
            pl.when(~_END.has_nulls()).then(_END.max()),
            pl.col("device", "stream", "on_device").first(),
        )
    )
    keyed, key = parts.with_columns(call), ["thread", "issued_ns"]
    taken = [name for name in batches.columns if name not in key]
    carried = keyed.drop(taken).join(batches, on=key, maintain_order="left")
    left = keyed.join(batches, on=key, how="anti", maintain_order="left")
    parts = pl.concat([each.select(parts.columns) for each in (carried, left)])
    return launched.filter(~is_batch.fill_null(False)).select(work.columns), parts


class _Nest:
    """The host's rows, each with the row of another layer of software that encloses it."""

    def __init__(self, spans: pl.DataFrame) -> None:
        self.spans = spans.sort(*_THREAD, _START, -_END, "kind", descending=[False] * 6 + [True])
        numbered = self.spans.select(
            *_THREAD,
            thread=pl.struct(_THREAD).rle_id().cast(pl.Int32),
            start=_START.fill_null(LATEST - 1),
            end=pl.max_horizontal(_END.fill_null(LATEST), _START + 1),
            layer=pl.struct("kind", "backend").hash(),
        )
        self._threads = numbered.select(*_THREAD, "thread").unique()
        thread, self._start, self._end, layer = (
            numbered[name].to_numpy() for name in ["thread", "start", "end", "layer"]
        )
        self._bounds = np.append(0, np.cumsum(sum_by(thread, 1, len(self._threads))))
        each = np.arange(len(self._threads), dtype=np.int32)
        self._around = nesting.nest(
            self._start, self._end, thread, each, each, np.ones(len(each), np.uint8)
        )
        self.parent = np.where(layer[self._around] != layer, self._around, -1).astype(np.int32)

    def owners(self, work: pl.DataFrame) -> Array:
        """For each piece of work, the row with its group and number, or around its launch."""
        key = [*PROCESS, "group", "sequence"]
        numbered = self.spans.with_row_index("owner").drop_nulls(["group", "sequence"])
        found = work.join(
            self._threads, on=_THREAD, how="left", nulls_equal=True, maintain_order="left"
        ).join(
            numbered.select(*key, "owner").unique(key, keep="last"),
            on=key,
            how="left",
            nulls_equal=True,
            maintain_order="left",
        )
        owner = found["owner"].cast(pl.Int32).fill_null(-1).to_numpy(writable=True)
        launched = found.with_row_index().filter(pl.col("owner").is_null())
        launched = launched.drop_nulls(["thread", "issued_ns"])
        thread, time = launched["thread"].to_numpy(), launched["issued_ns"].to_numpy()
        owner[launched["index"].to_numpy()] = nesting.open_at(
            thread, time, self._start, self._end, self._around, self._bounds
        )
        return owner

    def stood_for(self, owner: Array) -> Array:
        """The rows that own work, and those around or inside them, or around another call."""
        owns = np.zeros(len(self.parent), np.uint8)
        owns[owner[owner >= 0]] = True
        inside = nesting.nearest(self.parent, np.arange(len(owns), dtype=np.int32), owns) >= 0
        is_call = self.spans.select(IS_CALL).to_series().to_numpy()
        owns[self.parent[is_call & (self.parent >= 0)]] = True
        nesting.mark_ancestors(self.parent, owns)
        return np.asarray(owns.view(bool) | inside)


def _filled(
    rows: pl.DataFrame, lenders: pl.DataFrame, lender: Array, described: list[str]
) -> pl.DataFrame:
    """The rows, with what they lack taken from each one's lender."""
    index = pl.Series(lender)
    lent = lenders.select(pl.col(described).gather(index.set(index < 0, None)))

    def better(name: str) -> pl.Expr:
        own, other = pl.col(name), pl.lit(lent[name])
        if name == "collective":
            # An all-to-all is carried out as a batch of sends and receives.
            is_vague = own == Operation.SEND_RECV.value
            return (
                pl.when(is_vague, other.is_not_null()).then(other).otherwise(own.fill_null(other))
            )
        if name in _OF_GROUP:
            group = pl.col("group")
            is_same = group.is_null() | (group == pl.lit(lent["group"]))
            return own.fill_null(pl.when(is_same).then(other))
        return own.fill_null(other)

    wanted = (name for name in described if name != "request" and lent[name].count())
    return rows.with_columns(better(name).alias(name) for name in wanted)


def _merged(work: pl.DataFrame, owner: Array) -> pl.DataFrame:
    """Several kernels that one call ran on a device are one operation, from first to last."""
    own = np.where(owner >= 0, owner, -1 - np.arange(len(owner)))
    if len(np.unique(own)) == len(own):
        return work
    same = [pl.col("owner"), "device", "collective", "sequence"]
    end = pl.when(~_END.has_nulls()).then(_END.max())
    work = work.with_columns(owner=own).sort("start_ns").with_columns(end.over(same))
    return work.filter(pl.struct(same).is_first_distinct()).drop("owner")
