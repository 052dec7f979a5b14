"""Prints the structures and functions that the probe's parts share, as C. The build runs this."""

import ctypes
from pathlib import Path
from typing import Any

from accelscope.backends.context.inside import layout

STRUCTURES = {
    layout.Span: "span",
    layout.LinesState: "lines_state",
    layout.StepsState: "steps_state",
    layout.TorchState: "torch_state",
}


def member(name: str, type_: Any) -> str:
    if issubclass(type_, ctypes.Array):
        return member(f"{name}[{type_._length_}]", type_._type_)
    if type_ is ctypes.c_char_p or type_ in STRUCTURES:
        return f"{STRUCTURES.get(type_, 'char *')} {name};"
    return f"{'u' * type_._type_.isupper()}int{8 * ctypes.sizeof(type_)}_t {name};"


def header() -> list[str]:
    limits = f"FRAMES = {layout.FRAMES}, CALLERS = {layout.CALLERS}"
    lines = ['#include "spool.h"', f"enum {{ {', '.join(layout.WHATS)}, NOTHING, {limits} }};"]
    for structure, name in STRUCTURES.items():
        members = " ".join(member(*field[:2]) for field in structure._fields_)
        lines.append(f"typedef struct {{ {members} }} {name};")
    listing = Path(__file__).with_name("native").joinpath("api.pxd").read_text()
    shared = listing.partition("# What the modules call")[2].partition("\n\n")[0]
    return lines + [f"{line.strip()};" for line in shared.splitlines()[2:]]


if __name__ == "__main__":
    print("\n".join(header()))
