"""The files behind the paths that a user gives."""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from accelscope.readers.source import Source
from accelscope.spool.root import Spool
from accelscope.trace.errors import TraceError
from accelscope.trace.scratch import ScratchFolder


@dataclass
class Found:
    """Each file once, however many paths lead to it."""

    sources: list[Source] = field(default_factory=list)
    spools: list[Path] = field(default_factory=list)
    unreadable: list[Path] = field(default_factory=list)
    pipe_copies: list[ScratchFolder] = field(default_factory=list)
    # The path of each pipe's copy, and the pipe's own, for messages.
    pipe_names: dict[str, str] = field(default_factory=dict)
    _seen: set[Path] = field(default_factory=set)

    def add(self, path: Path, *, in_folder: bool) -> None:
        try:
            self._add(path, in_folder)
        except OSError as error:
            if not in_folder:
                raise TraceError(f"Cannot read {path}: {error.strerror or error}.") from error
            self.unreadable.append(path)

    @contextmanager
    def naming_pipes(self) -> Iterator[None]:
        """Errors speak of each pipe, and not of its copy."""
        try:
            yield
        except TraceError as error:
            for copy, pipe in self.pipe_names.items():
                error.args = (str(error).replace(copy, pipe),)
            raise

    def _add(self, path: Path, in_folder: bool) -> None:
        real = Path(os.path.realpath(path))
        if real in self._seen:
            return
        self._seen.add(real)
        if path.is_dir() and Spool(path).exists():
            self.spools.append(path)
        elif path.is_dir():
            for child in _visible_children(path):
                self.add(child, in_folder=True)
        elif path.is_file():
            self.sources.append(Source(path, in_folder=in_folder))
        elif in_folder:
            self.unreadable.append(path)
        elif path.is_fifo():
            self.sources.append(Source(self._drain(path)))
        else:
            raise TraceError(f"{path} {'is not a file' if path.exists() else 'does not exist'}.")

    def _drain(self, pipe: Path) -> Path:
        self.pipe_copies.append(ScratchFolder("input"))
        copy = Path(self.pipe_copies[-1].name, pipe.name)
        self.pipe_names[str(copy)] = str(pipe)
        with pipe.open("rb") as stream, copy.open("wb") as file:
            shutil.copyfileobj(stream, file)
        return copy


def find(paths: Sequence[Path]) -> Found:
    found = Found()
    for path in paths:
        found.add(path, in_folder=False)
    return found


def _visible_children(folder: Path) -> Iterator[Path]:
    children = sorted(folder.iterdir(), key=_natural_order)
    return (child for child in children if not child.name.startswith("."))


def _natural_order(path: Path) -> list[str]:
    """Puts rank2 before rank10."""
    return [word.zfill(24) if word.isdigit() else word for word in re.split(r"(\d+)", path.name)]
