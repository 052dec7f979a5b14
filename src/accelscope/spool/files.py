"""Reading the files of records that a process may still be writing."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from accelscope.spool.layout import FILE_HEADER, FILE_HEADER_BYTES, SLOT_HEADER_BYTES, SLOT_OPEN
from accelscope.trace.errors import TraceError

# One row of bytes for each record.
Rows = NDArray[np.uint8]


@dataclass(frozen=True)
class RecordFile:
    """A file as it was when its header was read."""

    path: Path
    used: int
    sealed: bool
    stride: int
    record_size: int

    @property
    def stream(self) -> str:
        return self.path.name.split(".")[-2]

    def read_into(self, buffer: NDArray[np.uint8], offset: int) -> None:
        with self.path.open("rb", buffering=0) as file:
            file.seek(FILE_HEADER_BYTES + offset)
            if file.readinto(buffer.data) != len(buffer):
                raise TraceError(f"{self.path} is shorter than its header says.")

    def read(self, offset: int = 0) -> NDArray[np.uint8]:
        buffer = np.empty(self.used - offset, np.uint8)
        self.read_into(buffer, offset)
        return buffer

    def open_records(self) -> Rows:
        slots = self.read().reshape(-1, self.stride)
        is_open = slots[:, :4].view(np.uint32)[:, 0] == SLOT_OPEN
        return slots[is_open, SLOT_HEADER_BYTES : SLOT_HEADER_BYTES + self.record_size]


def record_files(folder: Path, pattern: str) -> list[Path]:
    """In the order in which they were made."""
    paths = (path for path in folder.glob(pattern) if path.suffix[1:].isdecimal())
    return sorted(paths, key=lambda path: int(path.suffix[1:]))


def look_at(path: Path) -> RecordFile | None:
    """None while the file holds no record."""
    try:
        with path.open("rb", buffering=0) as file:
            # A count is final only if it was read after the seal.
            before = file.read(FILE_HEADER.itemsize)
            file.seek(0)
            after = file.read(FILE_HEADER.itemsize)
            size = file.seek(0, 2)
    except FileNotFoundError:
        return None
    if not before:
        return None
    if len(before) < FILE_HEADER.itemsize:
        raise _damaged(path)
    first, second = np.frombuffer(before + after, FILE_HEADER).tolist()
    sealed = bool(first[1])
    used = second[0] if sealed else min(first[0], second[0])
    stride, record_size = second[2:]
    if not used:
        return None
    if not 0 < record_size <= stride <= size or FILE_HEADER_BYTES + used > size:
        raise _damaged(path)
    return RecordFile(path, used - used % stride, sealed, stride, record_size)


def _damaged(path: Path) -> TraceError:
    return TraceError(
        f"{path} is damaged: its header does not fit its size. Delete it to open the rest."
    )
