"""What the backends that have a C probe share."""

import ctypes
import re
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from accelscope.backends.kit.functions import Function
from accelscope.backends.protocol import Backend
from accelscope.spool.libraries import probe_path
from accelscope.trace.errors import AccelscopeError


class ProbeBackend(Backend):
    """Its probe is lib/libaccelscope_NAME.so, and its decoder is the module NAME.decoder."""

    # Whether the vendor keeps finished records for a while, so that a sudden end loses some.
    holds_records_back = False
    # The backends that time its device work. Choosing it chooses them too.
    beneath: tuple[str, ...] = ()

    @property
    def functions(self) -> Sequence[Function]:
        """In the order in which the probe numbers them. By default, its table.py's FUNCTIONS."""
        table = f"{type(self).__module__.rpartition('.')[0]}.table"
        return import_module(table).FUNCTIONS if find_spec(table) else ()

    def result_name(self, result: int) -> str:
        return str(result)

    @property
    def probe_path(self) -> Path:
        if path := probe_path(self.name):
            return path
        raise AccelscopeError("recording needs Linux, and this build has no probes")

    @cached_property
    def probe(self) -> ctypes.CDLL:
        library = ctypes.CDLL(str(self.probe_path))
        library.accelscope_flush.restype = ctypes.c_uint64
        return library

    def watch(self, function: int, watched: bool) -> None:
        """Whether calls of this function go to subscribers."""
        self.probe.accelscope_watch(function, watched)

    def set_correlating(self, correlating: bool) -> None:
        """For a probe that must do extra work to learn the id given to `accelscope.correlate`."""

    def scope_listener(self) -> Callable[[], object] | None:
        """For a probe that hears of calls too late: what to call as a thread's id changes."""
        return None

    def switch_domain(self, name: str | None, on: bool) -> None:
        """For a vendor that collects markers by itself."""

    def attach(self) -> None:
        self.probe.accelscope_enable(True)

    def flush(self, launched_before_ns: int) -> int:
        return int(self.probe.accelscope_flush(ctypes.c_int64(launched_before_ns)))

    def flush_unfinished(self) -> None:
        """For a runtime that holds finished work back with unfinished work: reports both."""

    def close(self) -> None:
        self.probe.accelscope_enable(False)

    def claim_variable(self, variable: str, current: Mapping[str, str]) -> dict[str, str]:
        """Names the probe in a variable that has room for one tool."""
        other = current.get(variable)
        if other and Path(other).name != self.probe_path.name:
            raise AccelscopeError(f"{variable} names another tool; unset it to record {self.name}")
        return {variable: str(self.probe_path)}

    def preload(self, current: Mapping[str, str]) -> dict[str, str]:
        """Has every process load the probe, after what the user preloads."""
        if re.search(r"[ :]", str(self.probe_path)):
            raise AccelscopeError("LD_PRELOAD cannot name a folder that holds a space or a colon")
        listed = re.findall(r"[^ :]+", current.get("LD_PRELOAD", ""))
        others = [each for each in listed if Path(each).name != self.probe_path.name]
        # AddressSanitizer would stop a program in which anything is preloaded before it.
        options = current.get("ASAN_OPTIONS", "")
        if "verify_asan_link_order" not in options:
            options = f"verify_asan_link_order=0:{options}"
        return {"LD_PRELOAD": ":".join([*others, str(self.probe_path)]), "ASAN_OPTIONS": options}
