"""NCCL's functions and constants. The build uses this, so it needs no library."""

from dataclasses import dataclass
from typing import Literal

from accelscope.backends.kit.wrappers import Entry
from accelscope.trace.kinds import Operation, Role

# Which members use a buffer, and whether it has a part for each member.
Use = tuple[Literal["none", "all", "root"], bool]
NONE: Use = ("none", False)
ONE: Use = ("all", False)
EACH: Use = ("all", True)


@dataclass(frozen=True)
class Call(Entry):
    operation: Operation | None = None
    send: Use = NONE
    receive: Use = NONE


def _operation(name: str, operation: Operation, parameters: str, send: Use, receive: Use) -> Call:
    types = {"count": "size", "datatype": "i32", "op": "i32", "root": "i32", "peer": "i32"}
    signature = ", ".join(f"{types.get(it, '')} {it}" for it in f"{parameters} comm stream".split())
    return Call(name, signature, Role.COMMUNICATE, operation=operation, send=send, receive=receive)


_BOTH = "sendbuff recvbuff count datatype"
_JOINED = "name_communicator(newcomm, fingerprint({}, ID_BYTES))"
_CHILD = "name_child(newcomm, comm, {})"
_FORGET = "*about(comm) = (communicator){0}"

# `commId` is passed by value. Subscribers get its address.
FUNCTIONS = [
    _operation("ncclAllReduce", Operation.ALL_REDUCE, f"{_BOTH} op", ONE, ONE),
    _operation("ncclAllGather", Operation.ALL_GATHER, _BOTH, ONE, EACH),
    _operation("ncclReduceScatter", Operation.REDUCE_SCATTER, f"{_BOTH} op", EACH, ONE),
    _operation("ncclAlltoAll", Operation.ALL_TO_ALL, _BOTH, EACH, EACH),
    _operation("ncclReduce", Operation.REDUCE, f"{_BOTH} op root", ONE, ("root", False)),
    _operation("ncclBroadcast", Operation.BROADCAST, f"{_BOTH} root", ("root", False), ONE),
    _operation("ncclBcast", Operation.BROADCAST, "buff count datatype root", ("root", False), ONE),
    _operation("ncclGather", Operation.GATHER, f"{_BOTH} root", ONE, ("root", True)),
    _operation("ncclScatter", Operation.SCATTER, f"{_BOTH} root", ("root", True), ONE),
    _operation("ncclSend", Operation.SEND, "sendbuff count datatype peer", ONE, NONE),
    _operation("ncclRecv", Operation.RECV, "recvbuff count datatype peer", NONE, ONE),
    Call("ncclGroupStart", after="group_depth++"),
    Call("ncclGroupEnd", "", Role.COMMUNICATE),
    Call("ncclGroupSimulateEnd", "simInfo"),
    Call(
        "ncclCommInitRank", "newcomm, i32 nranks, commId, i32 rank", after=_JOINED.format("commId")
    ),
    Call(
        "ncclCommInitRankConfig",
        "newcomm, i32 nranks, commId, i32 rank, config",
        after=_JOINED.format("commId"),
    ),
    Call(
        "ncclCommInitRankScalable",
        "newcomm, i32 nranks, i32 rank, i32 nId, commIds, config",
        after=_JOINED.format("commIds"),
    ),
    Call(
        "ncclCommInitAll",
        "comms, i32 ndev, devlist",
        after="uint64_t id = fingerprint(&(int64_t){spool_now()}, 8);"
        "for (int at = 0; at < ndev; at++) name_communicator((void **)comms + at, id)",
    ),
    Call(
        "ncclCommSplit", "comm, i32 color, i32 key, newcomm, config", after=_CHILD.format("color")
    ),
    Call(
        "ncclCommShrink",
        "comm, excludeRanksList, i32 excludeRanksCount, newcomm, config, i32 shrinkFlags",
        after=_CHILD.format("0"),
    ),
    Call("ncclCommFinalize", "comm"),
    Call("ncclCommDestroy", "comm", during=_FORGET),
    Call("ncclCommAbort", "comm", during=_FORGET),
]

IN_PROGRESS = 7
RESULTS = [
    "ncclSuccess",
    "ncclUnhandledCudaError",
    "ncclSystemError",
    "ncclInternalError",
    "ncclInvalidArgument",
    "ncclInvalidUsage",
    "ncclRemoteError",
    "ncclInProgress",
    "ncclTimeout",
]
REDUCTIONS = ["sum", "prod", "max", "min", "avg"]
# Each type's size, in the order of their codes.
TYPES = {
    "ncclInt8": 1,
    "ncclUint8": 1,
    "ncclInt32": 4,
    "ncclUint32": 4,
    "ncclInt64": 8,
    "ncclUint64": 8,
    "ncclFloat16": 2,
    "ncclFloat32": 4,
    "ncclFloat64": 8,
    "ncclBfloat16": 2,
    "ncclFloat8e4m3": 1,
    "ncclFloat8e5m2": 1,
}
