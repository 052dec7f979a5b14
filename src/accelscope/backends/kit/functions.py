"""A runtime's functions and their parameters. The build uses this, so it needs no library."""

import struct
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from accelscope.trace.kinds import Role

# Each type's C spelling, and its code for `struct`.
TYPES = {
    "ptr": ("void *", "P"),
    "str": ("void *", "P"),
    "enum": ("uint32_t", "I"),
    "u8": ("uint8_t", "B"),
    "u16": ("uint16_t", "H"),
    "i32": ("int32_t", "i"),
    "u32": ("uint32_t", "I"),
    "u64": ("uint64_t", "Q"),
    "size": ("size_t", "N"),
    "size3": ("struct { uint64_t x, y, z; }", "QQQ"),
    "dim3": ("struct { uint32_t x, y, z; }", "III"),
}


class Address(int):
    """A pointer, handle or named constant. It is an int that prints in hexadecimal."""

    def __repr__(self) -> str:
        return hex(self) if self else "NULL"


@dataclass(frozen=True)
class Function:
    name: str
    # Such as "queue, u32 blocking, size offset". One with no type is a pointer or handle.
    signature: str = ""
    role: Role | None = None

    @cached_property
    def parameters(self) -> dict[str, str]:
        """The type of each, by name."""
        declared = (part.split() for part in self.signature.split(",") if part.strip())
        return {words[-1]: words[0] if len(words) > 1 else "ptr" for words in declared}

    @cached_property
    def layout(self) -> struct.Struct:
        """A C struct of the arguments, in order."""
        return struct.Struct("".join(TYPES[type_][1] for type_ in self.parameters.values()))

    def arguments(self, data: bytes, text: str | None = None) -> dict[str, object]:
        """`text` is what the string argument pointed to."""
        values = iter(self.layout.unpack_from(data))
        arguments: dict[str, object] = {}
        for name, type_ in self.parameters.items():
            if type_ in ("dim3", "size3"):
                arguments[name] = (next(values), next(values), next(values))
            else:
                value = next(values)
                in_hexadecimal = type_ in ("ptr", "enum")
                arguments[name] = (
                    text if type_ == "str" else Address(value) if in_hexadecimal else value
                )
        return arguments


def listed(path: Path) -> dict[str, str]:
    """The signatures in a file whose lines are `name(signature)`, or comments."""
    lines = (line for line in path.read_text().splitlines() if not line.startswith("#"))
    return dict(line.removesuffix(")").split("(") for line in lines)
