"""Prints the probe's tables, and the functions that copy each record, as C. The build runs this."""

from collections.abc import Iterable

from accelscope.backends.ascend import table
from accelscope.backends.kit.copiers import c_texts, copiers, vendor_functions

REQUIRED = """
    Subscribe Unsubscribe ActivityRegisterCallbacks ActivityEnable ActivityDisable ActivityFlushAll
"""


def mask(kinds: Iterable[int]) -> int:
    return sum(1 << kind for kind in kinds)


def header() -> list[str]:
    callbacks = (f'{{{each.domain}, {each.id}, "{each.name}"}}' for each in table.FUNCTIONS)
    return [
        "#ifdef FOR_RECORDS",
        *copiers("ascend", table.RECORDS),
        "static const struct { uint32_t domain, id; const char *name; } functions[] = "
        f"{{{', '.join(callbacks)}}};",
        "#else",
        f"enum {{ ALL_KINDS = {mask(table.ENABLED)} }};",
        *vendor_functions("mspti", REQUIRED, "EnableDomain"),
        c_texts("result_name", table.RESULTS, table.UNKNOWN_RESULT),
        c_texts("kind_name", {int(kind): kind.name for kind in table.Activity}, ""),
        "#endif",
    ]


if __name__ == "__main__":
    print("\n".join(header()))
