"""Fits a line to each rank's clock, through the collectives that end together."""

from collections import defaultdict

import polars as pl

_SCHEMA = {"rank": int, "reference": int, "since_ns": int, "offset_ns": int, "drift_ppm": float}
_SCHEMA |= {"uncertainty_ns": int, "collectives": int}
_POINT = ["meeting", "series", "rank", "host", "on_device", "start_ns", "end_ns", "length"]
_ENOUGH_POINTS = 500
_FEWEST_FOR_DRIFT = 4
# Some sources give whole microseconds.
_ROUNDING_NS = 1000
# A drift counts if, over the run, it is this many times the usual scatter.
_DRIFT_OVER_SCATTER = 6
# A rank may leave the odd collective early, such as one with no data.
_MOSTLY = 0.9


def on_one_clock(time: str) -> pl.Expr:
    """For rows that have their rank's columns of `clocks`. Other ranks' times stay."""
    drifted = (pl.col(time) - pl.col("since_ns")) * pl.col("drift_ppm") / 1e6
    return pl.col(time) - (pl.col("offset_ns") + drifted.round().cast(pl.Int64)).fill_null(0)


def fitted_clocks(matched: pl.DataFrame, ranks: list[int]) -> pl.DataFrame:
    rows = matched.lazy()
    points = _thinned(
        rows.filter("together", "plain", pl.col("ranks") > 1).select(_POINT).collect()
    )
    fits = [pl.DataFrame(schema=_SCHEMA)]
    anchors = None
    for level in _levels(points):
        own = points.join(level, on="rank", maintain_order="left")
        fits.append((_references(own) if anchors is None else _fit(own, anchors)).select(*_SCHEMA))
        anchors = (
            own.join(fits[-1], on="rank", maintain_order="left")
            .unique("meeting", keep="first")
            .select(
                "meeting",
                anchor_host=pl.when(pl.col("uncertainty_ns") == 0, offset_ns=0).then("host"),
                anchor_start=on_one_clock("start_ns"),
                anchor_end=on_one_clock("end_ns"),
                anchor_uncertainty="uncertainty_ns",
            )
        )
    everyone = pl.DataFrame({"rank": ranks}, {"rank": int})
    table = everyone.join(pl.concat(fits), on="rank", how="left", maintain_order="left")
    return table.with_columns(pl.col("collectives").fill_null(0))


def _thinned(points: pl.DataFrame) -> pl.DataFrame:
    """Evenly spaced meetings of each series. More would not make a line better."""
    counted = pl.col("meeting").rank("dense") - 1
    stride = pl.col("meeting").n_unique() // _ENOUGH_POINTS + 1
    if len(points) <= 2 * _ENOUGH_POINTS:
        return points
    meetings = points.select("series", "meeting").unique("meeting")
    kept = meetings.filter((counted % stride == 0).over("series"))
    return points.filter(pl.col("meeting").is_in(kept["meeting"].implode()))


def _levels(points: pl.DataFrame) -> list[pl.DataFrame]:
    """The ranks by how many groups lie between them and their reference, the lowest they reach."""
    ranks_in, series_of = defaultdict(list), defaultdict(list)
    for series, rank in points.select("series", "rank").unique().sort("rank").iter_rows():
        ranks_in[series].append(rank)
        series_of[rank].append(series)
    levels: dict[int, list[tuple[int, int]]] = defaultdict(list)
    placed: set[int] = set()
    for reference in series_of:
        level, reached = 0, {reference} - placed
        while reached:
            placed |= reached
            levels[level] += [(rank, reference) for rank in reached]
            met = (series for rank in reached for series in series_of[rank])
            reached = {rank for series in met for rank in ranks_in.pop(series, ())} - placed
            level += 1
    return [pl.DataFrame(rows, ["rank", "reference"], orient="row") for rows in levels.values()]


def _references(points: pl.DataFrame) -> pl.DataFrame:
    zero = pl.lit(0, pl.Int64)
    table = points.group_by("rank", "reference").agg(
        since_ns=pl.col("end_ns").min(), collectives=pl.len().cast(pl.Int64)
    )
    return table.with_columns(offset_ns=zero, drift_ppm=0.0, uncertainty_ns=zero)


def _fit(points: pl.DataFrame, anchors: pl.DataFrame) -> pl.DataFrame:
    """A line through each rank's offsets, by medians, so that a few late exits do not move it."""
    end, x, y, slope = pl.col("end_ns"), pl.col("x"), pl.col("y"), pl.col("slope")
    ahead = end - pl.col("anchor_end")
    rows = points.join(anchors, on="meeting").sort("rank", "end_ns")
    # Clocks may be years apart, and only what is left of that fits a float.
    rows = rows.with_columns(base=ahead.first().over("rank"), since_ns=end.first().over("rank"))
    rows = rows.with_columns(x=end - pl.col("since_ns"), y=ahead - pl.col("base"))
    half = pl.len() // 2
    slopes = (y.tail(half) - y.head(half)) / (x.tail(half) - x.head(half)).clip(lower_bound=1)
    rows = rows.with_columns(slope=slopes.median().fill_null(0).over("rank"))
    rest = y - slope * x
    scatter = (rest - rest.median()).abs()
    drifts = slope.first().abs() * x.max() > _DRIFT_OVER_SCATTER * scatter.median().clip(
        lower_bound=_ROUNDING_NS
    )
    rows = rows.with_columns(slope * (drifts & (pl.len() >= _FEWEST_FOR_DRIFT)).over("rank"))
    # Too few to show their scatter, they can still be no further apart than they are long.
    least = pl.when(pl.len() < _FEWEST_FOR_DRIFT).then(pl.col("length").min()).otherwise(0)
    uncertainty = pl.max_horizontal(scatter.quantile(0.9, "higher").ceil().cast(pl.Int64), least)
    agrees = (end >= pl.col("anchor_start")) & (pl.col("anchor_end") >= pl.col("start_ns"))
    is_local = (pl.col("host") == pl.col("anchor_host")) & ~pl.col("on_device")
    table = rows.group_by("rank", "reference").agg(
        pl.col("since_ns").first(),
        offset_ns=pl.col("base").first() + rest.median().round().cast(pl.Int64),
        drift_ppm=slope.first() * 1e6,
        uncertainty_ns=uncertainty + pl.col("anchor_uncertainty").max(),
        collectives=pl.len().cast(pl.Int64),
        is_apart=(is_local & agrees).fill_null(False).mean() < _MOSTLY,
    )
    # Processes of one host read one clock, however late the system wakes them.
    measures = pl.col("offset_ns", "drift_ppm", "uncertainty_ns")
    return table.with_columns(pl.when("is_apart").then(measures).otherwise(0).name.keep())
