"""Prints what the subscriber knows of each function, as C. The build runs this."""

import struct

from accelscope.backends.kit.functions import TYPES
from accelscope.backends.kit.wrappers import Entry, c_function
from accelscope.backends.sycl.table import FUNCTIONS, OTHER, ROOM
from accelscope.trace.kinds import Role

# The parameters that can tell who serves a call, the most telling first.
OWNERS = [
    *("hQueue", "queue", "hDevice", "device", "hKernel", "kernel", "hProgram", "program"),
    *("hEvent", "event", "hCommandBuffer", "hContext", "context", "hBuffer", "hMem", "mem"),
    "hPlatform",
]
# Where a call leaves what it has made.
HANDLES = [
    *("phContext", "phQueue", "phProgram", "phKernel", "phBuffer", "phMem", "phEvent"),
    *("phCommandBuffer", "ret_context", "ret_queue", "ret_program", "ret_kernel", "ret_mem"),
    "ret_event",
]
ADDRESSES = ["ppMem", "result_ptr"]
SHAPE = [
    ["hKernel", "kernel"],
    ["workDim", "work_dim"],
    ["pGlobalWorkSize", "global_work_size"],
    ["pLocalWorkSize", "local_work_size"],
]


def argument(entry: Entry, names: list[str]) -> str | None:
    """The first of these that the function has."""
    return next((f"given->{name}" for name in names if name in entry.parameters), None)


def answer(query: str, statement: str) -> str:
    """For a GetInfo function's query of this number, once it has been given room for the answer."""
    is_unified = "pPropValue" in statement
    asked, room = ("propName", "pPropValue") if is_unified else ("param_name", "param_value")
    return f"if (given->{asked} == {query} && given->{room}) {statement};"


# What is learned from calls that have succeeded.
NAME_DEVICE = "know(given->{})->name = spool_string(given->{})"
OVERHEARD = {
    "urPlatformGetInfo": answer("6", "meet_adapter(given->hPlatform, given->pPropValue)"),
    "urDeviceGetInfo": answer("66", NAME_DEVICE.format("hDevice", "pPropValue")),
    "piDeviceGetInfo": answer("0x102B", NAME_DEVICE.format("device", "param_value")),
    "urKernelGetInfo": answer("0", "name_kernel(given->hKernel, given->pPropValue)"),
    "piKernelGetInfo": answer("0x1190", "name_kernel(given->kernel, given->param_value)"),
    "urKernelCreate": "name_kernel(pointee(given->phKernel), given->pKernelName);",
    "piKernelCreate": "name_kernel(pointee(given->ret_kernel), given->kernel_name);",
    "urDeviceGet": "meet_devices(call, given->NumEntries, given->phDevices);",
    "piDevicesGet": "meet_devices(call, given->num_entries, given->devices);",
    "urDevicePartition": "meet_devices(call, given->NumDevices, given->phSubDevices);",
    "piDevicePartition": "meet_devices(call, given->num_devices, given->out_devices);",
}


def owner(entry: Entry) -> list[str]:
    """Statements that find who serves the call. A context of several devices has none."""
    if "ContextCreate" in entry.name:
        count = argument(entry, ["DeviceCount", "numDevices", "num_devices"])
        first = f"{count} ? pointee({argument(entry, ['phDevices', 'devices'])}) : NULL"
        return [f"call->served = *know({first});", f"if ({count} > 1) call->served.device = NULL;"]
    handle = argument(entry, OWNERS)
    if count := argument(entry, ["numEvents", "num_events"]):
        handle = f"{count} ? pointee({argument(entry, ['phEventWaitList', 'event_list'])}) : NULL"
    return [f"call->served = *know({handle});"] if handle else []


def before(entry: Entry) -> list[str | None]:
    text = argument(entry, [name for name, type_ in entry.parameters.items() if type_ == "str"])
    blocking = argument(entry, [name for name in entry.parameters if name.startswith("blocking")])
    statements = [*owner(entry), text and f"call->base.seen.text = {text};"]
    if entry.role is Role.COPY and blocking:
        statements.append(f"call->base.flags = {blocking} ? BLOCKING : 0;")
    if entry.role is Role.LAUNCH:
        kernel, *shape = (argument(entry, names) or "NULL" for names in SHAPE)
        statements.append(f"call->base.seen.kernel_name = know({kernel})->kernel_name;")
        statements.append(f"probe_range(&call->base, {', '.join(shape)});")
    return statements


def after(entry: Entry) -> list[str | None]:
    handle, address = argument(entry, HANDLES), argument(entry, ADDRESSES)
    buffer = argument(entry, ["phBuffer", "ret_mem"]) if entry.role is Role.ALLOCATE else None
    return [
        handle and f"made(call, pointee({handle}));",
        (address or buffer) and f"call->address = pointee({address or buffer});",
        OVERHEARD.get(entry.name),
    ]


def switch(name: str, statements: list[list[str | None]]) -> str:
    cases = [
        f"case {number}: {{ struct {{ {'; '.join(entry.declarations)}; }} *given = arguments; "
        f"{' '.join(filter(None, lines))} break; }}"
        for number, (entry, lines) in enumerate(zip(FUNCTIONS, statements, strict=True))
        if any(lines)
    ]
    body = ["void *arguments = call->arguments;", "switch (call->base.seen.function) {", *cases]
    return c_function(f"static void {name}(sycl_call *call)", [*body, "}"])


def description(entry: Entry) -> str:
    sizes = (struct.calcsize(TYPES[type_][1]) for type_ in entry.parameters.values())
    listed = ", ".join(map(str, [*sizes, 0]))
    return f'{{"{entry.name}", {{{listed}}}, {int("Enqueue" in entry.name)}}},'


def header() -> list[str]:
    number = {entry.name: place for place, entry in enumerate(FUNCTIONS)}
    return [
        "#ifndef WITH_CASES",
        f"enum {{ ROOM = {ROOM}, FUNCTION_COUNT = {len(FUNCTIONS)}, OTHER = {number[OTHER.name]},",
        f"QUEUE_WAIT = {number['queue::wait']}, EVENT_WAIT = {number['event::wait']} }};",
        "static const struct { char name[64], sizes[32]; bool queues_work; } functions[] = {",
        *map(description, FUNCTIONS),
        "};",
        "#else",
        switch("before", list(map(before, FUNCTIONS))),
        switch("after", list(map(after, FUNCTIONS))),
        "#endif",
    ]


if __name__ == "__main__":
    print("\n".join(header()))
