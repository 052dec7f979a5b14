"""Finding Level Zero's loader, its tracing layer and its GPUs."""

from ctypes import c_void_p

from accelscope.backends.protocol import Status
from accelscope.backends.ze.loader import GPU, NPU_DRIVER, Loader
from accelscope.backends.ze.tracing import LOADER, TracerBackend
from accelscope.spool.libraries import mapped_libraries


def gpus(loader: Loader) -> list[tuple[c_void_p, c_void_p]]:
    """Each with its driver first."""
    drivers = [each for each in loader.drivers(GPU) if loader.driver_uuid(each) != NPU_DRIVER]
    return [(driver, device) for driver in drivers for device in loader.devices(driver)]


def status(backend: TracerBackend) -> Status:
    loader = Loader(backend.name)
    devices = [loader.device_name(device) for _, device in gpus(loader)]
    library = next(path for path in mapped_libraries() if path.name.startswith(LOADER))
    no_gpu = "the loader found no GPU; an Intel GPU needs its driver, libze_intel_gpu.so.1"
    reason = backend.missing_layer() if devices else no_gpu
    return Status(reason, library.name.removeprefix("libze_loader.so."), str(library), devices)
