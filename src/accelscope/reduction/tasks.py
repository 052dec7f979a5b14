"""What a worker does: it opens some files as one trace, and applies a function to that."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Generic, TypeVar

import polars as pl

from accelscope.readers.finding import find
from accelscope.readers.merging import merge
from accelscope.readers.opening import read_pieces
from accelscope.readers.piece import Piece, Process
from accelscope.readers.protocol import Wanted
from accelscope.readers.surveying import Survey
from accelscope.trace.data import TraceData
from accelscope.trace.metadata import Metadata

Result = TypeVar("Result")


@dataclass(frozen=True)
class Parcel:
    """Files that a reader must read together, and the rank that they have if they state none."""

    paths: tuple[Path, ...]
    rank: int | None


Task = tuple[Parcel, ...]


@dataclass
class Outline:
    """Enough of a parcel to tell its rank, and whether it repeats or continues another."""

    processes: list[Process]
    metadata: Metadata
    # It holds several runs or processes that state no rank, and only all files can number.
    is_unsettled: bool

    def as_piece(self, path: Path) -> Piece:
        piece = Piece(TraceData(pl.LazyFrame(), deepcopy(self.metadata)), path)
        piece.processes = deepcopy(self.processes)
        return piece


@dataclass
class Done(Generic[Result]):
    result: Result
    metadata: Metadata
    outlines: list[Outline]


def perform(function: Callable[[TraceData], Result], task: Task) -> Done[Result]:
    trace, outlines = open_task(task)
    return Done(function(trace), replace(trace.metadata, tracks=[]), outlines)


def open_task(task: Task) -> tuple[TraceData, list[Outline]]:
    pieces, outlines, surveys = [], [], []
    for parcel in task:
        surveys.append(survey := Survey(find(parcel.paths)))
        for source in survey.found.sources:
            source.in_folder = len(parcel.paths) > 1
        if not (parts := read_pieces(survey, Wanted(args=False))):
            raise survey.no_trace(parcel.paths)
        is_unsettled = len(parts) > 1 and not all(part.ranks for part in parts)
        piece = parts[0] if len(parts) == 1 else Piece(merge(parts), parcel.paths[0])
        survey.note_unread(piece.trace.metadata)
        stated = deepcopy(replace(piece.trace.metadata, tracks=[]))
        outlines.append(
            Outline(deepcopy(piece.processes), stated, is_unsettled or piece.is_numbered)
        )
        if parcel.rank is not None and not piece.ranks:
            piece.set_rank(parcel.rank)
        pieces.append(piece)
    if len(pieces) > 1:
        trace = merge(pieces)
        return TraceData(trace.source, trace.metadata, (trace, surveys)), outlines
    (piece,) = pieces
    return TraceData(piece.events(), piece.trace.metadata, (piece, surveys)), outlines
