"""The CUDA functions that subscribers can follow, and the calls that are recorded by default."""

from dataclasses import dataclass

from accelscope.backends.kit.functions import Function
from accelscope.backends.meanings.classify import call_role

# A call is recorded if its name goes on, after "cuda" or "cu", with one of these. They move data,
# launch, wait, allocate or load. Recording the others too costs about as much again.
CHOSEN = """
    Launch GraphLaunch GraphUpload GraphInstantiate StreamBeginCapture StreamEndCapture
    Memcpy Memset MemPrefetch MemBatch MemDiscard
    Malloc Free HostAlloc HostRegister HostUnregister ArrayCreate Array3DCreate ArrayDestroy
    MemAlloc MemFree MemHostAlloc MemHostRegister MemHostUnregister
    MemCreate MemRelease MemMap MemUnmap
    DeviceSynchronize CtxSynchronize ExecutionCtxSynchronize ThreadSynchronize StreamSynchronize
    EventSynchronize EventRecord StreamWaitEvent
    ModuleLoad LibraryLoad LinkComplete
"""
# These of them return at once. A line of Python is not worth a callback around each.
NEVER_BLOCK = "Launch GraphLaunch Memset EventRecord StreamWaitEvent"


@dataclass(frozen=True)
class Entry(Function):
    # CUPTI's callback ids. A function has a second for programs with per-thread default streams.
    ids: tuple[int, ...] = ()

    @property
    def is_runtime(self) -> bool:
        return self.name.startswith("cuda")


def entry(name: str, signature: str, *ids: int) -> Entry:
    return Entry(name, signature, call_role(name), ids)


_RUNTIME_LAUNCH = "func, dim3 gridDim, dim3 blockDim, args, size sharedMem, stream"
_DRIVER_LAUNCH = (
    "f, u32 gridDimX, u32 gridDimY, u32 gridDimZ, u32 blockDimX, u32 blockDimY, u32 blockDimZ, "
    "u32 sharedMemBytes, hStream, kernelParams"
)

FUNCTIONS = [
    entry("cudaLaunchKernel", _RUNTIME_LAUNCH, 211, 214),
    entry("cudaLaunchKernelExC", "config, func, args", 430, 431),
    entry("cudaLaunchCooperativeKernel", _RUNTIME_LAUNCH, 269, 270),
    entry("cudaGraphLaunch", "graphExec, stream", 311, 312),
    entry("cudaLaunchHostFunc", "stream, fn, userData", 284, 285),
    entry("cudaMemcpy", "dst, src, size count, i32 kind", 31, 215),
    entry("cudaMemcpyAsync", "dst, src, size count, i32 kind, stream", 41, 225),
    entry(
        "cudaMemcpy2D",
        "dst, size dpitch, src, size spitch, size width, size height, i32 kind",
        32,
        216,
    ),
    entry(
        "cudaMemcpy2DAsync",
        "dst, size dpitch, src, size spitch, size width, size height, i32 kind, stream",
        44,
        228,
    ),
    entry("cudaMemcpy3D", "p", 144, 245),
    entry("cudaMemcpy3DAsync", "p, stream", 145, 246),
    entry("cudaMemcpyPeer", "dst, i32 dstDevice, src, i32 srcDevice, size count", 160),
    entry("cudaMemcpyPeerAsync", "dst, i32 dstDevice, src, i32 srcDevice, size count, stream", 161),
    entry("cudaMemcpyToSymbol", "symbol, src, size count, size offset, i32 kind", 39, 223),
    entry(
        "cudaMemcpyToSymbolAsync", "symbol, src, size count, size offset, i32 kind, stream", 47, 231
    ),
    entry("cudaMemcpyFromSymbol", "dst, symbol, size count, size offset, i32 kind", 40, 224),
    entry(
        "cudaMemcpyFromSymbolAsync",
        "dst, symbol, size count, size offset, i32 kind, stream",
        48,
        232,
    ),
    entry("cudaMemset", "devPtr, i32 value, size count", 49, 233),
    entry("cudaMemsetAsync", "devPtr, i32 value, size count, stream", 51, 235),
    entry("cudaMalloc", "devPtr, size size", 20),
    entry("cudaMallocAsync", "devPtr, size size, hStream", 373, 374),
    entry("cudaMallocFromPoolAsync", "ptr, size size, memPool, stream", 391, 392),
    entry("cudaMallocManaged", "devPtr, size size, u32 flags", 206),
    entry("cudaMallocPitch", "devPtr, pitch, size width, size height", 21),
    entry("cudaMallocHost", "ptr, size size", 25),
    entry("cudaHostAlloc", "pHost, size size, u32 flags", 27),
    entry("cudaHostRegister", "ptr, size size, u32 flags", 152),
    entry("cudaHostUnregister", "ptr", 153),
    entry("cudaFree", "devPtr", 22),
    entry("cudaFreeAsync", "devPtr, hStream", 375, 376),
    entry("cudaFreeHost", "ptr", 26),
    entry("cudaDeviceSynchronize", "", 165),
    entry("cudaStreamSynchronize", "stream", 131, 239),
    entry("cudaEventSynchronize", "event", 137),
    entry("cudaStreamWaitEvent", "stream, event, u32 flags", 147, 247),
    entry("cudaEventRecord", "event, stream", 135, 242),
    entry("cudaEventRecordWithFlags", "event, stream, u32 flags", 370, 371),
    entry("cudaStreamBeginCapture", "stream, i32 mode", 315, 316),
    entry("cudaStreamEndCapture", "stream, pGraph", 319, 320),
    entry("cudaGraphInstantiateWithFlags", "pGraphExec, graph, u64 flags", 418),
    entry("cuLaunchKernel", f"{_DRIVER_LAUNCH}, extra", 307, 442),
    entry("cuLaunchKernelEx", "config, f, kernelParams, extra", 652, 653),
    entry("cuLaunchCooperativeKernel", _DRIVER_LAUNCH, 477, 478),
    entry("cuGraphLaunch", "hGraph, hStream", 514, 515),
    entry("cuMemcpy", "dst, src, size ByteCount", 305, 408),
    entry("cuMemcpyAsync", "dst, src, size ByteCount, hStream", 306, 418),
    entry("cuMemcpyHtoD", "dstDevice, srcHost, size ByteCount", 276, 397),
    entry("cuMemcpyHtoDAsync", "dstDevice, srcHost, size ByteCount, hStream", 277, 421),
    entry("cuMemcpyDtoH", "dstHost, srcDevice, size ByteCount", 278, 398),
    entry("cuMemcpyDtoHAsync", "dstHost, srcDevice, size ByteCount, hStream", 279, 422),
    entry("cuMemcpyDtoD", "dstDevice, srcDevice, size ByteCount", 280, 399),
    entry("cuMemcpyDtoDAsync", "dstDevice, srcDevice, size ByteCount, hStream", 281, 423),
    entry(
        "cuMemcpyPeerAsync",
        "dstDevice, dstContext, srcDevice, srcContext, size ByteCount, hStream",
        319,
        426,
    ),
    entry("cuMemsetD8", "dstDevice, u8 uc, size N", 249, 411),
    entry("cuMemsetD8Async", "dstDevice, u8 uc, size N, hStream", 216, 428),
    entry("cuMemsetD32", "dstDevice, u32 ui, size N", 251, 413),
    entry("cuMemsetD32Async", "dstDevice, u32 ui, size N, hStream", 220, 430),
    entry("cuMemAlloc", "dptr, size bytesize", 243),
    entry("cuMemAllocAsync", "dptr, size bytesize, hStream", 598, 599),
    entry("cuMemAllocManaged", "dptr, size bytesize, u32 flags", 371),
    entry("cuMemHostAlloc", "pp, size bytesize, u32 Flags", 39),
    entry("cuMemCreate", "handle, size size, prop, u64 flags", 549),
    entry("cuMemRelease", "u64 handle", 550),
    entry("cuMemFree", "dptr", 245),
    entry("cuMemFreeAsync", "dptr, hStream", 600, 601),
    entry("cuMemFreeHost", "p", 38),
    entry("cuCtxSynchronize", "", 17, 800),
    entry("cuStreamSynchronize", "hStream", 126, 440),
    entry("cuEventSynchronize", "hEvent", 121),
    entry("cuStreamWaitEvent", "hStream, hEvent, u32 Flags", 295, 436),
    entry("cuEventRecord", "hEvent, hStream", 119, 441),
    entry("cuModuleLoadData", "module, image", 19),
    entry("cuModuleLoadDataEx", "module, image, u32 numOptions, options, optionValues", 20),
    entry("cuModuleLoadFatBinary", "module, fatCubin", 21),
]
