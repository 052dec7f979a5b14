"""Writes the C that stands in front of a runtime's functions. The build uses this."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from accelscope.backends.kit.functions import TYPES, Function
from accelscope.trace.kinds import Kind, Memory


@dataclass(frozen=True)
class Entry(Function):
    """`before`, `during` and `after` are C, over the arguments, `call` and `returned`."""

    # A type of functions.TYPES, or "void". By default a status, which is 0 for success.
    returns: str | None = None
    # The device work that it queues, and the memory that it allocates.
    work: Kind | None = None
    route: tuple[Memory | None, Memory | None] = (None, None)
    memory: Memory | None = None
    # Before subscribers hear of the call; once it has its record; and if it has succeeded.
    before: str = ""
    during: str = ""
    after: str = ""

    @property
    def return_type(self) -> str:
        return "void" if self.returns == "void" else TYPES[self.returns or "i32"][0]

    @property
    def declarations(self) -> list[str]:
        return [f"{TYPES[type_][0]} {name}" for name, type_ in self.parameters.items()]


def constants(functions: Sequence[Function]) -> list[str]:
    """ID_name for each function, and MEMORY_... for a work record's route."""
    memories = (f"MEMORY_{memory.name} = {code}" for code, memory in enumerate(Memory, 1))
    return [
        f"enum {{ {', '.join(f'ID_{each.name}' for each in functions)}, FUNCTION_COUNT }};",
        f"enum {{ {', '.join(memories)} }};",
    ]


def pointer_type(entry: Entry) -> str:
    parameters = ", ".join(entry.declarations) or "void"
    return f"typedef {entry.return_type} (*{entry.name}_function)({parameters});"


def packed_arguments(entry: Entry) -> str:
    members = "; ".join(entry.declarations or ["char none"])
    return f"struct {{ {members}; }} arguments = {{{', '.join(entry.parameters) or '0'}}};"


def c_function(head: str, statements: Iterable[object]) -> str:
    """Statements that are empty or false are left out."""
    body = "".join(f"    {line}\n" for line in statements if line)
    return f"{head} {{\n{body}}}"


def recorded_call(entry: Entry) -> list[object]:
    """The body of a wrapper that has the vendor's function as `real`."""
    is_void = entry.returns == "void"
    return [
        packed_arguments(entry),
        "probe_call call;",
        f"probe_prepare(&call, ID_{entry.name});",
        *(f"call.seen.text = {name};" for name, it in entry.parameters.items() if it == "str"),
        entry.before and f"{entry.before};",
        "probe_begin(&call, &arguments, sizeof arguments);",
        entry.during and f"{entry.during};",
        f"{'' if is_void else '__auto_type returned = '}real({', '.join(entry.parameters)});",
        f"probe_stamp(&call, {'0' if entry.returns else 'returned'});",
        entry.after and f"if (!call.seen.result) {{ {entry.after}; }}",
        "probe_end(&call);",
        not is_void and "return returned;",
    ]
