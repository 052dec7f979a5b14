"""The flight recorder: deletes records as they grow old, without decoding them."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from accelscope.recording.plan import SECOND
from accelscope.spool.files import look_at, record_files
from accelscope.spool.root import Spool, is_running, pid_of
from accelscope.spool.texts import Texts

# A vendor may hand records over this long after their time.
_SLACK_NS = SECOND


class Pruner:
    """Age counts from the latest activity, so a program that has stopped loses nothing more."""

    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        self._header = spool.map_header()
        self._latest = 0
        # When each full segment, and each process's folder, was first seen to be complete.
        self._completed: dict[Path, int] = {}
        # The folder whose texts each process inherited when it was forked.
        self._ancestors: dict[Path, str | None] = {}

    def prune(self) -> list[Path]:
        """Returns the segments and folders that it deleted."""
        for folder in self._spool.process_folders():
            if folder not in self._completed:
                self._look_into(folder)
        horizon = self._latest - self._header.last_ns - _SLACK_NS
        old = {path for path, completed in self._completed.items() if completed < horizon}
        old -= {
            each for folder in self._ancestors.keys() - old for each in self._lineage_of(folder)
        }
        for path in old:
            self._header.whole_since = max(self._header.whole_since, self._completed.pop(path))
            if path in self._ancestors:
                del self._ancestors[path]
                shutil.rmtree(path, ignore_errors=True)
            else:
                path.unlink(missing_ok=True)
        return list(old)

    def _look_into(self, folder: Path) -> None:
        has_ended = not is_running(pid_of(folder))
        if folder not in self._ancestors:
            self._latest = self._header.now()
            self._ancestors[folder] = None
        for path in record_files(folder, "*-*"):
            if path in self._completed or path.name.startswith("open."):
                continue
            if (file := look_at(path)) and file.sealed:
                self._latest = self._completed[path] = self._header.now()
        if has_ended:
            self._completed[folder] = self._header.now()
        if self._ancestors[folder] is None:
            texts = Texts()
            texts.catch_up(folder)
            if "started" in (own := texts.facts(folder)["process"][0]):
                self._ancestors[folder] = own.get("forked", "")

    def _lineage_of(self, folder: Path) -> Iterator[Path]:
        while name := self._ancestors.get(folder):
            folder = folder.with_name(name)
            yield folder
