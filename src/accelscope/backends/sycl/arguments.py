"""Who served each call, and its arguments, as the JSON of the `args` column."""

import json
from functools import cache, lru_cache

import numpy as np
import polars as pl
from numpy.typing import NDArray

from accelscope.backends.kit.decoding import known
from accelscope.backends.kit.functions import TYPES
from accelscope.backends.meanings.demangle import demangle
from accelscope.backends.sycl.lines import Lines
from accelscope.backends.sycl.table import FUNCTIONS, OTHER
from accelscope.spool.layout import record
from accelscope.spool.texts import Texts
from accelscope.trace.kinds import Role

Words = NDArray[np.uint64]

_ADAPTERS = {"1": "level_zero", "2": "opencl", "3": "cuda", "4": "hip", "5": "native_cpu"}
_PLUGIN_FIELDS = ("plugin", "interface_version", "plugin_version", "targets")
_SIZED = (Role.ALLOCATE, Role.COPY, Role.FILL)
_FIRST_ARGUMENT = 3
# The text of so many calls stays in the processor's cache.
_PIECE = 16384


def described(function: NDArray[np.uint16], given: Words, texts: Texts) -> dict[str, pl.Series]:
    """`args` and `bytes`. A row of `given` is the plugin, the device, a text and the arguments."""
    writer, size_words = _plan()
    pieces = (slice(at, at + _PIECE) for at in range(0, len(function), _PIECE))
    columns = {"args": pl.concat(_args(writer, function[it], given[it], texts) for it in pieces)}
    word = size_words.take(function)
    if len(sized := np.flatnonzero(word)):
        sizes = np.full(len(word), -1, np.int64)
        sizes[sized] = given[sized, word[sized]].view(np.int64)
        columns["bytes"] = known(sizes, sizes >= 0).cast(pl.Int64)
    return columns


def _args(writer: Lines, function: NDArray[np.uint16], given: Words, texts: Texts) -> pl.Series:
    def head_of(row: int) -> bytes:
        plugin, device, text = (texts.get(id_) or "" for id_ in given[row, :3].tolist())
        return _head(plugin, device, "" if FUNCTIONS[function[row]] is OTHER else text)

    text, places = writer.write(function, given, head_of)
    lines = pl.read_lines(text).to_series()
    return lines if len(lines) == len(places) else lines.gather(places)


@lru_cache(maxsize=1 << 14)
def _head(plugin: str, device: str, kernel: str) -> bytes:
    served = _members(device_name=device.strip(), kernel_name=demangle(kernel))
    return (_plugin(plugin) + served).encode()


@cache
def _plan() -> tuple[Lines, NDArray[np.uint8]]:
    """The writer, and the word that holds each function's size in bytes, or 0.

    Text arguments are left out: build options may come from the environment.
    """
    keys, functions = [], []
    members: list[tuple[int, ...]] = []
    size_words = np.zeros(len(FUNCTIONS), np.uint8)
    for number, entry in enumerate(FUNCTIONS):
        fields: dict[str, str] = {}
        for name, type_ in entry.parameters.items():
            codes = TYPES[type_][1].replace("P", "Q").replace("N", "Q")
            axes = [f"{name}.{axis}" for axis in "xyz"] if len(codes) > 1 else [name]
            fields |= dict(zip(axes, codes, strict=True))
        first, word = len(members), _FIRST_ARGUMENT - 1
        for name, (dtype, offset, *_) in (record(**fields).fields or {}).items():
            word, bits = _FIRST_ARGUMENT + offset // 8, dtype.itemsize * 8
            if entry.parameters.get(name) != "str":
                keys.append(f',"{name}":'.encode())
                members.append((word, offset % 8 * 8, bits, dtype.kind == "i", len(keys[-1])))
            if entry.role in _SIZED and name in ("size", "count") and bits == 64:
                size_words[number] = word
        functions.append((first, len(members), word + 1))
    padded = np.array(keys, "S64").view(np.uint8).reshape(len(keys), -1)
    return Lines(np.array(functions), np.array(members), padded), size_words


def _members(**values: str) -> str:
    return "".join(f',"{key}":{json.dumps(value)}' for key, value in values.items() if value)


def _plugin(text: str) -> str:
    """Unified Runtime numbers its adapters. A PI plugin is a library, and has versions."""
    name, *rest = text.split("\t")
    name = _ADAPTERS.get(name) or name.removeprefix("libpi_").partition(".")[0]
    return _members(**dict(zip(_PLUGIN_FIELDS, [name, *rest], strict=False)))
