"""The HIP functions and rocprofiler-sdk records that are recorded. The build uses this."""

from dataclasses import dataclass

from accelscope.backends.kit.copiers import Record
from accelscope.backends.kit.wrappers import Entry
from accelscope.backends.meanings.classify import call_role
from accelscope.trace.kinds import Memory, Role

_SCOPE = (
    "tag scope = take_tag(internal);",
    "uint64_t user_id = scope.user_id;",
    "bool has_user_id = scope.has_user_id;",
)
_SCOPE_FIELDS = {"user_id": "u8", "has_user_id": "u1"}
_IS_OURS = "if (end && end < forked_at) return;"
_COMMON = "u8 internal 16, time start 40, time end 48"
RECORDS = [
    Record(
        "copy",
        (10,),
        f"u4 operation 12, {_COMMON}, u8 dst_agent_id 56, u8 src_agent_id 64, i8 bytes 72",
        80,
        (_IS_OURS, *_SCOPE),
        _SCOPE_FIELDS,
    ),
    Record(
        "kernel",
        (11,),
        f"{_COMMON}, u8 agent_id 64, u8 queue_id 72, u8 kernel_id 80, u8 dispatch_id 88, "
        "u4 private_segment_size 96, u4 group_segment_size 100, "
        "u4 workgroup_x 104, u4 workgroup_y 108, u4 workgroup_z 112, "
        "u4 grid_x 116, u4 grid_y 120, u4 grid_z 124",
        128,
        (
            _IS_OURS,
            *_SCOPE,
            "symbol known = symbol_of(kernel_id);",
            "uint64_t name = known.name, registers = known.registers;",
        ),
        _SCOPE_FIELDS | {"name": "u8", "registers": "u2"},
        left_out=("kernel_id",),
    ),
]


@dataclass(frozen=True)
class Operation(Entry):
    """`id` is the SDK's number for the function."""

    id: int = 0

    @property
    def captures(self) -> int:
        """How it changes the number of streams whose launches go to a graph, and do not run."""
        return {"hipStreamBeginCapture": 1, "hipStreamEndCapture": -1}.get(self.name, 0)

    @property
    def shape(self) -> str:
        """Where a launch has its kernel and sizes."""
        if self.role is not Role.LAUNCH or not self.signature:
            return "NO_SHAPE"
        if "globalWorkSizeX" in self.parameters:
            return "IN_THREADS"
        return "OF_MODULE" if "gridDimX" in self.parameters else "OF_POINTER"


_LAUNCH = "function_address, dim3 numBlocks, dim3 dimBlocks, args, size sharedMemBytes, stream"
_COOPERATIVE = "func, dim3 gridDim, dim3 blockDim, kernelParams, u32 sharedMemBytes, stream"
_MODULE = (
    "func, u32 gridDimX, u32 gridDimY, u32 gridDimZ, u32 blockDimX, u32 blockDimY, u32 blockDimZ, "
    "u32 sharedMemBytes, stream, kernelParams"
)
_IN_THREADS = (
    "func, u32 globalWorkSizeX, u32 globalWorkSizeY, u32 globalWorkSizeZ, u32 localWorkSizeX, "
    "u32 localWorkSizeY, u32 localWorkSizeZ, size sharedMemBytes, stream, kernelParams, extra, "
    "startEvent, stopEvent"
)
_COPY = "dst, src, size sizeBytes"
_COPY_2D = "dst, size dpitch, src, size spitch, size width, size height, i32 kind"
_SIGNATURES = {
    "hipLaunchKernel": _LAUNCH,
    "hipExtLaunchKernel": f"{_LAUNCH}, startEvent, stopEvent, i32 flags",
    "hipLaunchCooperativeKernel": _COOPERATIVE,
    "hipModuleLaunchKernel": f"{_MODULE}, extra",
    "hipModuleLaunchCooperativeKernel": _MODULE,
    "hipExtModuleLaunchKernel": f"{_IN_THREADS}, u32 flags",
    "hipHccModuleLaunchKernel": _IN_THREADS,
    "hipGraphLaunch": "graphExec, stream",
    "hipLaunchHostFunc": "stream, fn, userData",
    "hipMemcpy": f"{_COPY}, i32 kind",
    "hipMemcpyAsync": f"{_COPY}, i32 kind, stream",
    "hipMemcpyWithStream": f"{_COPY}, i32 kind, stream",
    "hipMemcpy2D": _COPY_2D,
    "hipMemcpy2DAsync": f"{_COPY_2D}, stream",
    **{f"hipMemcpy{way}": _COPY for way in ("HtoD", "DtoH", "DtoD")},
    **{f"hipMemcpy{way}Async": f"{_COPY}, stream" for way in ("HtoD", "DtoH", "DtoD")},
    "hipMemset": "dst, i32 value, size sizeBytes",
    "hipMemsetAsync": "dst, i32 value, size sizeBytes, stream",
    "hipMalloc": "ptr, size size",
    "hipMallocAsync": "dev_ptr, size size, stream",
    "hipMallocFromPoolAsync": "dev_ptr, size size, mem_pool, stream",
    "hipMallocManaged": "dev_ptr, size size, u32 flags",
    "hipExtMallocWithFlags": "ptr, size sizeBytes, u32 flags",
    "hipHostMalloc": "ptr, size size, u32 flags",
    "hipFree": "ptr",
    "hipFreeAsync": "dev_ptr, stream",
    "hipHostFree": "ptr",
    "hipStreamSynchronize": "stream",
    "hipEventSynchronize": "event",
    "hipEventRecord": "event, stream",
    "hipStreamWaitEvent": "stream, event, u32 flags",
    "hipModuleLoadData": "module, image",
}
# Calls that move data, launch, wait, allocate, load or set up. The others are many, and cheap.
_IDS = """
    31:CtxSynchronize 60:DeviceReset 66:DeviceSynchronize 72:DrvMemcpy2DUnaligned 73:DrvMemcpy3D
    74:DrvMemcpy3DAsync 81:EventRecord 82:EventSynchronize 84:ExtLaunchKernel
    85:ExtLaunchMultiKernelMultiDevice 86:ExtMallocWithFlags 90:Free 91:FreeArray 92:FreeAsync
    93:FreeHost 159:GraphInstantiate 160:GraphInstantiateWithFlags 166:GraphLaunch 185:GraphUpload
    193:HostAlloc 194:HostFree 197:HostMalloc 198:HostRegister 199:HostUnregister 202:Init
    210:LaunchByPtr 211:LaunchCooperativeKernel 212:LaunchCooperativeKernelMultiDevice
    213:LaunchHostFunc 214:LaunchKernel 215:Malloc 216:Malloc3D 218:MallocArray 219:MallocAsync
    220:MallocFromPoolAsync 221:MallocHost 222:MallocManaged 224:MallocPitch 230:MemCreate
    251:MemPrefetchAsync 255:MemRelease 259:Memcpy 260:Memcpy2D 261:Memcpy2DAsync
    262:Memcpy2DFromArray 263:Memcpy2DFromArrayAsync 264:Memcpy2DToArray 265:Memcpy2DToArrayAsync
    266:Memcpy3D 267:Memcpy3DAsync 268:MemcpyAsync 269:MemcpyAtoH 270:MemcpyDtoD 271:MemcpyDtoDAsync
    272:MemcpyDtoH 273:MemcpyDtoHAsync 274:MemcpyFromArray 275:MemcpyFromSymbol
    276:MemcpyFromSymbolAsync 277:MemcpyHtoA 278:MemcpyHtoD 279:MemcpyHtoDAsync 280:MemcpyParam2D
    281:MemcpyParam2DAsync 282:MemcpyPeer 283:MemcpyPeerAsync 284:MemcpyToArray 285:MemcpyToSymbol
    286:MemcpyToSymbolAsync 287:MemcpyWithStream 288:Memset 289:Memset2D 290:Memset2DAsync
    291:Memset3D 292:Memset3DAsync 293:MemsetAsync 294:MemsetD16 295:MemsetD16Async 296:MemsetD32
    297:MemsetD32Async 298:MemsetD8 299:MemsetD8Async 306:ModuleLaunchCooperativeKernel
    307:ModuleLaunchCooperativeKernelMultiDevice 308:ModuleLaunchKernel 309:ModuleLoad
    310:ModuleLoadData 311:ModuleLoadDataEx 333:StreamBeginCapture 334:StreamCreate
    335:StreamCreateWithFlags 336:StreamCreateWithPriority 337:StreamDestroy 338:StreamEndCapture
    346:StreamSynchronize 348:StreamWaitEvent 388:ExtModuleLaunchKernel 389:HccModuleLaunchKernel
    390:Memcpy_spt 391:MemcpyToSymbol_spt 392:MemcpyFromSymbol_spt 393:Memcpy2D_spt
    394:Memcpy2DFromArray_spt 395:Memcpy3D_spt 396:Memset_spt 397:MemsetAsync_spt 398:Memset2D_spt
    399:Memset2DAsync_spt 400:Memset3DAsync_spt 401:Memset3D_spt 402:MemcpyAsync_spt
    403:Memcpy3DAsync_spt 404:Memcpy2DAsync_spt 405:MemcpyFromSymbolAsync_spt
    406:MemcpyToSymbolAsync_spt 407:MemcpyFromArray_spt 408:Memcpy2DToArray_spt
    409:Memcpy2DFromArrayAsync_spt 410:Memcpy2DToArrayAsync_spt 412:StreamSynchronize_spt
    414:StreamWaitEvent_spt 417:EventRecord_spt 418:LaunchCooperativeKernel_spt 419:LaunchKernel_spt
    420:GraphLaunch_spt 426:LaunchHostFunc_spt 438:GraphInstantiateWithParams 446:MemcpyAtoD
    447:MemcpyDtoA 448:MemcpyAtoA 449:MemcpyAtoHAsync 450:MemcpyHtoAAsync 451:Memcpy2DArrayToArray
    473:EventRecordWithFlags 474:LaunchKernelExC 475:DrvLaunchKernelEx 478:MemsetD2D8
    479:MemsetD2D8Async 480:MemsetD2D16 481:MemsetD2D16Async 482:MemsetD2D32 483:MemsetD2D32Async
    486:ModuleLoadFatBinary 487:MemcpyBatchAsync 488:Memcpy3DBatchAsync 489:Memcpy3DPeer
    490:Memcpy3DPeerAsync 493:MemPrefetchAsync_v2
"""
_ROLES = {"hipDrvLaunchKernelEx": Role.LAUNCH, "hipExtMallocWithFlags": Role.ALLOCATE}


def _operation(id_: str, short_name: str) -> Operation:
    """A form that ends in _spt is the same call, from a program with a stream for each thread."""
    name = f"hip{short_name.removesuffix('_spt')}"
    role = _ROLES.get(name) or call_role(name.replace("hipDrv", "hip"))
    return Operation(name, _SIGNATURES.get(name, ""), role, id=int(id_))


FUNCTIONS = [_operation(*each.split(":")) for each in _IDS.split()]

COPIES = ("NONE", "HOST_TO_HOST", "HOST_TO_DEVICE", "DEVICE_TO_HOST", "DEVICE_TO_DEVICE")
SIDES = {"HOST": Memory.HOST, "DEVICE": Memory.DEVICE}
