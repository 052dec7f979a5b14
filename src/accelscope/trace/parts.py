"""Gathers batches of events into a trace, in bounded memory."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import polars as pl

from accelscope.trace.errors import AccelscopeError
from accelscope.trace.schema import COLUMNS
from accelscope.trace.scratch import ScratchFolder

MEMORY_BUDGET = 256 << 20


def typed(part: pl.DataFrame) -> pl.DataFrame:
    """The part with the schema's types. Columns outside the schema, for a last pass, stay."""
    wrong = {
        name: COLUMNS[name]
        for name, dtype in part.schema.items()
        if COLUMNS.get(name, dtype) != dtype
    }
    return part.cast(wrong) if wrong else part  # type: ignore[arg-type]


def joined(parts: Iterable[pl.LazyFrame]) -> pl.LazyFrame:
    """One frame of parts that each have only the columns they need."""
    return pl.concat([pl.LazyFrame(schema={"kind": COLUMNS["kind"]}), *parts], how="diagonal")


class _Part(NamedTuple):
    # Parts that are alike in this are scanned as one, since each input slows every query.
    layout: tuple[bool, str]
    content: pl.DataFrame | Path


class Parts:
    """Holds parts in memory up to a budget, and in temporary files beyond it."""

    def __init__(self, memory_budget: int = MEMORY_BUDGET) -> None:
        self._room = memory_budget
        self._parts: list[_Part] = []
        self._folder: ScratchFolder | None = None

    def add(self, part: pl.DataFrame) -> None:
        part = typed(part)
        self._room -= int(part.estimated_size())
        spills = self._room < 0
        self._parts.append(_Part((spills, str(part.schema)), self._spill(part) if spills else part))

    def scan(self, *, in_order: bool = True) -> pl.LazyFrame:
        """Valid for as long as this object lives."""
        parts = self._parts if in_order else sorted(self._parts, key=lambda part: part.layout)
        alike = groupby(parts, key=lambda part: part.layout)
        return joined(_as_one([part.content for part in group]) for _, group in alike)

    def drain(self) -> Iterator[pl.DataFrame]:
        """The parts in order, each forgotten as it is handed over."""
        while self._parts:
            content = self._parts.pop(0).content
            if isinstance(content, Path):
                path, content = content, pl.read_parquet(content, glob=False)
                path.unlink()
            yield content

    def _spill(self, part: pl.DataFrame) -> Path:
        try:
            self._folder = self._folder or ScratchFolder("parts")
            path = Path(self._folder.name, f"{len(self._parts)}.parquet")
            part.write_parquet(path, compression="lz4")
        except (OSError, pl.exceptions.PolarsError) as error:
            raise AccelscopeError(
                f"Cannot write a temporary file: {error}. Set TMPDIR to a folder with room."
            ) from error
        return path


def _as_one(contents: list[pl.DataFrame | Path]) -> pl.LazyFrame:
    if paths := [content for content in contents if isinstance(content, Path)]:
        return pl.scan_parquet(paths, glob=False, hive_partitioning=False)
    frames = [content for content in contents if isinstance(content, pl.DataFrame)]
    return pl.concat(frames, rechunk=False).lazy()
