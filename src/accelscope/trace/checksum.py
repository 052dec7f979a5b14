"""A checksum in the trace file's footer, since a damaged Parquet page can decode to wrong numbers.

The footer is written with a blank seal, which is then filled in. Another tool that rewrites the
file may copy the seal, and such a file is not damaged. So the seal also has the file's size and the
footer's own checksum, and applies to a file that has either.
"""

import re
from enum import Enum, auto
from io import SEEK_END
from pathlib import Path
from typing import BinaryIO, NamedTuple

from isal.isal_zlib import crc32

KEY = "accelscope.checksum"
_SEAL = "crc32={:08x};size={:016x};footer={:08x}"
BLANK = _SEAL.format(0, 0, 0)
_PATTERN = re.compile(
    re.escape(KEY.encode()) + rb"..(crc32=([0-9a-f]{8});size=([0-9a-f]{16});footer=([0-9a-f]{8}))",
    re.S,
)
_BLOCK_BYTES = 1 << 20


class Verdict(Enum):
    WHOLE = auto()
    DAMAGED = auto()
    UNSEALED = auto()


class _Seal(NamedTuple):
    footer_start: int
    position: int
    crc: int
    size: int
    footer_crc: int


def seal(path: Path) -> None:
    with path.open("r+b") as file:
        size = file.seek(0, SEEK_END)
        if found := _find(file):
            crc = _crc_around(file, 0, found.position)
            footer_crc = _crc_around(file, found.footer_start, found.position)
            file.seek(found.position)
            file.write(_SEAL.format(crc, size, footer_crc).encode())


def verdict(path: Path) -> Verdict:
    with path.open("rb") as file:
        size = file.seek(0, SEEK_END)
        if not (found := _find(file)):
            return Verdict.UNSEALED
        if size == found.size:
            is_whole = found.crc == _crc_around(file, 0, found.position)
            return Verdict.WHOLE if is_whole else Verdict.DAMAGED
        has_our_footer = found.footer_crc == _crc_around(file, found.footer_start, found.position)
        return Verdict.DAMAGED if has_our_footer else Verdict.UNSEALED


def _find(file: BinaryIO) -> _Seal | None:
    end = max(file.seek(0, SEEK_END) - 8, 0)
    file.seek(end)
    start = max(end - int.from_bytes(file.read(4), "little"), 0)
    file.seek(start)
    if not (found := _PATTERN.search(file.read())):
        return None
    return _Seal(start, start + found.start(1), *(int(field, 16) for field in found.groups()[1:]))


def _crc_around(file: BinaryIO, start: int, position: int) -> int:
    """Of all from `start` on but the seal."""
    crc = 0
    file.seek(start)
    while block := file.read(min(_BLOCK_BYTES, position - file.tell())):
        crc = crc32(block, crc)
    file.seek(position + len(BLANK))
    return crc32(file.read(), crc)
