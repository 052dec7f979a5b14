"""One profiler for every accelerator."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from accelscope.api import Trace as Trace
    from accelscope.backends.meanings.images import image_format as image_format
    from accelscope.backends.protocol import Backend as Backend
    from accelscope.backends.protocol import Status as Status
    from accelscope.checks.footprints import Buffer as Buffer
    from accelscope.checks.footprints import Footprint as Footprint
    from accelscope.checks.footprints import footprint as footprint
    from accelscope.checks.problems import Problem as Problem
    from accelscope.findings.protocol import Finding as Finding
    from accelscope.findings.protocol import MissingEvidence as MissingEvidence
    from accelscope.findings.protocol import Rule as Rule
    from accelscope.graphs.profiler import GraphProfiler as GraphProfiler
    from accelscope.library.activity import Activity as Activity
    from accelscope.library.activity import flush as flush
    from accelscope.library.activity import on_activity as on_activity
    from accelscope.library.catalogue import BackendInfo as BackendInfo
    from accelscope.library.catalogue import backend as backend
    from accelscope.library.catalogue import backends as backends
    from accelscope.library.correlation import correlate as correlate
    from accelscope.library.hooks import init as init
    from accelscope.library.markers import Range as Range
    from accelscope.library.markers import counter as counter
    from accelscope.library.markers import disable_domain as disable_domain
    from accelscope.library.markers import enable_domain as enable_domain
    from accelscope.library.markers import mark as mark
    from accelscope.library.markers import range as range
    from accelscope.library.markers import start_range as start_range
    from accelscope.library.markers import step as step
    from accelscope.library.regions import Recording as Recording
    from accelscope.library.regions import record as record
    from accelscope.library.sources import Source as Source
    from accelscope.library.sources import source as source
    from accelscope.library.subscriptions import Call as Call
    from accelscope.library.subscriptions import Subscription as Subscription
    from accelscope.library.subscriptions import subscribe as subscribe
    from accelscope.loading import load as load
    from accelscope.plugins import PluginWarning as PluginWarning
    from accelscope.readers.protocol import Reader as Reader
    from accelscope.trace.errors import AccelscopeError as AccelscopeError
    from accelscope.trace.errors import GraphError as GraphError
    from accelscope.trace.errors import TooLateError as TooLateError
    from accelscope.trace.errors import TraceError as TraceError
    from accelscope.trace.errors import VendorError as VendorError
    from accelscope.trace.metadata import Device as Device
    from accelscope.trace.metadata import Metadata as Metadata

# Names load on first use, so that importing accelscope costs nothing and changes nothing.
_HOMES = {
    "Trace": "api",
    "load": "loading",
    "Reader": "readers.protocol",
    "Rule": "findings.protocol",
    "Finding": "findings.protocol",
    "MissingEvidence": "findings.protocol",
    "footprint": "checks.footprints",
    "Footprint": "checks.footprints",
    "Buffer": "checks.footprints",
    "Problem": "checks.problems",
    "init": "library.hooks",
    "record": "library.regions",
    "Recording": "library.regions",
    "range": "library.markers",
    "Range": "library.markers",
    "mark": "library.markers",
    "counter": "library.markers",
    "start_range": "library.markers",
    "step": "library.markers",
    "enable_domain": "library.markers",
    "disable_domain": "library.markers",
    "correlate": "library.correlation",
    "subscribe": "library.subscriptions",
    "Subscription": "library.subscriptions",
    "Call": "library.subscriptions",
    "on_activity": "library.activity",
    "flush": "library.activity",
    "Activity": "library.activity",
    "backends": "library.catalogue",
    "backend": "library.catalogue",
    "BackendInfo": "library.catalogue",
    "source": "library.sources",
    "Source": "library.sources",
    "GraphProfiler": "graphs.profiler",
    "GraphError": "trace.errors",
    "image_format": "backends.meanings.images",
    "Backend": "backends.protocol",
    "Status": "backends.protocol",
    "TooLateError": "trace.errors",
    "Metadata": "trace.metadata",
    "Device": "trace.metadata",
    "PluginWarning": "plugins",
    "AccelscopeError": "trace.errors",
    "TraceError": "trace.errors",
    "VendorError": "trace.errors",
}

if not TYPE_CHECKING:
    # A star import must not hide the built-in `range`.
    __all__ = [name for name in _HOMES if name != "range"]


def __getattr__(name: str) -> object:
    if name == "__version__":
        return import_module("importlib.metadata").version("accelscope")
    if name not in _HOMES:
        raise AttributeError(f"module 'accelscope' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"accelscope.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted(_HOMES)
