"""A reader's place in the segments of one or more processes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from accelscope.spool.files import RecordFile, Rows, look_at, record_files

BATCH_BYTES = 12 << 20


@dataclass(frozen=True)
class Records:
    process_folder: Path
    stream: str
    rows: Rows


class Cursor:
    def __init__(self) -> None:
        # Bytes read of each segment that is still there, by its folder's name and its own.
        self.offsets: dict[str, int] = {}
        self._finished: set[Path] = set()

    def unread(self, folders: Mapping[Path, Path]) -> Iterator[tuple[Path, RecordFile]]:
        """Segments with news. `folders` maps each process's folder to that of its segments."""
        for process_folder, folder in folders.items():
            for path in record_files(folder, "*-*"):
                if path.name.startswith("open.") or not (file := look_at(path)):
                    continue
                if file.used > self.offsets.get(_key(path), 0):
                    yield process_folder, file
                elif file.sealed:
                    self._finished.add(path)

    def batches(
        self, folders: Mapping[Path, Path], at_least_bytes: int = 0
    ) -> Iterator[list[Records]]:
        """What had been written when the call began, in pieces of bounded size."""
        unread = list(self.unread(folders))
        if sum(self._news(file) for _, file in unread) < at_least_bytes:
            return
        batch: defaultdict[tuple[Path, str, int], list[RecordFile]] = defaultdict(list)
        size = 0
        for count, (process_folder, file) in enumerate(unread, 1):
            batch[process_folder, file.stream, file.stride].append(file)
            size += self._news(file)
            if size >= BATCH_BYTES or count == len(unread):
                yield [Records(*key[:2], self._read(files)) for key, files in batch.items()]
                batch.clear()
                size = 0

    def delete_finished(self) -> None:
        """Frees the full segments that have been read."""
        for path in self._finished:
            path.unlink(missing_ok=True)
        self.forget(list(self._finished))

    def forget(self, deleted: Iterable[Path]) -> None:
        for path in deleted:
            self._finished.discard(path)
            self.offsets.pop(_key(path), None)

    def _news(self, file: RecordFile) -> int:
        return file.used - self.offsets.get(_key(file.path), 0)

    def _read(self, files: list[RecordFile]) -> Rows:
        buffer = np.empty(sum(map(self._news, files)), np.uint8)
        at = 0
        for file in files:
            news = self._news(file)
            file.read_into(buffer[at : at + news], file.used - news)
            at += news
            self.offsets[_key(file.path)] = file.used
            if file.sealed:
                self._finished.add(file.path)
        return buffer.reshape(-1, files[0].stride)


def open_records(process_folder: Path, segments: Path) -> Iterator[Records]:
    """The records that have begun and not ended. `segments` is the folder of those that have."""
    by_stream = defaultdict(list)
    for path in record_files(process_folder, "open.*"):
        if (file := look_at(path)) and len(rows := file.open_records()):
            by_stream[file.stream].append(rows)
    for stream, pages in by_stream.items():
        rows = np.concatenate(pages)
        # A kill can come before a record is filled in, or after it is written and still open.
        rows = rows[rows.any(axis=1)]
        for path in record_files(segments, f"{stream}.*"):
            if (file := look_at(path)) and file.used and not file.sealed:
                rows = rows[(rows != file.read(file.used - file.stride)).any(axis=1)]
        if len(rows):
            yield Records(process_folder, stream, rows)


def _key(path: Path) -> str:
    return f"{path.parent.name}/{path.name}"
