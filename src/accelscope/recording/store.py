"""Keeps decoded parts in the spool, so that any process can go on from where another stopped."""

import json
import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from accelscope.recording.collected import Collected
from accelscope.recording.harvest import Batch, Harvester, Learned, merge_learned
from accelscope.spool.root import Spool
from accelscope.trace.clocks import ClockBounds
from accelscope.trace.errors import TraceError

# The last pass holds many row groups at once, so small ones keep its memory down.
ROW_GROUP = 1 << 15


@contextmanager
def locked(spool: Spool) -> Iterator[None]:
    """Keeps a decoder from deleting segments under another reader."""
    import fcntl  # not on every system that reads traces

    with spool.header.open("rb") as header:
        fcntl.flock(header, fcntl.LOCK_EX)
        yield


class Store:
    """Each step writes its parts, then a numbered note of them, and only then deletes segments."""

    def __init__(self, harvester: Harvester) -> None:
        self._harvester = harvester
        self._folder = harvester.spool.path / "parts"
        self._steps = 0

    def resume(self, collected: Collected) -> None:
        """Adds what earlier steps stored to `collected`, and moves the cursor past it."""
        while (note := self._folder / f"{self._steps}.json").exists():
            step = json.loads(note.read_bytes())
            for process, stream, layout, name in step["parts"]:
                if not (self._folder.parent / process).is_dir():
                    raise TraceError(f"{note} is damaged: it names a process that is not there.")
                collected.stored[process, stream, layout].append(self._folder / Path(name).name)
            merge_learned(collected.learned, _learned_from(step["learned"]))
            self._harvester.cursor.offsets = step["offsets"]
            self._steps += 1

    def keep(self, batch: Batch) -> None:
        """Stores the batch that was read last."""
        self._folder.mkdir(exist_ok=True)
        stem = f"{self._steps}-{os.getpid()}"
        paths = [self._folder / f"{stem}-{place}.parquet" for place in range(len(batch.parts))]
        for part, path in zip(batch.parts, paths, strict=True):
            part.events.write_parquet(
                path, compression="lz4", statistics=False, row_group_size=ROW_GROUP
            )
        step = {
            "parts": [
                (part.process, part.stream, str(part.events.schema), path.name)
                for part, path in zip(batch.parts, paths, strict=True)
            ],
            "learned": {process: _plain(learned) for process, learned in batch.learned.items()},
            "offsets": self._harvester.cursor.offsets,
        }
        draft = self._folder / f"{stem}.draft"
        draft.write_text(json.dumps(step))
        draft.replace(self._folder / f"{self._steps}.json")
        self._steps += 1
        self._harvester.cursor.delete_finished()


def _plain(learned: Learned) -> dict[str, Any]:
    clocks = [(device, list(bounds.windows.items())) for device, bounds in learned.clocks.items()]
    return {"health": learned.health, "clocks": clocks}


def _learned_from(plain: dict[str, Any]) -> defaultdict[str, Learned]:
    learned: defaultdict[str, Learned] = defaultdict(Learned)
    for process, fields in plain.items():
        clocks = {device: ClockBounds(dict(windows)) for device, windows in fields["clocks"]}
        learned[process] = Learned(Counter(fields["health"]), clocks)
    return learned
