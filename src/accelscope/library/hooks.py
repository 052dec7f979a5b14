"""This process's spool, and the runtimes that are hooked in it."""

import atexit
import os
import sys
import threading
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path

from accelscope.backends.protocol import Backend
from accelscope.backends.registry import BUILT_IN, for_recording
from accelscope.plugins import skip_plugin
from accelscope.recording.log_level import LogLevel, level_from_environment
from accelscope.spool.root import Spool
from accelscope.trace.errors import AccelscopeError, TooLateError

if sys.platform != "linux":
    raise AccelscopeError("Recording needs Linux. Traces can be opened here.")

from accelscope.library.native import records


class Hooks:
    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.backends: dict[str, Backend] = {}
        # Why backends are off, for the traces made here.
        self.notes: dict[str, str] = {}
        self.is_ready = False
        self.is_recording = False
        self.log: LogLevel | None = None
        # What must end before Python does, latest first.
        self.closers: dict[object, Callable[[], object]] = {}
        self._own_spool: Spool | None = None

    def home(self) -> Path:
        """This process's folder: in the launcher's spool, or else in one of its own."""
        with self.lock:
            if not records.home() and not self._own_spool:
                self._own_spool = Spool.create(log_calls=bool(self.log and self.log.has_calls))
                records.use(str(self._own_spool.path))
                if workers := sys.modules.get("multiprocessing.util"):
                    workers.Finalize(None, self.shut_down, exitpriority=0)  # they skip atexit
            if not (home := records.home()):
                raise AccelscopeError(
                    "Cannot write to the spool. Set TMPDIR to a folder with room."
                )
            return Path(home)

    @property
    def is_launched(self) -> bool:
        return self._own_spool is None

    def attach(self, backends: Iterable[Backend]) -> None:
        for backend in backends:
            try:
                backend.attach()
                if self.is_recording and backend.name not in self.backends:
                    backend.set_recording(True)
            except TooLateError:
                raise
            except Exception as error:
                self._give_up(backend, error)
            else:
                self.backends[backend.name] = backend
                self.notes.pop(backend.name, None)

    def detach(self, backend: Backend) -> None:
        with self.lock:
            if self.backends.pop(backend.name, None) and self.is_recording:
                backend.flush(0)
                backend.set_recording(False)
            backend.close()

    def set_recording(self, recording: bool) -> None:
        self.is_recording = recording
        for backend in list(self.backends.values()):
            try:
                backend.set_recording(recording)
            except Exception as error:
                self._give_up(backend, error)

    def flush(self, launched_before_ns: int = 0) -> int:
        """Has finished work written, and returns how much launched before then is not."""
        unfinished = 0
        for backend in list(self.backends.values()):
            try:
                unfinished += backend.flush(launched_before_ns)
            except Exception as error:
                self._give_up(backend, error)
        return unfinished

    def shut_down(self) -> None:
        try:
            while self.closers:
                self.closers.popitem()[1]()
        finally:
            if self._own_spool:
                self._own_spool.remove()

    def _give_up(self, backend: Backend, error: Exception) -> None:
        """The program and the other backends go on."""
        self.backends.pop(backend.name, None)
        self.notes[backend.name] = f"The {backend.name} backend was off: {error}."
        if backend.name in BUILT_IN:
            warnings.warn(self.notes[backend.name], RuntimeWarning, stacklevel=2)
        else:
            skip_plugin(backend.name, error)


hooks = Hooks()
atexit.register(hooks.shut_down)
os.register_at_fork(after_in_child=hooks.__init__)  # type: ignore[misc]


def init(backends: Iterable[str] | None = None) -> None:
    """Hooks the runtimes: all, or those named. Call it before the program first uses them."""
    with hooks.lock:
        hooks.log = level_from_environment()
        hooks.attach(for_recording(backends))
        hooks.is_ready = True
    if hooks.log:
        from accelscope.library.pump import pump

        pump.start_logging()


def ensure_init() -> None:
    """Keeps the choice of an earlier `init`."""
    if not hooks.is_ready:
        init()
