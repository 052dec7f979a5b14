"""What the probe has written down of types, communicators and arrays."""

import json
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from accelscope.backends.mpi.abi import CONSTANTS
from accelscope.spool.texts import Texts

# The parent that the probe gives to MPI_COMM_WORLD.
_WORLD = 1


@dataclass(frozen=True)
class Datatype:
    size: int
    extent: int
    has_gaps: bool
    # None for a type that may match others: a derived one, a pair, or MPI_PACKED.
    name: str | None


@dataclass(frozen=True)
class Communicator:
    name: str
    size: int
    ranks: str | None
    # Of an intercommunicator, whose two groups count as one; otherwise 0.
    first_size: int


def array(texts: Texts, text: int, dtype: str) -> NDArray[np.integer] | None:
    data = texts.data(text)
    return None if data is None else np.frombuffer(data, dtype)


def datatype(texts: Texts, text: int) -> Datatype | None:
    if 0 < text <= len(CONSTANTS):
        it = CONSTANTS[text - 1]
        is_plain = not (it.name == "PACKED" or it.name[0] == "2" or it.name.endswith("_INT"))
        name = f"MPI_{it.name}" if is_plain else None
        return Datatype(it.size, it.extent or it.size, bool(it.extent), name)
    if (shape := array(texts, text, "i8")) is None:
        return None
    size, _, extent, true_start, true_extent = shape.tolist()
    return Datatype(size, extent, true_start != 0 or not size == extent == true_extent, None)


def communicator(texts: Texts, text: int) -> Communicator | None:
    """The id of its text is the same on every member, so that is its name."""
    if (identity := array(texts, text, "u8")) is None:
        return None
    parent, members_text, _, first_size = identity.tolist()
    if (members := array(texts, members_text, "i4")) is None:
        return None
    # A lone process may have its rank from elsewhere, and spawned ones have none in this world.
    has_ranks = len(members) > 1 and members.min() >= 0
    return Communicator(
        "MPI_COMM_WORLD" if parent == _WORLD and has_ranks else f"MPI_Comm {text >> 16:012x}",
        len(members),
        json.dumps(members.tolist(), separators=(",", ":")) if has_ranks else None,
        first_size,
    )


def reduction(constant: int) -> str:
    return CONSTANTS[constant - 1].name.lower() if 0 < constant <= len(CONSTANTS) else "user"
