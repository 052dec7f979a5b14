"""Prints the tracer's callbacks, as C. The build runs this.

The layer hands a callback the address of each argument, so one can be changed for the driver.
"""

from accelscope.backends.kit.functions import TYPES
from accelscope.backends.kit.wrappers import c_function, constants, packed_arguments, pointer_type
from accelscope.backends.level_zero.table import FUNCTIONS, Entry


def callback(side: str, entry: Entry, statements: list[object]) -> str:
    unpacked = [
        f"__attribute__((unused)) {declaration}; memcpy(&{name}, given[{at}], sizeof {name});"
        for at, (declaration, name) in enumerate(
            zip(entry.declarations, entry.parameters, strict=True)
        )
    ]
    head = f"static void {side}_{entry.name}(void **given, int32_t outcome)"
    return c_function(head, ["if (is_our_own) return;", *unpacked, *statements])


def enter(entry: Entry) -> str:
    names = list(entry.parameters)
    arguments = "arguments_of_call"
    return callback(
        "enter",
        entry,
        [
            packed_arguments(entry),
            f"memcpy({arguments}, &arguments, sizeof arguments);",
            f"call = (ze_call){{.base.seen.function = ID_{entry.name}}};",
            f"probe_prepare(&call.base, ID_{entry.name});",
            *(f"call.base.seen.text = {it};" for it in names if entry.parameters[it] == "str"),
            entry.before and f"{entry.before};",
            f"probe_begin(&call.base, {arguments}, sizeof arguments);",
            entry.during and f"{entry.during};",
            entry.work and f"*(void **)given[{names.index('hSignalEvent')}] = hSignalEvent;",
        ],
    )


def leave(entry: Entry) -> str:
    return callback(
        "leave",
        entry,
        [
            "probe_stamp(&call.base, outcome);",
            entry.always and f"{entry.always};",
            entry.after and f"if (!outcome) {{ {entry.after}; }}",
            "probe_end(&call.base);",
        ],
    )


def header() -> list[str]:
    rows = (
        f'{{"{name}", "zelTracer{name[2:]}RegisterCallback", enter_{name}, leave_{name}}},'
        for name in (entry.name for entry in FUNCTIONS)
    )
    lines = [
        "#ifndef WITH_CALLBACKS",
        "typedef struct { uint32_t x, y, z; } dim3;",
        *constants(FUNCTIONS),
        *map(pointer_type, FUNCTIONS),
        "typedef struct {",
        *(f"{entry.name}_function {entry.name};" for entry in FUNCTIONS),
        "} ze_functions;",
        "#else",
        f"static __thread char arguments_of_call[{max(it.layout.size for it in FUNCTIONS) + 8}];",
        *map(enter, FUNCTIONS),
        *map(leave, FUNCTIONS),
        "static const struct { const char *name, *setter; void *enter, *leave; } callbacks[] = {",
        *rows,
        "};",
        "#endif",
    ]
    # Each mention of a nameless struct would be a type of its own.
    return [lines[0], lines[1], *(line.replace(TYPES["dim3"][0], "dim3") for line in lines[2:])]


if __name__ == "__main__":
    print("\n".join(header()))
