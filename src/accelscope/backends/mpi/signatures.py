"""How the table describes a function of MPI's."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from accelscope.backends.kit.wrappers import Entry
from accelscope.trace.kinds import Role


@dataclass(frozen=True)
class Side:
    """A buffer, by the names of the parameters that describe it."""

    buffer: str = ""
    count: str = ""
    type: str = ""
    # Set for a vector, and then in place of `count`.
    counts: str = ""
    offsets: str = ""
    types: str = ""
    # The peer and tag of a message.
    envelope: tuple[str, str] | None = None
    used_by: Literal["all", "root", "others", "all but first"] = "all"
    # Whether `count` is that of each member's part.
    per_member: bool = False


@dataclass(frozen=True)
class Call(Entry):
    role: Role | None = Role.COMMUNICATE
    operation: str | None = None
    send: Side | None = None
    receive: Side | None = None
    # Whether it takes the next number of its communicator.
    is_collective: bool = False
    # Whether it only prepares a request, for MPI_Start.
    is_persistent: bool = False
    # Of a wait or a test, in C: how many requests it was given, how many it completed, and which.
    completes: tuple[str, str, str] | None = None
    # The start of a C conditional, whose other branch is the call itself.
    instead: str = ""

    @property
    def count_bytes(self) -> int:
        return 8 if self.name.endswith("_c") else 4


_INTEGERS = {"root", "dest", "source", "tag", "sendtag", "recvtag", "color", "key", "incount"}
_COUNTS = {"count", "sendcount", "recvcount"}


def declared(name: str, parameters: str, **details: object) -> Call:
    typed = (f"i32 {it}" if it in _INTEGERS | _COUNTS else it for it in parameters.split())
    signature = ", ".join(typed).replace(":", " ")
    return replace(Call(f"MPI_{name}", signature), **details)  # type: ignore[arg-type]


def all_forms(call: Call, *, immediate: bool = True) -> Iterator[Call]:
    """With its non-blocking form, and the forms of both for large counts."""
    forms = [call]
    if immediate:
        signature = f"{call.signature.removesuffix(', status')}, request"
        forms.append(replace(call, name=f"MPI_I{call.name[4:].lower()}", signature=signature))
    for form in forms:
        yield form
        signature = form.signature
        for name in _COUNTS:
            signature = signature.replace(f"i32 {name}", f"u64 {name}")
        if "count" in signature:
            yield replace(form, name=f"{form.name}_c", signature=signature)
