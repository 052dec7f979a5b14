"""One input file."""

import io
import math
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from accelscope.readers.inflating import MAGICS, Inflater
from accelscope.trace.errors import TraceError
from accelscope.trace.scratch import ScratchFolder

HEAD_BYTES = 1 << 16
_SEARCH_BYTES = 1 << 20
_LONGEST_MATCH = 256


class Source:
    """A file as readers see it: decompressed, and never written to."""

    def __init__(self, path: Path, *, in_folder: bool = False) -> None:
        self.path = path
        # Found in a folder, as opposed to named by the user.
        self.in_folder = in_folder
        # For the progress bar. `open` keeps it up; a reader that goes by the path may set it.
        self.fraction_read = 0.0
        # Whether the compressed stream ended early. Known once it has been read to its end.
        self.cut_off = False
        # Set by a reader on a file that went into, or repeats, another file's trace.
        self.absorbed = False
        self.rejection: str | None = None

    def __repr__(self) -> str:
        return f"Source({str(self.path)!r})"

    @cached_property
    def size(self) -> int:
        """In bytes, on disk."""
        return self.path.stat().st_size

    @cached_property
    def compressed(self) -> bool:
        with self._os_errors(), self.path.open("rb") as file:
            return file.read(4).startswith(MAGICS)

    @cached_property
    def head(self) -> bytes:
        """The first bytes, to recognise the format by."""
        with self.open() as stream:
            head = stream.read(HEAD_BYTES)
        self.fraction_read = 0.0
        return head

    @contextmanager
    def open(self) -> Iterator[io.BufferedIOBase]:
        """The content. `read(n)` and `readinto` come up short only at its end."""
        with self._os_errors(), _WatchedFile(self) as file:
            if not self.compressed:
                yield io.BufferedReader(file)
                return
            inflater = Inflater(file, str(self.path))
            try:
                yield io.BufferedReader(inflater)
            finally:
                self.cut_off |= inflater.cut_off

    def holds(self, pattern: re.Pattern[bytes], within: float = math.inf) -> bool:
        """Whether a short pattern occurs in about the first `within` bytes."""
        found, searched, seam = False, 0, b""
        with self.open() as stream:
            while not found and searched <= within and (block := stream.read(_SEARCH_BYTES)):
                found = pattern.search(seam + block) is not None
                searched += len(block)
                seam = block[-_LONGEST_MATCH:]
        self.fraction_read = 0.0
        return found

    def read_bytes(self) -> bytes:
        with self.open() as stream:
            return stream.read()

    @cached_property
    def plain_path(self) -> Path:
        """A real file with the content, for libraries that need one. It lasts as the trace does."""
        if not self.compressed:
            return self.path
        copy = self.scratch / "content"
        with self.open() as stream, copy.open("wb") as file:
            shutil.copyfileobj(stream, file, 1 << 22)
        return copy

    @cached_property
    def scratch(self) -> Path:
        """A temporary folder that lasts as the trace does."""
        self._scratch_owner = ScratchFolder("input")
        return Path(self._scratch_owner.name)

    def reject(self, reason: str) -> None:
        """Says that this is no trace after all, as in `reject("holds no events")`.

        A file that the user named is an error. One found in a folder is passed over and named,
        and the reader goes on to its next file.
        """
        if not self.in_folder:
            raise TraceError(f"{self.path} {reason}.")
        self.rejection = reason

    @contextmanager
    def _os_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise TraceError(f"Cannot read {self.path}: {error.strerror or error}.") from error


class _WatchedFile(io.FileIO):
    def __init__(self, source: Source) -> None:
        super().__init__(source.path)
        self._source = source

    def read(self, size: int | None = -1) -> bytes:
        block = super().read(size)
        self._note_position()
        return block

    def readinto(self, buffer: Any) -> int:
        count = super().readinto(buffer)
        self._note_position()
        return count or 0

    def _note_position(self) -> None:
        self._source.fraction_read = self.tell() / max(self._source.size, 1)
