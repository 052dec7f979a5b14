"""The readers, in the order in which they are asked about a file."""

from collections.abc import Iterator
from importlib import import_module
from typing import cast

from accelscope.readers.plugin_readers import plugin_readers
from accelscope.readers.protocol import Reader

BUILT_IN = [
    "parquet",
    "flight_recorder",
    "chrome.own",
    "ascend",
    "intel_npu",
    "openvino",
    "chrome",
    "nsys",
    "rpd",
    "xplane",
    "rocprof",
    "chrome.late",
    "ascendc",
]


def readers() -> Iterator[Reader]:
    for name in BUILT_IN:
        yield cast(Reader, import_module(f"accelscope.readers.{name}"))
    # Finding plugins takes time, so they are asked only about files that nothing above took.
    yield from plugin_readers()
