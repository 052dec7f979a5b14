"""Applies a function to each rank's trace, without ever holding two ranks' events together.

What a file holds is known only once it is read. So every file is first reduced alone, as the rank
that it most likely is. Those that turn out to be another rank, or to share one, are done again.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Generic

from accelscope.analysis.job.members import missing_ranks
from accelscope.readers.finding import find
from accelscope.readers.merging import gather_metadata, ranks_in_names, with_ranks
from accelscope.readers.opening import open_surveyed
from accelscope.readers.piece import Piece
from accelscope.readers.progress import bar
from accelscope.readers.protocol import Wanted
from accelscope.readers.source import Source
from accelscope.readers.surveying import Survey, pass_over
from accelscope.reduction.pools import Failed, Pool, pool_for
from accelscope.reduction.tasks import Done, Parcel, Result, Task, perform
from accelscope.trace.data import TraceData
from accelscope.trace.metadata import Metadata

_USUAL_COMPRESSION = 10


@dataclass
class Reduction(Generic[Result]):
    """A result for each rank's files, in order of rank. Ranks that share a device share one."""

    results: list[Result]
    tasks: list[Task]
    metadata: Metadata
    ranks: list[int]

    @property
    def missing(self) -> list[int]:
        return missing_ranks(self.ranks, self.metadata.world_size)


def reduce_ranks(
    paths: Sequence[Path],
    function: Callable[[TraceData], Result],
    scheduler: str | None = None,
    progress: bool = False,
    spawn: bool = False,
) -> Reduction[Result]:
    """`function` must pickle. With `spawn`, processes may start, and import the main module."""
    files = RankFiles(paths)
    if files.are_many:
        with files.pool(scheduler, progress, spawn) as pool:
            if reduction := files.reduce(function, pool):
                return reduction
    trace = files.as_one(progress)
    return Reduction([function(trace)], [], trace.metadata, sorted(Piece(trace, None).ranks))


class RankFiles:
    def __init__(self, paths: Sequence[Path]) -> None:
        self._paths = paths
        found = find(paths)
        # One bad file among several that were named is passed over, as it would be in a folder.
        for source in found.sources if len(found.sources) > 1 else ():
            source.in_folder = True
        with found.naming_pipes():
            self._survey = Survey(found)
        place = {source: number for number, source in enumerate(found.sources)}
        runs = sorted((sources for _, sources in self._survey.runs), key=lambda run: place[run[0]])
        self._runs = {tuple(source.path.absolute() for source in run): run for run in runs}
        self._runs |= {(spool.absolute(),): [] for spool in found.spools}

    def __len__(self) -> int:
        return len(self._runs)

    @property
    def are_many(self) -> bool:
        return len(self._runs) > 1

    def as_one(self, progress: bool) -> TraceData:
        with self._survey.found.naming_pipes():
            return open_surveyed(self._paths, self._survey, Wanted(args=False), progress)

    @contextmanager
    def pool(self, scheduler: str | None, progress: bool, spawn: bool) -> Iterator[Pool]:
        sizes = [sum(map(_content_size, run)) for run in self._runs.values()]
        with closing(pool_for(sizes, scheduler, spawn)) as pool:
            label = f"Reading {len(sizes):,} traces"
            shown = bar(label, lambda: pool.finished / max(pool.submitted, 1))
            with shown if progress else nullcontext():
                yield pool

    def reduce(
        self, function: Callable[[TraceData], Result], pool: Pool
    ) -> Reduction[Result] | None:
        """None if the files can only be understood as one trace."""
        work = partial(perform, function)
        named = ranks_in_names([paths[0] for paths in self._runs])
        guesses: list[Task] = [
            (Parcel(paths, named.get(paths[0], number)),) for number, paths in enumerate(self._runs)
        ]
        done = self._performed(work, guesses, pool)
        if any(each.outlines[0].is_unsettled for each in done.values()):
            return None
        merged = Metadata()
        tasks, ranks = _settled(done, named, merged)
        done |= self._performed(work, [task for task in tasks if task not in done], pool)
        if not (tasks := [task for task in tasks if task in done]):
            raise self._survey.no_trace(self._paths)
        gather_metadata([done[task].metadata for task in tasks], merged)
        self._survey.note_unread(merged)
        held = sorted(rank for task in tasks for rank in ranks[task])
        return Reduction([done[task].result for task in tasks], tasks, merged, held)

    def _performed(
        self, work: Callable[[Task], Done[Result]], tasks: list[Task], pool: Pool
    ) -> dict[Task, Done[Result]]:
        done = {}
        for task, outcome in zip(tasks, pool.map(work, tasks), strict=True):
            if not isinstance(outcome, Failed):
                done[task] = outcome
                continue
            for parcel in task:
                pass_over(self._runs[parcel.paths], outcome.reason)
                if not self._runs[parcel.paths]:
                    self._survey.found.unreadable += parcel.paths
        return done


def _settled(
    done: dict[Task, Done[Any]], named: dict[Path, int], merged: Metadata
) -> tuple[list[Task], dict[Task, set[int]]]:
    """The tasks that have the right ranks, and share no rank or device, and each one's ranks."""
    guesses = {
        each.outlines[0].as_piece(parcel.paths[0]): parcel for (parcel,), each in done.items()
    }
    rankless = {piece for piece in guesses if not piece.ranks}
    for piece in rankless:
        if piece.path in named:
            piece.set_rank(named[piece.path])

    def parcel(piece: Piece) -> Parcel:
        guess = guesses[piece]
        return Parcel(guess.paths, min(piece.ranks, default=None)) if piece in rankless else guess

    ranks = {
        tuple(map(parcel, group)): {rank for piece in group for rank in piece.ranks}
        for group in _connected(with_ranks(list(guesses), merged))
    }
    return sorted(ranks, key=lambda task: min(ranks[task], default=0)), ranks


def _connected(pieces: list[Piece]) -> list[list[Piece]]:
    """Groups of the pieces that have a rank or a physical device in common."""
    leader = list(range(len(pieces)))

    def root(number: int) -> int:
        while leader[number] != number:
            number = leader[number]
        return number

    holders: dict[object, int] = {}
    for number, piece in enumerate(pieces):
        devices = [(device.host, device.uuid) for device in piece.trace.devices if device.uuid]
        for key in [*(piece.ranks or [None]), *devices]:
            leader[root(number)] = root(holders.setdefault(key, number))
    groups: dict[int, list[Piece]] = {}
    for number, piece in enumerate(pieces):
        groups.setdefault(root(number), []).append(piece)
    return list(groups.values())


def _content_size(source: Source) -> int:
    is_packed = source.compressed or source.head.startswith(b"PAR1")
    return source.size * (_USUAL_COMPRESSION if is_packed else 1)
