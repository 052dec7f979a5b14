"""Temporary files and folders that must not outlast this process, even if a signal ends it."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from weakref import WeakSet

_folders: "WeakSet[ScratchFolder]" = WeakSet()
_paths: set[Path] = set()


class ScratchFolder(TemporaryDirectory[str]):
    def __init__(self, purpose: str) -> None:
        super().__init__(prefix=f"accelscope-{purpose}-")
        _folders.add(self)


@contextmanager
def as_scratch(path: Path) -> Iterator[None]:
    """Within the block, `remove_scratch` removes this too."""
    _paths.add(path)
    try:
        yield
    finally:
        _paths.discard(path)


def remove_scratch() -> None:
    """For a process that is about to end without unwinding."""
    for path in [*(Path(folder.name) for folder in _folders.copy()), *_paths.copy()]:
        shutil.rmtree(path, ignore_errors=True)
        with suppress(OSError):
            path.unlink()


def _disown() -> None:
    _folders.clear()
    _paths.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown)
