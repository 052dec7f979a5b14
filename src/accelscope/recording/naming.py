"""The name of a recording's file."""

import copy
import glob
import os
import socket
import time
from collections.abc import Callable
from pathlib import Path
from typing import Self

from accelscope.recording.ranks import is_one_of_several, rank_in
from accelscope.trace.errors import AccelscopeError
from accelscope.trace.output import check_writable

RANK = "{rank}"


class OutputName:
    """A path in which {rank} and {host} are filled in."""

    def __init__(self, template: str | None, program: str, *, force: bool) -> None:
        self._force = force
        self._written: dict[int | None, Path] = {}
        self._snapshots = 0
        self._ours = template is None
        rank = rank_in(os.environ)
        if template is None:
            moment = time.strftime("%Y%m%d-%H%M%S")
            template = f"{program}-{moment}{'' if rank is None else f'-rank{rank}'}.parquet"
        elif RANK not in template and is_one_of_several(os.environ):
            stem, suffix = os.path.splitext(template)  # noqa: PTH122
            template = f"{stem}-rank{rank}{suffix}"
        self._template = template.replace("{host}", socket.gethostname())
        if rank is not None:
            self._template = self._template.replace(RANK, str(rank))

    @property
    def per_rank(self) -> bool:
        """Whether the ranks are the program's own children, which get a file each."""
        return RANK in self._template

    def write(self, rank: int | None, writer: Callable[..., None]) -> Path:
        """`writer` gets the path, and `force`: a later save replaces our earlier."""
        path = self._written.get(rank) or self.path(rank)
        writer(path, force=self._force or rank in self._written)
        self._written[rank] = path
        return path

    def snapshot(self) -> Self:
        """The next in a series of names beside this one."""
        self._snapshots += 1
        other, path = copy.copy(self), Path(self._template)
        other._template = str(path.with_stem(f"{path.stem}-snapshot{self._snapshots}"))
        other._ours, other._written = True, {}
        return other

    def path(self, rank: int | None = None) -> Path:
        path = first = Path(self._template.replace(RANK, str(rank or 0)))
        count = 1
        while self._ours and path.exists():
            count += 1
            path = first.with_stem(f"{first.stem}-{count}")
        return path

    def check(self) -> None:
        paths = [self.path()]
        if self.per_rank:
            pattern = glob.escape(self._template).replace(RANK, "[0-9]*")
            paths += map(Path, glob.glob(pattern))  # noqa: PTH207
        if paths[0].suffix.lower() in (".json", ".gz", ".csv", ".pftrace", ".html"):
            raise AccelscopeError(
                f"A recording is a Parquet file. Name it {paths[0].stem}.parquet."
            )
        for path in paths:
            check_writable(path, force=self._force)
