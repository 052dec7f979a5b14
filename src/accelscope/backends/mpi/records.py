"""The MPI probe's records, as mpi_probe.h lays them out."""

import numpy as np

from accelscope.backends.kit.records import CALL
from accelscope.spool.layout import record

RESTARTED, HAS_STATUS, ABI_SHIFT = 1 << 8, 1 << 9, 10
CANCELLED = -1

# `place` is a vector's offsets, or a message's peer and tag.
SIDE = record(address="u8", count="i8", type="u8", place="u8")
_HEAD = [
    ("call", CALL),
    ("communicator", "u8"),
    # Or the bytes that a blocking receive got.
    ("request", "u8"),
    ("sequence", "u4"),
    ("rank", "i4"),
    ("root", "i4"),
    ("reduction", "u4"),
]
OPERATION = np.dtype([*_HEAD, ("send", SIDE), ("receive", SIDE)])
# A call with one buffer has one side, which goes by both names.
MESSAGE = np.dtype([*_HEAD, (("receive", "send"), SIDE)])
COMPLETION = np.dtype(
    [("call", CALL), ("request", "u8"), ("peer", "i4"), ("tag", "i4"), ("received", "i8")]
)
