"""Prints the probe's tables, and the functions that copy each record, as C. The build runs this."""

from accelscope.backends.cuda.records import RECORDS
from accelscope.backends.cuda.table import CHOSEN, FUNCTIONS, NEVER_BLOCK, Entry
from accelscope.backends.kit.copiers import copiers
from accelscope.trace.kinds import Role


def function_rows(number: int, function: Entry) -> list[str]:
    shape = "NO_SHAPE"
    if function.role is Role.LAUNCH:
        shape = "SHAPE_IN_CONFIG" if "config" in function.parameters else "SHAPE_IN_ARGUMENTS"
    domain = "RUNTIME" if function.is_runtime else "DRIVER"
    size = function.layout.size
    return [f"    {{{domain}, {id_}, {number}, {size}, {shape}}}," for id_ in function.ids]


def header() -> list[str]:
    prefixes = ", ".join(
        f'{{"{prefix}", {int(prefix not in NEVER_BLOCK.split())}}}' for prefix in CHOSEN.split()
    )
    return [
        "#ifdef WITH_COPIERS",
        *copiers("cuda", RECORDS),
        "#else",
        f"enum {{ FUNCTION_COUNT = {len(FUNCTIONS)} }};",
        f"static const struct {{ char *text; bool can_block; }} prefixes[] = {{{prefixes}}};",
        "static const function functions[] = {",
        *(row for place, each in enumerate(FUNCTIONS) for row in function_rows(place, each)),
        "};",
        "#endif",
    ]


if __name__ == "__main__":
    print("\n".join(header()))
