"""A spool's own folder: a header that counts losses, and a folder for each process."""

import ctypes
import mmap
import shutil
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from accelscope.trace.errors import AccelscopeError

MAGIC = b"acspool1"
VARIABLE = "ACCELSCOPE_SPOOL"


class Header(ctypes.Structure):
    """internal.h's root_header, and after it what only Python reads."""

    _fields_ = (
        ("magic", ctypes.c_char * 8),
        ("epoch_offset", ctypes.c_int64),
        ("dropped", ctypes.c_uint64),
        ("stopped_by", ctypes.c_uint32),
        ("disk_is_full", ctypes.c_uint16),
        ("log_calls", ctypes.c_uint16),
        ("first_step", ctypes.c_int64),
        ("end_step", ctypes.c_int64),
        ("inside_steps", ctypes.c_uint32),
        ("past_steps", ctypes.c_uint32),
        ("paused", ctypes.c_uint32),
        ("has_windows", ctypes.c_uint32),
        # A flight recorder keeps this much, and has deleted records from before that time.
        ("last_ns", ctypes.c_int64),
        ("whole_since", ctypes.c_int64),
    )

    def now(self) -> int:
        """The probes' clock."""
        return time.monotonic_ns() + int(self.epoch_offset)


@dataclass(frozen=True)
class Losses:
    dropped: int
    # The errno that first stopped a process's recording, or 0.
    stopped_by: int


@dataclass(frozen=True)
class Spool:
    path: Path

    @classmethod
    def create(cls, **settings: int) -> Self:
        """A new spool under the temporary folder, private to this user. See Header."""
        # Probes read the monotonic clock, which never steps, and add this.
        # A reading falls short by the time between its halves, which at first is microseconds.
        epoch_offset = max(time.time_ns() - time.monotonic_ns() for _ in range(8))
        header = Header(MAGIC, epoch_offset, **settings)
        spool = None
        try:
            spool = cls(Path(tempfile.mkdtemp(prefix="accelscope-spool-")))
            spool.header.write_bytes(header)
        except OSError as error:
            if spool:
                spool.remove()
            raise AccelscopeError(
                f"Cannot make a spool: {error}. Set TMPDIR to a local folder with free space."
            ) from error
        return spool

    @property
    def header(self) -> Path:
        return self.path / "header"

    @property
    def window_log(self) -> Path:
        """The times at which the launcher opened and closed windows, by turns, a line each."""
        return self.path / "windows"

    def exists(self) -> bool:
        if not self.header.is_file() or self.header.stat().st_size != ctypes.sizeof(Header):
            return False
        return self.header.read_bytes().startswith(MAGIC)

    def read_header(self) -> Header:
        return Header.from_buffer_copy(self.header.read_bytes())

    def map_header(self) -> Header:
        """The one that the probes see."""
        with self.header.open("r+b") as file:
            return Header.from_buffer(mmap.mmap(file.fileno(), 0))

    def losses(self) -> Losses:
        header = self.read_header()
        return Losses(header.dropped, header.stopped_by)

    def process_folders(self) -> list[Path]:
        return sorted(self.path.glob("[0-9]*-??????"))

    def pids(self) -> set[int]:
        return set(map(pid_of, self.process_folders()))

    def remove(self) -> None:
        with suppress(OSError):
            self.header.unlink()  # first, so that what a kill leaves is not taken for a spool
        shutil.rmtree(self.path, ignore_errors=True)


def pid_of(process_folder: Path) -> int:
    return int(process_folder.name.partition("-")[0])


def is_running(pid: int) -> bool:
    try:
        state = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b") ")[2]
    except OSError:
        return False
    return not state.startswith((b"Z", b"X"))
