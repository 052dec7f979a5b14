"""Prints the layer's wrappers, as C. The build runs this.

A wrapper has to know which loader, or which driver's extension, it stands in front of, and a C
function pointer carries no data. So each wrapper has a few numbered entry points.
"""

import re

from accelscope.backends.kit.wrappers import c_function, constants, packed_arguments, pointer_type
from accelscope.backends.opencl.table import DISPATCH, EXTENSIONS, FUNCTIONS, Entry

COPIES = range(8)
# These come with every launch, and take less time than finding their line of Python.
_BRIEF = re.compile("Retain|ReleaseEvent|SetKernelArg|Info$")


def real_call(entry: Entry) -> list[str]:
    """Statements that make the call, and leave its `status` and what it `returned`."""
    arguments = list(entry.parameters)
    call = f"real({', '.join(arguments)})"
    if entry.through:
        call = f"{entry.through}({', '.join(['next', 'real', *arguments])})"
    if "errcode_ret" in arguments:
        return [
            "int32_t own_error = 0;",
            "if (!errcode_ret) errcode_ret = &own_error;",
            f"void *returned = {call};",
            "int32_t status = *(int32_t *)errcode_ret;",
        ]
    if entry.return_type == "void":
        return [f"{call};", "int32_t status = 0;"]
    if entry.return_type == "void *":
        failure = "CL_MEM_OBJECT_ALLOCATION_FAILURE" if entry.memory else "0"
        return [f"void *returned = {call};", f"int32_t status = returned ? 0 : {failure};"]
    return [f"int32_t returned = {call}, status = returned;"]


def wrapper(entry: Entry) -> str:
    names = list(entry.parameters)
    blocking = next((name for name in names if name.startswith("blocking")), "false")
    queue = "command_queue" if "command_queue" in names else "NULL"
    follow = f"follow(&call, {queue}, *(void **)event, {entry.size})"
    body = [
        packed_arguments(entry),
        "cl_call call;",
        f"probe_prepare(&call.common, ID_{entry.name});",
        "call.loader = next, call.own_event = NULL;",
        f"if ({blocking}) call.common.flags = BLOCKING;",
        not entry.role and _BRIEF.search(entry.name) and "call.common.flags = NO_LINE;",
        *(f"call.common.seen.text = {name};" for name in names if entry.parameters[name] == "str"),
        entry.before and f"{entry.before};",
        "probe_begin(&call.common, &arguments, sizeof arguments);",
        entry.work and "if (call.common.record && !event) event = &call.own_event;",
        *real_call(entry),
        "probe_stamp(&call.common, status);",
        entry.work and f"if (call.common.record && !status) {follow};",
        entry.after and f"if (!status) {{ {entry.after}; }}",
        "end_call(&call);",
        entry.return_type != "void" and "return returned;",
    ]
    parameters = ["const loader *next", f"{entry.name}_function real", *entry.declarations]
    head = f"static {entry.return_type} wrap_{entry.name}({', '.join(parameters)})"
    return c_function(f"__attribute__((noinline)) {head}", body)


def entry_point(entry: Entry, copy: int) -> str:
    target = f"&loaders[{copy}], loaders[{copy}].{entry.name}"
    if entry in EXTENSIONS:
        extension = f"extensions[{EXTENSIONS.index(entry)}][{copy}]"
        target = f"{extension}.loader, {extension}.real"
    head = f"{entry.name}_{copy}({', '.join(entry.declarations) or 'void'})"
    call = f"wrap_{entry.name}({', '.join([target, *entry.parameters])})"
    return f"static {entry.return_type} {head} {{ return {call}; }}"


def array(declaration: str, rows: list[list[str]]) -> str:
    body = "".join(f"    {{{', '.join(row)}}},\n" for row in rows)
    return f"static void *const {declaration} = {{\n{body}}};"


def header() -> list[str]:
    fields = (
        f"{entry.name}_function {entry.name};" if entry else f"void *unused_{place};"
        for place, entry in enumerate(DISPATCH)
    )
    tables = [[f"{e.name}_{copy}" if e else "NULL" for e in DISPATCH] for copy in COPIES]
    extensions = [[f"{entry.name}_{copy}" for copy in COPIES] for entry in EXTENSIONS]
    names = ", ".join(f'"{entry.name}"' for entry in EXTENSIONS)
    return [
        "#ifndef WITH_WRAPPERS",
        *constants(FUNCTIONS),
        f"enum {{ DISPATCH_COUNT = {len(DISPATCH)}, EXTENSION_COUNT = {len(EXTENSIONS)} }};",
        f"enum {{ COPIES = {len(COPIES)} }};",
        *map(pointer_type, FUNCTIONS),
        "typedef struct {",
        *fields,
        "} loader;",
        "#else",
        *map(wrapper, FUNCTIONS),
        *(entry_point(entry, copy) for entry in FUNCTIONS for copy in COPIES),
        array("dispatch_tables[COPIES][DISPATCH_COUNT]", tables),
        array("extension_entry_points[EXTENSION_COUNT][COPIES]", extensions),
        f"static const char *const extension_names[] = {{{names}}};",
        "#endif",
    ]


if __name__ == "__main__":
    print("\n".join(header()))
