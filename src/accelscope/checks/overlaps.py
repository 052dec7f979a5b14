"""Byte ranges that meet, within a call or between calls in flight together."""

import polars as pl

_START, _END, _WRITES = pl.col("start"), pl.col("end"), pl.col("writes")
_PAIRS = pl.Schema({"call": pl.Int64, "other": pl.Int64, "start": pl.Int128, "end": pl.Int128})
# Enough to show what is wrong with a program that has a fault in every iteration.
_MOST_PAIRS = 1000
_MOST_ROUNDS = 8
# Beyond any address or time.
_FAR = 1 << 80


def _apart(group: str, value: pl.Expr) -> pl.Expr:
    """Each group's values above the last group's, so that one running maximum serves all."""
    far = pl.lit(_FAR, pl.Int128)
    return pl.col(group).cast(pl.Int128) * far * 2 + value.cast(pl.Int128).clip(-far, far)


def within_calls(ranges: pl.DataFrame, *, of_writes: bool) -> pl.DataFrame:
    """Each call's first bytes that it writes twice, or else that it both reads and writes."""

    def reach(counts: pl.Expr) -> pl.Expr:
        return pl.when(counts).then("to").cum_max().forward_fill().shift()

    if of_writes:
        ranges, earlier = ranges.filter(_WRITES), reach(_WRITES)
    else:
        earlier = pl.when(_WRITES).then(reach(~_WRITES)).otherwise(reach(_WRITES))
    placed = ranges.with_columns(at=_apart("call", _START), to=_apart("call", _END)).sort("at")
    shared = pl.min_horizontal("to", earlier.fill_null(pl.col("at"))) - pl.col("at")
    met = placed.select("call", _START, end=_START + shared).filter(_END > _START)
    return met.unique("call", keep="first", maintain_order=True)


def clustered(rows: pl.DataFrame, first: str, last: str) -> pl.DataFrame:
    """Splits each `cluster` where its intervals have a gap, and keeps those with several calls."""
    rows = rows.sort("cluster", first)
    reach = _apart("cluster", pl.col(last)).cum_max().shift()
    is_first = (_apart("cluster", pl.col(first)) >= reach).fill_null(True)
    rows = rows.with_columns(cluster=is_first.cum_sum())
    return rows.filter(_anywhere(pl.col("call") != pl.col("call").shift(), but_first=True))


def _anywhere(holds: pl.Expr, *, but_first: bool = False) -> pl.Expr:
    """Whether it holds for any row of the cluster."""
    cluster = pl.col("cluster")
    holds = holds & (cluster == cluster.shift()) if but_first else holds
    return cluster.is_in(cluster.filter(holds).implode())


def between_calls(ranges: pl.DataFrame) -> pl.DataFrame:
    """Pairs of a `call` and an earlier `other` that touch one byte, which at least one writes.

    Ranges have their call's `cluster`, `from_ns`, `to_ns` and `queue`. Those of one queue that
    start at different times run in order.
    """
    for _ in range(_MOST_ROUNDS):
        before = len(ranges)
        for edges in (("start", "end"), ("from_ns", "to_ns")):
            ranges = clustered(ranges, *edges).filter(_anywhere(_WRITES))
        if len(ranges) in (0, before):
            break
    return pl.DataFrame(_swept(ranges), _PAIRS, orient="row")


def _swept(ranges: pl.DataFrame) -> list[tuple[int, int, int, int]]:
    """What clustering leaves is nearly always a fault, so this loop is short."""
    pairs: dict[tuple[int, int], tuple[int, int]] = {}
    columns = ["cluster", "to_ns", "from_ns", "queue", "call", "writes", "start", "end"]
    active: dict[bool, list[tuple[int, ...]]] = {True: [], False: []}
    for row in ranges.sort("cluster", "from_ns", "call").select(columns).iter_rows():
        cluster, _, now, queue, call, writes, start, end = row
        for kind in (True, False) if writes else (True,):
            active[kind] = [it for it in active[kind] if it[0] == cluster and it[1] > now]
            for _, _, since, its_queue, other, _, its_start, its_end in active[kind]:
                in_order = queue is not None and queue == its_queue and since != now
                if other != call and start < its_end and its_start < end and not in_order:
                    pairs.setdefault((call, other), (max(start, its_start), min(end, its_end)))
        if len(pairs) >= _MOST_PAIRS:
            break
        active[writes].append(row)
    return [(*calls, *shared) for calls, shared in pairs.items()]
