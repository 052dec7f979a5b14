"""Prints the probe's tables and wrappers as C. The build runs this."""

from accelscope.backends.cambricon.table import FUNCTIONS, LAUNCH, STATUSES, WRAPPED
from accelscope.backends.kit import wrappers
from accelscope.backends.kit.copiers import c_texts, vendor_functions

TIMING = """
    GetDevice SetDevice NotifierCreate NotifierDestroy PlaceNotifier QueryNotifier
    NotifierElapsedTime
"""
OPTIONAL = "NotifierDuration QueueIsCapturing ThreadExchangeQueueCaptureMode DeviceGetPCIBusId"


def wrapper(entry: wrappers.Entry) -> str:
    head = f"EXPORT int32_t {entry.name}({', '.join(entry.declarations) or 'void'})"
    lookup = [
        f"{entry.name}_function real = real_function(ID_{entry.name});",
        "if (!real) return NO_SUCH_FUNCTION;",
    ]
    body = [*lookup, *wrappers.recorded_call(entry)]
    return f"{wrappers.pointer_type(entry)}\n{wrappers.c_function(head, body)}"


def header() -> list[str]:
    names = [LAUNCH.name, *(each.name for each in WRAPPED), "__bangRegisterFunction"]
    hooks = ", ".join(f'{{"{name}", {name}}}' for name in names)
    return [
        "#ifdef FOR_TIMING",
        *vendor_functions("cnrt", TIMING, OPTIONAL),
        "#else",
        "static void *real_function(size_t hook);",
        "EXPORT int cnrtInvokeKernel(void *, dim3, int32_t, void *, size_t, void *);",
        "EXPORT void __bangRegisterFunction(void *, void *, void *, const char *, int, "
        "void *, void *, void *);",
        *wrappers.constants(FUNCTIONS),
        *map(wrapper, WRAPPED),
        f"static redirection hooks[] = {{{hooks}}};",
        c_texts("status_name", STATUSES, "an unknown status"),
        "#endif",
    ]


if __name__ == "__main__":
    print("\n".join(header()))
