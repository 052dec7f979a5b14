"""What a reader is. A module with these two functions is one."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from accelscope.readers.source import Source
from accelscope.trace.data import TraceData


@dataclass(frozen=True)
class Wanted:
    """What the caller will look at. A reader may skip the rest, and need not."""

    args: bool = True


@runtime_checkable
class Reader(Protocol):
    def recognises(self, source: Source) -> bool:
        """Whether the file's content is in this format."""

    def read(self, sources: Sequence[Source], wanted: Wanted) -> Iterator[TraceData]:
        """A trace for each run or rank in these files, in the files' order.

        This reader recognised all of them. One that turns out to be no trace gets `reject`.
        """


@runtime_checkable
class CoveringReader(Reader, Protocol):
    """A reader for a profiler that writes one run in several formats."""

    def covers(self, sources: Sequence[Source], everything: Sequence[Source]) -> Iterable[Source]:
        """Those of `everything` that only repeat or summarise what is in `sources`.

        `sources` are this reader's files. `everything` also has other readers' files and those
        that none recognised. What this returns is not read, and does not count as skipped.
        """


@runtime_checkable
class SeparatingReader(Reader, Protocol):
    """A reader whose runs can be read apart, in other processes or on other machines."""

    def run_of(self, source: Source) -> Hashable:
        """Equal for files that must be read together. None if that may be any of them."""


def own_run(source: Source) -> Hashable:
    """`run_of` for a format in which each file stands alone."""
    return source
