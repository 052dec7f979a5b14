"""Prints the structures that the probe shares with Python, as C. The build runs this."""

import ctypes
from typing import Any

from accelscope.backends.context.inside.layout import FRAMES, WHATS, Lines, Span, Torch

# Python's functions, which the probe finds in the program when it is loaded.
PYTHON = [
    "void *PyGILState_GetThisThreadState(void)",
    "int PyGILState_Ensure(void)",
    "void PyGILState_Release(int)",
    "int PyCode_Addr2Line(uint64_t code, int offset)",
    "ssize_t PyUnicode_AsWideChar(uint64_t text, wchar_t *into, ssize_t size)",
]


def member(name: str, type_: Any) -> str:
    if issubclass(type_, ctypes.Array):
        return member(f"{name}[{type_._length_}]", type_._type_)
    if type_ is ctypes.c_char:
        return f"char {name};"
    return f"{'u' * type_._type_.isupper()}int{8 * ctypes.sizeof(type_)}_t {name};"


def structure(layout: Any) -> str:
    members = " ".join(member(*field) for field in layout._fields_)
    return f"typedef struct {{ {members} }} {layout.__name__.lower()};"


def header() -> list[str]:
    return [
        "#define _GNU_SOURCE",
        '#include "spool.h"',
        *(f"#include <{name}.h>" for name in ["fnmatch", "pthread", "signal", "stdio", "stdlib"]),
        *(f"#include <{name}.h>" for name in ["string", "sys/syscall", "unistd"]),
        f"enum {{ {', '.join(WHATS)}, NOTHING, FRAMES = {FRAMES} }};",
        *map(structure, [Span, Lines, Torch]),
        *(f"EXPORT {prototype};" for prototype in PYTHON),
    ]


if __name__ == "__main__":
    print("\n".join(header()))
