"""OpenCL's functions, in the order of the loaders' dispatch table, and what to record of each."""

from dataclasses import dataclass

from accelscope.backends.kit import wrappers
from accelscope.trace.kinds import Kind, Memory, Role

HOST, DEVICE, PINNED, MANAGED = Memory.HOST, Memory.DEVICE, Memory.PINNED, Memory.MANAGED


@dataclass(frozen=True)
class Entry(wrappers.Entry):
    # C for the bytes that its work moves.
    size: str = "UNKNOWN_SIZE"
    # A function of layer.h that makes the call, so that the program sees no difference.
    through: str | None = None

    @property
    def return_type(self) -> str:
        return "void *" if "errcode_ret" in self.parameters else super().return_type


INFO = "enum param_name, size param_value_size, param_value, param_value_size_ret"
WAITS = "u32 num_events_in_wait_list, event_wait_list, event"
NOTIFY = "pfn_notify, user_data"
CREATE = "context, u64 flags"
ERROR = "errcode_ret"
BUILD = "u32 num_devices, device_list, str options"
IMAGE_2D = "image_format, size image_width, size image_height"
IMAGE_IO = "origin, region, size row_pitch, size slice_pitch, ptr"
TEXTURE = f"{CREATE}, u32 target, i32 miplevel, u32 texture, {ERROR}"
SUB_GROUP = (
    "kernel, device, enum param_name, size input_value_size, input_value, "
    "size param_value_size, param_value, param_value_size_ret"
)
BUFFER_RECT = (
    "buffer_origin, host_origin, region, size buffer_row_pitch, size buffer_slice_pitch, "
    "size host_row_pitch, size host_slice_pitch, ptr"
)
USM = f"properties, size size, u32 alignment, {ERROR}"
RECTANGLE = "volume(region)"


def pixels(image: str) -> str:
    return f"image_bytes(call.loader, {image}, region)"


def enqueue(name: str, signature: str, role: Role | None = None) -> Entry:
    return Entry(f"clEnqueue{name}", f"command_queue, {signature}, {WAITS}", role)


def launch(name: str, signature: str, before: str = "") -> Entry:
    base = enqueue(name, signature)
    return Entry(base.name, base.signature, Role.LAUNCH, work=Kind.KERNEL, before=before)


def copy(
    name: str,
    signature: str,
    source: Memory | None = None,
    destination: Memory | None = None,
    size: str = "size",
) -> Entry:
    base = enqueue(name, signature)
    whole = base.signature + (f", {ERROR}" if name.startswith("Map") else "")
    route = source, destination
    return Entry(base.name, whole, Role.COPY, work=Kind.MEMCPY, route=route, size=size)


def fill(name: str, signature: str, size: str = "size") -> Entry:
    base = enqueue(name, signature)
    return Entry(base.name, base.signature, Role.FILL, work=Kind.MEMSET, size=size)


def create(name: str, signature: str) -> Entry:
    after = "note_object(&call, context, returned)"
    return Entry(name, f"{signature}, {ERROR}", Role.ALLOCATE, memory=DEVICE, after=after)


def allocate(name: str, signature: str, memory: Memory, device: str = "NULL") -> Entry:
    after = f"note_allocation(&call, context, {device}, returned, size)"
    return Entry(name, signature, Role.ALLOCATE, "ptr", memory=memory, after=after)


def free(name: str, returns: str | None = None) -> Entry:
    return Entry(name, "context, ptr", Role.FREE, returns, after="note_frees(&call, 1, &ptr)")


def counted(thing: str, parameter: str, suffix: str = "") -> list[Entry]:
    return [Entry(f"cl{verb}{thing}{suffix}", parameter) for verb in ("Retain", "Release")]


def shared(objects: str) -> list[Entry]:
    signature = "u32 num_objects, mem_objects"
    return [enqueue(f"{verb}{objects}", signature) for verb in ("Acquire", "Release")]


def windows_only(count: int) -> list[None]:
    return [None] * count


# fmt: off
DISPATCH: list[Entry | None] = [
    Entry("clGetPlatformIDs", "u32 num_entries, platforms, num_platforms"),
    Entry("clGetPlatformInfo", f"platform, {INFO}"),
    Entry("clGetDeviceIDs", "platform, u64 device_type, u32 num_entries, devices, num_devices"),
    Entry("clGetDeviceInfo", f"device, {INFO}"),
    Entry("clCreateContext", f"properties, u32 num_devices, devices, {NOTIFY}, {ERROR}"),
    Entry("clCreateContextFromType", f"properties, u64 device_type, {NOTIFY}, {ERROR}"),
    *counted("Context", "context"),
    Entry("clGetContextInfo", f"context, {INFO}"),
    Entry("clCreateCommandQueue", f"context, device, u64 properties, {ERROR}",
          through="create_queue"),
    *counted("CommandQueue", "command_queue"),
    Entry("clGetCommandQueueInfo", f"command_queue, {INFO}", through="get_queue_info"),
    Entry("clSetCommandQueueProperty", "command_queue, u64 properties, u32 enable, old_properties"),
    create("clCreateBuffer", f"{CREATE}, size size, host_ptr"),
    create("clCreateImage2D", f"{CREATE}, {IMAGE_2D}, size image_row_pitch, host_ptr"),
    create("clCreateImage3D", f"{CREATE}, {IMAGE_2D}, size image_depth, size image_row_pitch, "
           "size image_slice_pitch, host_ptr"),
    Entry("clRetainMemObject", "memobj"),
    Entry("clReleaseMemObject", "memobj", Role.FREE, memory=DEVICE),
    Entry("clGetSupportedImageFormats",
          f"{CREATE}, u32 image_type, u32 num_entries, image_formats, num_image_formats"),
    Entry("clGetMemObjectInfo", f"memobj, {INFO}"),
    Entry("clGetImageInfo", f"image, {INFO}"),
    Entry("clCreateSampler",
          f"context, u32 normalized_coords, u32 addressing_mode, u32 filter_mode, {ERROR}"),
    *counted("Sampler", "sampler"),
    Entry("clGetSamplerInfo", f"sampler, {INFO}"),
    Entry("clCreateProgramWithSource", f"context, u32 count, strings, lengths, {ERROR}",
          after="note_source(&call, count, strings, lengths)"),
    Entry("clCreateProgramWithBinary",
          f"context, u32 num_devices, device_list, lengths, binaries, binary_status, {ERROR}",
          after="note_images(&call, num_devices, binaries, lengths)"),
    *counted("Program", "program"),
    Entry("clBuildProgram", f"program, {BUILD}, {NOTIFY}", Role.COMPILE),
    Entry("clUnloadCompiler"),
    Entry("clGetProgramInfo", f"program, {INFO}"),
    Entry("clGetProgramBuildInfo", f"program, device, {INFO}"),
    Entry("clCreateKernel", f"program, str kernel_name, {ERROR}"),
    Entry("clCreateKernelsInProgram", "program, u32 num_kernels, kernels, num_kernels_ret"),
    *counted("Kernel", "kernel"),
    Entry("clSetKernelArg", "kernel, u32 arg_index, size arg_size, arg_value"),
    Entry("clGetKernelInfo", f"kernel, {INFO}"),
    Entry("clGetKernelWorkGroupInfo", f"kernel, device, {INFO}"),
    Entry("clWaitForEvents", "u32 num_events, event_list", Role.WAIT, after="settle_latest()"),
    Entry("clGetEventInfo", f"event, {INFO}"),
    *counted("Event", "event"),
    Entry("clGetEventProfilingInfo", f"event, {INFO}", through="get_event_times"),
    Entry("clFlush", "command_queue"),
    Entry("clFinish", "command_queue", Role.WAIT, after="settle_latest()"),
    copy("ReadBuffer", "buffer, u32 blocking_read, size offset, size size, ptr", DEVICE, HOST),
    copy("WriteBuffer", "buffer, u32 blocking_write, size offset, size size, ptr", HOST, DEVICE),
    copy("CopyBuffer", "src_buffer, dst_buffer, size src_offset, size dst_offset, size size",
         DEVICE, DEVICE),
    copy("ReadImage", f"image, u32 blocking_read, {IMAGE_IO}", DEVICE, HOST, pixels("image")),
    copy("WriteImage", f"image, u32 blocking_write, {IMAGE_IO}", HOST, DEVICE, pixels("image")),
    copy("CopyImage", "src_image, dst_image, src_origin, dst_origin, region",
         DEVICE, DEVICE, pixels("src_image")),
    copy("CopyImageToBuffer", "src_image, dst_buffer, src_origin, region, size dst_offset",
         DEVICE, DEVICE, pixels("src_image")),
    copy("CopyBufferToImage", "src_buffer, dst_image, size src_offset, dst_origin, region",
         DEVICE, DEVICE, pixels("dst_image")),
    copy("MapBuffer", "buffer, u32 blocking_map, u64 map_flags, size offset, size size",
         DEVICE, HOST),
    copy("MapImage", "image, u32 blocking_map, u64 map_flags, origin, region, image_row_pitch, "
         "image_slice_pitch", DEVICE, HOST, pixels("image")),
    copy("UnmapMemObject", "memobj, mapped_ptr", HOST, DEVICE, "UNKNOWN_SIZE"),
    launch("NDRangeKernel",
           "kernel, u32 work_dim, global_work_offset, global_work_size, local_work_size",
           "describe_launch(&call, kernel, work_dim, global_work_size, local_work_size)"),
    launch("Task", "kernel", "describe_launch(&call, kernel, 1, (size_t[]){1}, (size_t[]){1})"),
    launch("NativeKernel",
           "user_func, args, size cb_args, u32 num_mem_objects, mem_list, args_mem_loc"),
    Entry("clEnqueueMarker", "command_queue, event", Role.EVENT_RECORD),
    Entry("clEnqueueWaitForEvents", "command_queue, u32 num_events, event_list", Role.STREAM_WAIT),
    Entry("clEnqueueBarrier", "command_queue", Role.STREAM_WAIT),
    Entry("clGetExtensionFunctionAddress", "str func_name", returns="ptr",
          after="returned = wrap_extension(call.loader, func_name, returned)"),
    Entry("clCreateFromGLBuffer", f"{CREATE}, u32 bufobj, {ERROR}"),
    Entry("clCreateFromGLTexture2D", TEXTURE),
    Entry("clCreateFromGLTexture3D", TEXTURE),
    Entry("clCreateFromGLRenderbuffer", f"{CREATE}, u32 renderbuffer, {ERROR}"),
    Entry("clGetGLObjectInfo", "memobj, gl_object_type, gl_object_name"),
    Entry("clGetGLTextureInfo", f"memobj, {INFO}"),
    *shared("GLObjects"),
    Entry("clGetGLContextInfoKHR", f"properties, {INFO}"),
    *windows_only(6),
    Entry("clSetEventCallback", f"event, i32 command_exec_callback_type, {NOTIFY}"),
    Entry("clCreateSubBuffer",
          f"buffer, u64 flags, u32 buffer_create_type, buffer_create_info, {ERROR}"),
    Entry("clSetMemObjectDestructorCallback", f"memobj, {NOTIFY}"),
    Entry("clCreateUserEvent", f"context, {ERROR}"),
    Entry("clSetUserEventStatus", "event, i32 execution_status"),
    copy("ReadBufferRect", f"buffer, u32 blocking_read, {BUFFER_RECT}", DEVICE, HOST, RECTANGLE),
    copy("WriteBufferRect", f"buffer, u32 blocking_write, {BUFFER_RECT}", HOST, DEVICE, RECTANGLE),
    copy("CopyBufferRect", "src_buffer, dst_buffer, src_origin, dst_origin, region, "
         "size src_row_pitch, size src_slice_pitch, size dst_row_pitch, size dst_slice_pitch",
         DEVICE, DEVICE, RECTANGLE),
    Entry("clCreateSubDevicesEXT",
          "in_device, properties, u32 num_entries, out_devices, num_devices"),
    *counted("Device", "device", "EXT"),
    Entry("clCreateEventFromGLsyncKHR", f"context, sync, {ERROR}"),
    Entry("clCreateSubDevices",
          "in_device, properties, u32 num_devices, out_devices, num_devices_ret"),
    *counted("Device", "device"),
    create("clCreateImage", f"{CREATE}, image_format, image_desc, host_ptr"),
    Entry("clCreateProgramWithBuiltInKernels",
          f"context, u32 num_devices, device_list, str kernel_names, {ERROR}"),
    Entry("clCompileProgram", f"program, {BUILD}, u32 num_input_headers, input_headers, "
          f"header_include_names, {NOTIFY}", Role.COMPILE),
    Entry("clLinkProgram",
          f"context, {BUILD}, u32 num_input_programs, input_programs, {NOTIFY}, {ERROR}",
          Role.COMPILE),
    Entry("clUnloadPlatformCompiler", "platform"),
    Entry("clGetKernelArgInfo", f"kernel, u32 arg_index, {INFO}"),
    fill("FillBuffer", "buffer, pattern, size pattern_size, size offset, size size"),
    fill("FillImage", "image, fill_color, origin, region", pixels("image")),
    copy("MigrateMemObjects", "u32 num_mem_objects, mem_objects, u64 flags", size="UNKNOWN_SIZE"),
    Entry("clEnqueueMarkerWithWaitList", f"command_queue, {WAITS}", Role.EVENT_RECORD),
    Entry("clEnqueueBarrierWithWaitList", f"command_queue, {WAITS}", Role.STREAM_WAIT),
    Entry("clGetExtensionFunctionAddressForPlatform", "platform, str func_name", returns="ptr",
          after="returned = wrap_extension(call.loader, func_name, returned)"),
    Entry("clCreateFromGLTexture", TEXTURE),
    *windows_only(10),
    Entry("clCreateFromEGLImageKHR", f"context, display, image, u64 flags, properties, {ERROR}"),
    *shared("EGLObjectsKHR"),
    Entry("clCreateEventFromEGLSyncKHR", f"context, sync, display, {ERROR}"),
    Entry("clCreateCommandQueueWithProperties", f"context, device, properties, {ERROR}",
          through="create_queue_from_list"),
    create("clCreatePipe", f"{CREATE}, u32 pipe_packet_size, u32 pipe_max_packets, properties"),
    Entry("clGetPipeInfo", f"pipe, {INFO}"),
    allocate("clSVMAlloc", f"{CREATE}, size size, u32 alignment", MANAGED),
    free("clSVMFree", "void"),
    Entry("clEnqueueSVMFree",
          f"command_queue, u32 num_svm_pointers, svm_pointers, pfn_free_func, user_data, {WAITS}",
          Role.FREE, after="if (!pfn_free_func) note_frees(&call, num_svm_pointers, svm_pointers)"),
    copy("SVMMemcpy", "u32 blocking_copy, dst_ptr, src_ptr, size size"),
    fill("SVMMemFill", "svm_ptr, pattern, size pattern_size, size size"),
    copy("SVMMap", "u32 blocking_map, u64 flags, svm_ptr, size size", MANAGED, HOST),
    copy("SVMUnmap", "svm_ptr", HOST, MANAGED, "UNKNOWN_SIZE"),
    Entry("clCreateSamplerWithProperties", f"context, sampler_properties, {ERROR}"),
    Entry("clSetKernelArgSVMPointer", "kernel, u32 arg_index, arg_value"),
    Entry("clSetKernelExecInfo", "kernel, enum param_name, size param_value_size, param_value"),
    Entry("clGetKernelSubGroupInfoKHR", SUB_GROUP),
    Entry("clCloneKernel", f"source_kernel, {ERROR}"),
    Entry("clCreateProgramWithIL", f"context, il, size length, {ERROR}",
          after="note_images(&call, 1, &il, &length)"),
    copy("SVMMigrateMem", "u32 num_svm_pointers, svm_pointers, sizes, u64 flags",
         size="UNKNOWN_SIZE"),
    Entry("clGetDeviceAndHostTimer", "device, device_timestamp, host_timestamp"),
    Entry("clGetHostTimer", "device, host_timestamp"),
    Entry("clGetKernelSubGroupInfo", SUB_GROUP),
    Entry("clSetDefaultDeviceCommandQueue", "context, device, command_queue"),
    Entry("clSetProgramReleaseCallback", f"program, {NOTIFY}"),
    Entry("clSetProgramSpecializationConstant", "program, u32 spec_id, size spec_size, spec_value"),
    create("clCreateBufferWithProperties", "context, properties, u64 flags, size size, host_ptr"),
    create("clCreateImageWithProperties",
           "context, properties, u64 flags, image_format, image_desc, host_ptr"),
    Entry("clSetContextDestructorCallback", f"context, {NOTIFY}"),
    Entry("clGetKernelSuggestedLocalWorkSize", "command_queue, kernel, u32 work_dim, "
          "global_work_offset, global_work_size, suggested_local_work_size"),
]

# A program gets these by name, from each driver.
EXTENSIONS = [
    Entry("clCreateCommandQueueWithPropertiesKHR", f"context, device, properties, {ERROR}",
          through="create_queue_from_list"),
    Entry("clCreateProgramWithILKHR", f"context, il, size length, {ERROR}",
          after="note_images(&call, 1, &il, &length)"),
    Entry("clEnqueueCommandBufferKHR", f"u32 num_queues, queues, command_buffer, {WAITS}",
          Role.GRAPH_LAUNCH, work=Kind.KERNEL),
    create("clCreateBufferWithPropertiesINTEL",
           "context, properties, u64 flags, size size, host_ptr"),
    allocate("clHostMemAllocINTEL", f"context, {USM}", PINNED),
    allocate("clDeviceMemAllocINTEL", f"context, device, {USM}", DEVICE, "device"),
    allocate("clSharedMemAllocINTEL", f"context, device, {USM}", MANAGED, "device"),
    free("clMemFreeINTEL"),
    free("clMemBlockingFreeINTEL"),
    Entry("clGetMemAllocInfoINTEL", f"context, ptr, {INFO}"),
    Entry("clSetKernelArgMemPointerINTEL", "kernel, u32 arg_index, arg_value"),
    enqueue("MemAdviseINTEL", "ptr, size size, u32 advice"),
    copy("MemcpyINTEL", "u32 blocking, dst_ptr, src_ptr, size size"),
    copy("MigrateMemINTEL", "ptr, size size, u64 flags"),
    fill("MemFillINTEL", "dst_ptr, pattern, size pattern_size, size size"),
    fill("MemsetINTEL", "dst_ptr, i32 value, size size"),
]
# fmt: on

# The probe numbers a function by its place here.
FUNCTIONS = [entry for entry in DISPATCH if entry] + EXTENSIONS
