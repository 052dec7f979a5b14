"""Several traces as one, with no rank, device or textual id confused with another."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count
from pathlib import Path
from typing import TypeVar

from accelscope.readers.piece import Piece
from accelscope.trace.data import TraceData
from accelscope.trace.metadata import Metadata
from accelscope.trace.parts import joined

_RANK_IN_NAME = re.compile(r"(?<![a-z])(?:rank|worker)[-_ ]?(\d{1,7})(?!\d)", re.IGNORECASE)

T = TypeVar("T")


def merge(pieces: Sequence[Piece]) -> TraceData:
    if len(pieces) == 1:
        return pieces[0].trace
    merged = Metadata()
    pieces = with_ranks(pieces, merged)
    if len(pieces) > 1:
        _separate_devices(pieces, merged)
        _unify_textual_ids(pieces)
    gather_metadata([piece.trace.metadata for piece in pieces], merged)
    traces = [piece.trace for piece in pieces]
    return TraceData(joined(piece.events() for piece in pieces), merged, traces)


def with_ranks(pieces: Sequence[Piece], merged: Metadata) -> list[Piece]:
    """The pieces that repeat no other, with their ranks settled. Their events are not read."""
    named = ranks_in_names([piece.path for piece in pieces if piece.path])
    for piece in pieces:
        if piece.path in named and not piece.ranks:
            piece.set_rank(named[piece.path])
    kept = _without_repeats(pieces, merged)
    if len(kept) > 1:
        _assign_ranks(kept, merged)
    return kept


def _without_repeats(pieces: Sequence[Piece], merged: Metadata) -> list[Piece]:
    """Drops copies, such as a file beside its compressed or converted self."""
    ranks_seen: dict[tuple[object, ...], set[int | None]] = defaultdict(set)
    repeats = set()
    for piece in sorted(pieces, key=lambda piece: -len(piece.processes)):
        marks = [(ranks_seen[process.fingerprint], process.rank) for process in piece.processes]
        if marks and all(seen and (rank is None or {rank, None} & seen) for seen, rank in marks):
            repeats.add(piece)
            merged.note(f"{piece.name} repeats another file's events, which are counted once.")
            continue
        for seen, rank in marks:
            seen.add(rank)
    for piece in filter(lambda piece: piece.is_cut and piece not in repeats, pieces):
        wholes = [other for other in pieces if not other.is_cut and other not in repeats]
        if piece.lies_within(wholes):
            repeats.add(piece)
            merged.note(f"{piece.name} is a cut of another file's events, which are counted once.")
    return [piece for piece in pieces if piece not in repeats]


def _assign_ranks(pieces: Sequence[Piece], merged: Metadata) -> None:
    taken = {rank for piece in pieces if not piece.is_numbered for rank in piece.ranks}
    for piece in filter(lambda piece: piece.is_numbered, pieces):
        if taken & piece.ranks:
            piece.shift_ranks(max(taken) + 1)
        taken |= piece.ranks
    rankless = [piece for piece in pieces if not piece.ranks]
    groups: list[list[Piece]] = []
    for piece in rankless:
        if group := next((g for g in groups if all(map(piece.belongs_with, g))), None):
            group.append(piece)
        else:
            groups.append([piece])
    if not groups or (len(groups) == 1 and not taken):
        return
    free = (rank for rank in count() if rank not in taken)
    for group, rank in zip(groups, free, strict=False):
        for piece in group:
            piece.set_rank(rank)
    merged.note("Files that state no rank were numbered in the order of their names.")


def ranks_in_names(paths: Sequence[Path]) -> dict[Path, int]:
    """Folders that all the files share say nothing of any one's rank."""
    shared = os.path.commonpath([path.absolute().parent for path in paths]) if paths else ""
    ranks = {}
    for path in paths:
        names = reversed(path.absolute().relative_to(shared).parts)
        if match := next(filter(None, map(_RANK_IN_NAME.search, names)), None):
            ranks[path] = int(match[1])
    return ranks


def _separate_devices(pieces: Sequence[Piece], merged: Metadata) -> None:
    """Renumbers a device whose number, in its rank, already means another run's device."""
    owners: dict[tuple[str | None, int | None, int], Piece] = {}
    free = count(1 + max((key[2] for piece in pieces for key in piece.devices), default=0))
    for piece in pieces:
        moved: dict[int, int] = {}
        for key in piece.devices:
            owner = owners.setdefault(key, piece)
            if owner is not piece and key[2] not in moved and not piece.shares(key, owner):
                moved[key[2]] = next(free)
                merged.note(
                    f"Device {key[2]} of {piece.name} is numbered {moved[key[2]]} here, "
                    "because another run of the same rank has that number."
                )
        piece.renumber("device", moved)


def _unify_textual_ids(pieces: Sequence[Piece]) -> None:
    """Gives the same text the same negative number in every piece, and other text another."""
    for column in ("pid", "tid", "device", "stream"):
        numbers: dict[tuple[frozenset[str], int], int] = {}
        for piece in pieces:
            names: dict[int, set[str]] = defaultdict(set)
            for track in piece.trace.metadata.tracks:
                if track.column == column and track.id < 0:
                    names[track.id].add(track.name)
            namesakes: dict[frozenset[str], count[int]] = defaultdict(count)
            moved = {}
            for old in sorted(names, reverse=True):
                text = frozenset(names[old])
                moved[old] = numbers.setdefault((text, next(namesakes[text])), -1 - len(numbers))
            piece.renumber(column, {old: new for old, new in moved.items() if old != new})


def gather_metadata(parts: Sequence[Metadata], merged: Metadata) -> None:
    merged.program = _joined_names(part.program for part in parts)
    merged.producer = _joined_names(part.producer for part in parts)
    merged.world_size = max(filter(None, (part.world_size for part in parts)), default=None)
    devices = {(d.host, d.rank, d.device): d for p in parts[::-1] for d in p.devices}
    merged.devices = sorted(devices.values(), key=lambda device: (device.rank or 0, device.device))
    merged.tracks = _distinct(track for part in parts for track in part.tracks)
    merged.clocks = _distinct(clock for part in parts for clock in part.clocks)
    merged.windows = _distinct(window for part in parts for window in part.windows)
    for part in parts:
        merged.health.update(part.health)
        for note in part.notes:
            merged.note(note)


def _joined_names(names: Iterable[str | None]) -> str | None:
    return ", ".join(dict.fromkeys(filter(None, names))) or None


def _distinct(records: Iterable[T]) -> list[T]:
    return list({tuple(vars(record).values()): record for record in records}.values())
