"""Level Zero's functions, and what to record of each. The C is over the arguments and `call`."""

from dataclasses import dataclass, replace
from pathlib import Path

from accelscope.backends.kit import wrappers
from accelscope.backends.kit.functions import listed
from accelscope.backends.meanings.classify import call_role
from accelscope.trace.kinds import Kind, Memory, Role


@dataclass(frozen=True)
class Entry(wrappers.Entry):
    # C for when the call has returned, whatever its result.
    always: str = ""


def made(parameter: str) -> str:
    return f"*(void **){parameter}"


def field(structure: str, offset: int, type_: str = "uint32_t") -> str:
    return f"*({type_} *)((char *){structure} + {offset})"


def command(entry: Entry, work: Kind, role: Role, size: str = "UNKNOWN_SIZE") -> Entry:
    during = ["hSignalEvent = time_command(&call, hCommandList, hSignalEvent)"]
    if work is Kind.MEMCPY:
        during += [
            f"call.{end} = memory_at({name})"
            if name in entry.parameters
            else f"call.{end} = MEMORY_DEVICE"
            for end, name in [("from", "srcptr"), ("to", "dstptr")]
        ]
    always = f"follow_command(&call, call.base.seen.result ? 0 : {size})"
    return replace(entry, role=role, work=work, during="; ".join(during), always=always)


def launch(entry: Entry) -> Entry:
    names = entry.parameters
    groups = next((it for it in ("pLaunchFuncArgs", "pGroupCounts") if it in names), "NULL")
    shape = "&groupCounts.x, &groupSizes.x" if "groupSizes" in names else f"{groups}, NULL"
    before = f"describe_launch(hKernel, {shape})" if "hKernel" in names else ""
    return replace(command(entry, Kind.KERNEL, Role.LAUNCH), before=before)


def copy(entry: Entry) -> Entry:
    size = "size" if "size" in entry.parameters else "UNKNOWN_SIZE"
    if "srcRegion" in entry.parameters:
        width, height, depth = (field("srcRegion", offset) for offset in (12, 16, 20))
        size = f"(int64_t){width} * {height} * ({depth} ?: 1)"
    return command(entry, Kind.MEMCPY, Role.COPY, size)


def submit(entry: Entry) -> Entry:
    queue, lists = next(iter(entry.parameters)), "numCommandLists, phCommandLists"
    during, after = f"prepare_lists({lists})", f"follow_lists(&call, {queue}, {lists})"
    return replace(entry, role=Role.GRAPH_LAUNCH, during=during, after=after)


def note_memory(entry: Entry, address: str, size: str) -> str:
    device = "hDevice" if "hDevice" in entry.parameters else "NULL"
    place = f"call.base.seen.correlation, meet_device({device})->number - 1"
    return f"if (call.base.record) probe_memory(ID_{entry.name}, {place}, {address}, {size})"


_MEMORIES = {"Device": Memory.DEVICE, "Host": Memory.PINNED, "Shared": Memory.MANAGED}
_QUEUE = "hContext, hDevice"
_DURING = {
    "zeEventDestroy": "forget_event(hEvent)",
    "zeEventHostReset": "forget_event(hEvent)",
    "zeCommandListAppendEventReset": (
        "if (know(hCommandList)->immediate && know(hEvent)->has_times)"
        " make_ready(know(hEvent), spool_now())"
    ),
    "zeCommandListReset": "forget_list(hCommandList)",
    "zeCommandListDestroy": "forget_list(hCommandList)",
    "zeContextDestroy": "forget_context(hContext)",
}
_AFTER = {
    "zeCommandQueueCreate": f"meet_queue({made('phCommandQueue')}, {_QUEUE}, false, NULL)",
    "zeCommandListCreate": f"meet_queue({made('phCommandList')}, {_QUEUE}, false, desc)",
    "zeCommandListCreateImmediate": f"meet_queue({made('phCommandList')}, {_QUEUE}, true, NULL)",
    "zeCommandListCreateCloneExp": f"clone_list({made('phClonedCommandList')}, hCommandList)",
    "zeEventPoolCreate": f"meet_event({made('phEventPool')}, {field('desc', 16)} & (4 | 8))",
    "zeEventCreate": f"meet_event({made('phEvent')}, know(hEventPool)->has_times)",
    "zeEventCounterBasedCreate": f"meet_event({made('phEvent')}, {field('desc', 16)} & (16 | 32))",
    "zeEventPoolDestroy": "meet_event(hEventPool, false)",
    "zeEventDestroy": "meet_event(hEvent, false)",
    "zeDriverGetExtensionFunctionAddress": "meet_extension(name, ppFunctionAddress)",
    "zeKernelCreate": f"meet_kernel({made('phKernel')}, {field('desc', 24, 'char *')})",
    "zeKernelSetGroupSize": (
        "memcpy(know(hKernel)->group, (uint32_t[]){groupSizeX, groupSizeY, groupSizeZ}, 12)"
    ),
    "zeModuleCreate": f"meet_image({field('desc', 32, 'void *')}, {field('desc', 24, 'size_t')})",
}


def _entry(name: str, signature: str) -> Entry:
    entry = Entry(name, signature, call_role(name))
    verb = name.removeprefix("zeCommandListAppend")
    if verb.startswith("Launch"):
        return launch(entry)
    if verb.startswith(("MemoryCopy", "ImageCopy")):
        return copy(entry)
    if verb.startswith("MemoryFill"):
        return command(entry, Kind.MEMSET, Role.FILL, "size")
    if "phCommandLists" in entry.parameters:
        return submit(entry)
    if entry.role is Role.ALLOCATE:
        memory = _MEMORIES[name.removeprefix("zeMemAlloc")]
        return replace(entry, memory=memory, after=note_memory(entry, made("pptr"), "size"))
    if entry.role is Role.FREE:
        return replace(entry, after=note_memory(entry, "ptr", "UNKNOWN_SIZE"))
    after = "collect()" if entry.role is Role.WAIT else _AFTER.get(name, "")
    return replace(entry, during=_DURING.get(name, ""), after=after)


FUNCTIONS = [_entry(*each) for each in listed(Path(__file__).with_name("functions.txt")).items()]
