"""Output files appear whole or not at all, and replace nothing unasked."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from accelscope.trace.errors import AccelscopeError


def check_writable(path: Path, *, force: bool) -> None:
    """Fails now if `atomic_output` would fail later."""
    with _draft_for(path, force, keep=False):
        pass


@contextmanager
def atomic_output(path: Path, *, force: bool) -> Iterator[Path]:
    """Yields a draft, which takes the place of `path` if the block succeeds."""
    with _draft_for(path, force, keep=True) as draft:
        yield draft


@contextmanager
def _draft_for(path: Path, force: bool, *, keep: bool) -> Iterator[Path]:
    from accelscope.trace.scratch import as_scratch

    named = path.resolve().with_name(f".accelscope-{os.urandom(4).hex()}.tmp")
    try:
        _refuse_existing(path, force)
        with as_scratch(named), _created(named) as draft:
            yield draft
            if keep:
                _refuse_existing(path, force)
                if draft != named:
                    # With a descriptor, even one that goes unused, Python follows the link.
                    os.link(draft, named, src_dir_fd=int(draft.name))
                named.replace(path.resolve())
    except OSError as error:
        raise AccelscopeError(f"Cannot write {path}: {error.strerror or error}.") from error


@contextmanager
def _created(named: Path) -> Iterator[Path]:
    """Where the file system allows, it has no name yet, so that even a kill leaves nothing."""
    try:
        descriptor = os.open(named.parent, os.O_TMPFILE | os.O_RDWR, 0o666)
        draft = Path(f"/proc/self/fd/{descriptor}")
    except (OSError, AttributeError):
        descriptor, draft = None, named
        named.touch(exist_ok=False)
    try:
        yield draft
    finally:
        if descriptor is not None:
            os.close(descriptor)
        named.unlink(missing_ok=True)


def _refuse_existing(path: Path, force: bool) -> None:
    if path.exists() and not path.is_file():
        raise AccelscopeError(f"{path} is not a regular file. Choose another name.")
    if os.path.lexists(path) and not force:
        raise AccelscopeError(f"{path} exists. Choose another name, or replace it with --force.")
