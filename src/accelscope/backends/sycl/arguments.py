"""Who served each call, and its arguments, as the JSON of the `args` column."""

import json
from functools import cache

import numpy as np
import polars as pl
from numpy.typing import NDArray

from accelscope.backends.decoding import view
from accelscope.backends.demangle import demangle
from accelscope.backends.functions import TYPES
from accelscope.backends.sycl.table import FUNCTIONS, OTHER
from accelscope.spool.layout import record
from accelscope.spool.texts import Texts
from accelscope.trace.kinds import Role

Words = NDArray[np.uint64]

_ADAPTERS = {"1": "level_zero", "2": "opencl", "3": "cuda", "4": "hip", "5": "native_cpu"}
_PLUGIN_FIELDS = ("plugin", "interface_version", "plugin_version", "targets")
_SIZED = (Role.ALLOCATE, Role.COPY, Role.FILL)


def described(function: NDArray[np.uint16], given: Words, texts: Texts) -> pl.DataFrame:
    """`args` and `bytes`. A row of `given` is the plugin, the device, a text and the arguments.

    A loop makes the same calls again and again, so each distinct one is written out once.
    """
    weights = np.random.default_rng(0).integers(2**63, size=given.shape[1], dtype=np.uint64) * 2 + 1
    calls = pl.DataFrame({"fingerprint": given @ weights + function}).with_row_index()
    like = calls.select(pl.col("index").first().over("fingerprint")).to_series().to_numpy()
    distinct = np.flatnonzero(like == np.arange(len(like)))
    distinct = distinct[np.argsort(function[distinct], kind="stable")]
    groups = np.split(distinct, np.flatnonzero(np.diff(function[distinct])) + 1)
    about = _about(function[distinct], given[distinct], texts)
    place = np.empty(len(like), np.int64)
    place[distinct] = np.arange(len(distinct))
    parts = (
        _of_function(int(function[own[0]]), given[own, 3:], about.slice(place[own[0]], len(own)))
        for own in groups
    )
    written: pl.DataFrame = pl.concat(pl.collect_all(parts), rechunk=True)
    return written.select(pl.all().gather(place[like]))


def _about(function: NDArray[np.uint16], given: Words, texts: Texts) -> pl.DataFrame:
    kernel = np.where(function == FUNCTIONS.index(OTHER), 0, given[:, 2])
    return pl.DataFrame(
        {
            "plugin": texts.column(given[:, 0], _plugin, pl.String()),
            "device": texts.column(given[:, 1], _device, pl.String()),
            "kernel": texts.column(kernel, _kernel, pl.String()),
        }
    )


def _of_function(function: int, arguments: Words, about: pl.DataFrame) -> pl.LazyFrame:
    layout, args, size = _plan(function)
    values = view(np.ascontiguousarray(arguments).view(np.uint8), layout)
    columns = [pl.Series(f"given {name}", values[name].copy()) for name in layout.names or ()]
    return about.hstack(columns).lazy().select(args=args, bytes=size)


@cache
def _plan(function: int) -> tuple[np.dtype[np.void], pl.Expr, pl.Expr]:
    """Text arguments are left out: build options may come from the environment."""
    entry = FUNCTIONS[function]
    fields: dict[str, str] = {}
    parts: list[pl.Expr] = []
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
