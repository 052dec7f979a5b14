"""One of two ranks. It opens NCCL by itself, as JAX and vLLM do."""

import ctypes
import os
from ctypes import byref, c_size_t, c_void_p

nccl = ctypes.CDLL("libnccl.so.2")
rank = int(os.environ["RANK"])
IN, OUT = c_void_p(0x1000), c_void_p(0x9000)
INT32, FLOAT32, BFLOAT16 = 2, 7, 9
SUM, MAX = 0, 2


class UniqueId(ctypes.Structure):
    _fields_ = [("bytes", ctypes.c_char * 128)]


def join(letter):
    comm = c_void_p()
    assert nccl.ncclCommInitRank(byref(comm), 2, UniqueId(letter + b"z" * 127), rank) == 0
    return comm


def all_reduce(comm, count):
    assert nccl.ncclAllReduce(IN, OUT, c_size_t(count), FLOAT32, SUM, comm, None) == 0


if __name__ == "__main__":
    world = join(b"a")
    all_reduce(world, 1)
    nccl.ncclAllGather(IN, OUT, c_size_t(10), BFLOAT16, world, None)
    nccl.ncclReduceScatter(IN, OUT, c_size_t(10), FLOAT32, MAX, world, None)
    nccl.ncclBcast(IN, c_size_t(10), INT32, 1, world, None)
    nccl.ncclGroupStart()
    nccl.ncclGroupStart()
    nccl.ncclSend(IN, c_size_t(7), INT32, 1 - rank, world, None)
    nccl.ncclGroupEnd()
    nccl.ncclRecv(OUT, c_size_t(7), INT32, 1 - rank, world, None)
    nccl.ncclGroupEnd()

    child, late = c_void_p(), c_void_p()
    nccl.ncclCommSplit(world, 0, 1 - rank, byref(child), None)
    nccl.ncclCommSplit(world, 0, rank, byref(late), b"do not block")
    nccl.ncclCommGetAsyncError(world, byref(ctypes.c_int()))
    all_reduce(child, 2)
    all_reduce(late, 3)
    nccl.ncclCommDestroy(child)
    all_reduce(join(b"b"), 4)
