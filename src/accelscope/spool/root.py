"""A spool's own folder: a header that counts losses, and a folder for each process."""

import shutil
import struct
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from accelscope.trace.errors import AccelscopeError

MAGIC = b"acspool1"
HEADER = struct.Struct("=8sqQIHHqqIHH")
VARIABLE = "ACCELSCOPE_SPOOL"


@dataclass(frozen=True)
class Losses:
    dropped: int
    # The errno that first stopped a process's recording, or 0.
    stopped_by: int


@dataclass(frozen=True)
class Spool:
    path: Path

    @classmethod
    def create(cls, *, log_calls: bool = False) -> Self:
        """A new spool under the temporary folder, private to this user."""
        # Probes read the monotonic clock, which never steps, and add this.
        epoch_offset = time.time_ns() - time.monotonic_ns()
        try:
            spool = cls(Path(tempfile.mkdtemp(prefix="accelscope-spool-")))
            spool.header.write_bytes(HEADER.pack(MAGIC, epoch_offset, 0, 0, 0, log_calls, *[0] * 5))
        except OSError as error:
            raise AccelscopeError(
                f"Cannot make a spool: {error}. Set TMPDIR to a local folder with free space."
            ) from error
        return spool

    @property
    def header(self) -> Path:
        return self.path / "header"

    def exists(self) -> bool:
        if not self.header.is_file() or self.header.stat().st_size != HEADER.size:
            return False
        return self.header.read_bytes().startswith(MAGIC)

    def losses(self) -> Losses:
        _, _, dropped, stopped_by, *_ = HEADER.unpack(self.header.read_bytes())
        return Losses(dropped, stopped_by)

    def process_folders(self) -> list[Path]:
        return sorted(self.path.glob("[0-9]*-??????"))

    def pids(self) -> set[int]:
        return set(map(pid_of, self.process_folders()))

    def remove(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)


def pid_of(process_folder: Path) -> int:
    return int(process_folder.name.partition("-")[0])


def is_running(pid: int) -> bool:
    try:
        state = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b") ")[2]
    except OSError:
        return False
    return not state.startswith((b"Z", b"X"))
