"""A trace to abuse."""

import numpy as np
import polars as pl

import accelscope


def varied(path, count, rank=0):
    """Launches and their kernels, at uneven times so that they do not compress to nothing."""
    random = np.random.default_rng(rank)
    start = random.integers(2000, 4000, count).cumsum()
    shared = {"correlation": np.arange(1, count + 1), "pid": 1, "rank": rank}
    calls = pl.DataFrame({"start_ns": start, "duration_ns": 500, "tid": 1, **shared})
    calls = calls.with_columns(kind=pl.lit("api"), role=pl.lit("launch"), name=pl.lit("launch"))
    kernels = pl.DataFrame(
        {"start_ns": start + 600, "duration_ns": random.integers(1, 1400, count), **shared}
    ).with_columns(
        kind=pl.lit("kernel"),
        name=pl.format("kernel{}", pl.col("correlation") % 300),
        device=0,
        stream=0,
    )
    accelscope.Trace.from_events(pl.concat([calls, kernels], how="diagonal_relaxed")).save(path)
    return path
