"""Finding OpenCL's loaders, drivers and devices."""

import ctypes
import os
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from accelscope.backends.protocol import Status
from accelscope.spool.libraries import mapped_libraries

PLATFORM_VERSION, DEVICE_NAME, ALL_DEVICES = 0x0901, 0x102B, 0xFFFFFFFF
MOST = 64
LAYERS_SETTING = b"OPENCL_LAYERS"


def status() -> Status:
    with suppress(ImportError):
        import_module("pyopencl")  # it brings a loader, and perhaps a driver
    with suppress(OSError):
        ctypes.CDLL("libOpenCL.so.1")
    loaders = [path for path in mapped_libraries() if _is_loader(path)]
    if not loaders:
        return Status("no OpenCL loader (libOpenCL.so.1) is installed")
    return max(map(_ask, loaders), key=lambda each: (each.reason is None, len(each.devices)))


def devices_of(loader: ctypes.CDLL) -> list[ctypes.c_void_p]:
    return [
        device
        for platform in _handles(loader.clGetPlatformIDs)
        for device in _handles(loader.clGetDeviceIDs, platform, ctypes.c_uint64(ALL_DEVICES))
    ]


def driver_is_loaded() -> bool:
    """Whether a loader has started: it reads its layers once, as it loads the drivers."""
    entry_points = ("clIcdGetPlatformIDsKHR", "clGetExtensionFunctionAddress")
    libraries = (path for path in mapped_libraries() if not _is_loader(path))
    return any(_defines(path, entry_points) for path in libraries)


def _is_loader(path: Path) -> bool:
    return path.name.startswith("libOpenCL")


def _defines(path: Path, symbols: tuple[str, ...]) -> bool:
    try:
        library = ctypes.CDLL(str(path), os.RTLD_NOLOAD | os.RTLD_LAZY)
    except OSError:
        return False
    system = ctypes.CDLL(None)
    for symbol in symbols:
        # A look-up also searches the libraries that this one depends on.
        if function := getattr(library, symbol, None):
            owner = (ctypes.c_char_p * 4)()
            system.dladdr(function, owner)
            if not _is_loader(Path(os.fsdecode(owner[0] or b""))):
                return True
    return False


def _ask(path: Path) -> Status:
    loader = ctypes.CDLL(str(path))
    platforms = _handles(loader.clGetPlatformIDs)
    devices = [_text(loader.clGetDeviceInfo, each, DEVICE_NAME) for each in devices_of(loader)]
    versions = (_text(loader.clGetPlatformInfo, each, PLATFORM_VERSION) for each in platforms)
    reason = None
    if not devices:
        reason = "the loader found no device; install a driver, such as PoCL for the CPU"
    elif LAYERS_SETTING not in path.read_bytes():
        reason = "the loader has no layers; install ocl-icd 2.3 or later, or Khronos's loader"
    version = "; ".join(" ".join(each.partition(",")[0].split()) for each in versions)
    return Status(reason, version or None, str(path), devices)


def _handles(function: Callable[..., int], *arguments: object) -> list[ctypes.c_void_p]:
    handles = (ctypes.c_void_p * MOST)()
    function(*arguments, MOST, handles, None)
    return [ctypes.c_void_p(handle) for handle in handles if handle]


def _text(function: Callable[..., int], handle: ctypes.c_void_p, name: int) -> str:
    text = ctypes.create_string_buffer(4096)
    function(handle, name, ctypes.c_size_t(len(text)), text, None)
    return text.value.decode(errors="replace").strip()
