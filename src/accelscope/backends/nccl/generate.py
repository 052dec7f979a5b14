"""Prints the probe's wrappers, as C. The build runs this."""

from accelscope.backends.kit.wrappers import c_function, constants, packed_arguments
from accelscope.backends.nccl.table import FUNCTIONS, IN_PROGRESS, Call

# The record's field for each parameter.
FIELDS = {
    "sendbuff": ["send"],
    "recvbuff": ["receive"],
    "buff": ["send", "receive"],
    "count": ["count"],
    "datatype": ["type"],
    "op": ["reduction"],
    "root": ["place"],
    "peer": ["place"],
}


def wrapper(call: Call) -> str:
    names = call.parameters
    declared = ", ".join(call.declarations).replace("void * commId,", "unique_id id,") or "void"
    passed = ", ".join("id" if name == "commId" else name for name in names)
    real = f"((int32_t (*)({declared}))redirections[ID_{call.name}].real)({passed})"
    fields = [f".{field} = {name}" for name in names for field in FIELDS.get(name, [])]
    ends_group = call.name.startswith("ncclGroup") and call.name.endswith("End")
    is_collective = int("peer" not in names)
    statements = [
        f"if (is_inside) return {real};",
        "commId" in names and "void *commId = &id;",
        packed_arguments(call),
        "probe_call call;",
        f"probe_prepare(&call, ID_{call.name});",
        call.operation and "call.stream = &operations;",
        call.operation and "call.flags = group_depth ? DEFERRED : 0;",
        "probe_begin(&call, &arguments, sizeof arguments);",
        call.operation
        and f"describe(&call, (operation){{{', '.join(fields)}}}, comm, {is_collective});",
        ends_group and "operation *launched = end_group(&call);",
        call.during and f"{call.during};",
        "is_inside = true;",
        f"int32_t returned = {real};",
        "is_inside = false;",
        "probe_stamp(&call, returned);",
        ends_group and f"close_parts(launched, &call, {int('Simulate' not in call.name)});",
        f"if (!returned || returned == {IN_PROGRESS}) {{",
        call.operation and "if (group_depth && call.record) defer(&call);",
        call.after and f"{call.after};",
        "}",
        "probe_end(&call);",
        "return returned;",
    ]
    return c_function(f"static int32_t wrap_{call.name}({declared})", statements)


def header() -> list[str]:
    listed = (f'{{"{it.name}", wrap_{it.name}, .alias = "p{it.name}"}},' for it in FUNCTIONS)
    return [
        *constants(FUNCTIONS),
        "static redirection redirections[FUNCTION_COUNT];",
        *map(wrapper, FUNCTIONS),
        "static redirection redirections[] = {",
        *listed,
        "};",
    ]


if __name__ == "__main__":
    print("\n".join(header()))
