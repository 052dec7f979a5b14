"""MPI's functions, and where each has its buffers. The build uses this, so it needs no library."""

from collections.abc import Iterator
from dataclasses import replace

from accelscope.backends.mpi.signatures import Call, Side, all_forms, declared
from accelscope.trace.kinds import Memory, Operation, Role


def _collective(
    name: str, operation: str, parameters: str, send: Side | None, receive: Side | None
) -> Iterator[Call]:
    call = declared(name, f"{parameters} comm", operation=operation, send=send, receive=receive)
    call = replace(call, is_collective=True)
    yield from all_forms(call)
    signature = f"{call.signature}, info, request"
    prepare = replace(call, name=f"{call.name}_init", signature=signature, is_persistent=True)
    yield from all_forms(prepare, immediate=False)


def _collectives() -> Iterator[Call]:
    reduced = "sendbuf recvbuf count datatype op"
    terms, result = Side("sendbuf", "count", "datatype"), Side("recvbuf", "count", "datatype")
    yield from _collective("Barrier", Operation.BARRIER, "", None, None)
    message = Side("buffer", "count", "datatype")
    sides = replace(message, used_by="root"), replace(message, used_by="others")
    yield from _collective("Bcast", Operation.BROADCAST, "buffer count datatype root", *sides)
    yield from _collective("Allreduce", Operation.ALL_REDUCE, reduced, terms, result)
    yield from _collective("Scan", Operation.SCAN, reduced, terms, result)
    sides = terms, replace(result, used_by="all but first")
    yield from _collective("Exscan", Operation.EXCLUSIVE_SCAN, reduced, *sides)
    sides = terms, replace(result, used_by="root")
    yield from _collective("Reduce", Operation.REDUCE, f"{reduced} root", *sides)
    sides = replace(terms, per_member=True), result
    yield from _collective("Reduce_scatter_block", Operation.REDUCE_SCATTER, reduced, *sides)
    sides = replace(terms, count="", counts="recvcounts"), replace(result, count="")
    parameters = reduced.replace("count", "recvcounts")
    yield from _collective("Reduce_scatter", Operation.REDUCE_SCATTER_V, parameters, *sides)

    send, receive = (
        Side("sendbuf", "sendcount", "sendtype"),
        Side("recvbuf", "recvcount", "recvtype"),
    )
    send_each, receive_each = replace(send, per_member=True), replace(receive, per_member=True)
    send_v = replace(send, count="", counts="sendcounts", offsets="sdispls")
    receive_v = replace(receive, count="", counts="recvcounts", offsets="rdispls")
    send_w = replace(send_v, type="", types="sendtypes")
    receive_w = replace(receive_v, type="", types="recvtypes")
    for name, operation, sides in [
        ("Gather", Operation.GATHER, (send, replace(receive_each, used_by="root"))),
        ("Gatherv", Operation.GATHER_V, (send, replace(receive_v, used_by="root"))),
        ("Scatter", Operation.SCATTER, (replace(send_each, used_by="root"), receive)),
        ("Scatterv", Operation.SCATTER_V, (replace(send_v, used_by="root"), receive)),
        ("Allgather", Operation.ALL_GATHER, (send, receive_each)),
        ("Allgatherv", Operation.ALL_GATHER_V, (send, receive_v)),
        ("Alltoall", Operation.ALL_TO_ALL, (send_each, receive_each)),
        ("Alltoallv", Operation.ALL_TO_ALL_V, (send_v, receive_v)),
        ("Alltoallw", Operation.ALL_TO_ALL_V, (send_w, receive_w)),
    ]:
        parameters = " ".join(
            f"{it.buffer} {it.count} {it.counts} {it.offsets} {it.type} {it.types}" for it in sides
        )
        if name.startswith("All"):
            yield from _collective(name, operation, parameters, *sides)
            name = f"Neighbor_{name.lower()}"
            yield from _collective(name, f"MPI_{name}", parameters, None, None)
        else:
            yield from _collective(name, operation, f"{parameters} root", *sides)


def _messages() -> Iterator[Call]:
    send = Side("buf", "count", "datatype", envelope=("dest", "tag"))
    receive = replace(send, envelope=("source", "tag"))
    kinds = dict.fromkeys(["Send", "Ssend", "Bsend", "Rsend"], "dest") | {"Recv": "source"}
    for name, peer in kinds.items():
        call = declared(
            name, f"buf count datatype {peer} tag comm", operation=Operation.SEND, send=send
        )
        if name == "Recv":
            call = replace(call, operation=Operation.RECV, send=None, receive=receive)
        signature = f"{call.signature}, request"
        prepare = replace(call, name=f"{call.name}_init", signature=signature, is_persistent=True)
        yield from all_forms(prepare, immediate=False)
        yield from all_forms(
            replace(call, signature=f"{call.signature}, status") if call.receive else call
        )
    yield from all_forms(
        declared(
            "Sendrecv",
            "sendbuf sendcount sendtype dest sendtag recvbuf recvcount recvtype source recvtag comm"
            " status",
            operation=Operation.SEND,
            send=Side("sendbuf", "sendcount", "sendtype", envelope=("dest", "sendtag")),
            receive=Side("recvbuf", "recvcount", "recvtype", envelope=("source", "recvtag")),
        )
    )
    yield from all_forms(
        declared(
            "Sendrecv_replace",
            "buf count datatype dest sendtag source recvtag comm status",
            operation=Operation.SEND,
            send=replace(send, envelope=("dest", "sendtag")),
            receive=replace(send, envelope=("source", "recvtag")),
        )
    )
    # A matched probe takes the message, so it is the receive. MPI_Mrecv only copies.
    probed = Side(envelope=("source", "tag"))
    yield declared("Probe", "source tag comm status", receive=probed)
    for name, found in [("Mprobe", ""), ("Improbe", "flag")]:
        parameters = f"source tag comm {found} message status"
        yield declared(name, parameters, operation=Operation.RECV, receive=probed)
    copied = Side("buf", "count", "datatype")
    yield from all_forms(declared("Mrecv", "buf count datatype message status", receive=copied))


def _requests() -> Iterator[Call]:
    one, some = "INT(index) >= 0", "INT(outcount)"
    for name, parameters, completes in [
        ("Wait", "requests status", ("1", "1", "NULL")),
        ("Waitall", "incount requests status", ("incount", "incount", "NULL")),
        ("Waitany", "incount requests index status", ("incount", one, "index")),
        ("Waitsome", "incount requests outcount indices status", ("incount", some, "indices")),
        ("Test", "requests flag status", ("1", "!!INT(flag)", "NULL")),
        ("Testall", "incount requests flag status", ("incount", "INT(flag) ? incount : 0", "NULL")),
        ("Testany", "incount requests index flag status", ("incount", one, "index")),
        ("Testsome", "incount requests outcount indices status", ("incount", some, "indices")),
    ]:
        yield declared(name, parameters, completes=completes)
        if name.startswith("Test"):
            # These leave the request, but its buffer is the program's again.
            which = name.removeprefix("Test")
            asked = f"Request_get_status_{which}".rstrip("_")
            given = parameters if which else parameters.replace("requests", "handle")
            yield declared(asked, given, completes=completes)
    forget = "forget_persistent(requests)"
    yield declared(
        "Request_free", "requests", role=None, completes=("1", "1", "NULL"), during=forget
    )
    yield declared("Cancel", "requests", role=None)
    yield declared("Start", "requests", after="restart(&call, 1, requests)")
    yield declared("Startall", "incount requests", after="restart(&call, incount, requests)")


def _communicators() -> Iterator[Call]:
    for name, parameters in {
        "Comm_dup": "comm",
        "Comm_dup_with_info": "comm info",
        "Comm_split": "comm color key",
        "Comm_split_type": "comm i32:split_type key info",
        "Comm_create": "comm members",
        "Cart_create": "comm i32:ndims dims periods i32:reorder",
        "Cart_sub": "comm remain_dims",
        "Graph_create": "comm i32:nnodes index edges i32:reorder",
        "Dist_graph_create": "comm i32:n sources degrees destinations weights info i32:reorder",
        "Dist_graph_create_adjacent": "comm i32:indegree sources sourceweights i32:outdegree"
        " destinations destweights info i32:reorder",
        "Intercomm_create": "comm i32:local_leader peer_comm i32:remote_leader tag",
        "Intercomm_merge": "comm i32:high",
        "Comm_create_group": "comm members tag",
    }.items():
        # The two halves of an intercommunicator come from different parents.
        parent = "0" if name == "Intercomm_create" else "it->communicator"
        made = f"meet_communicator(handle_at(newcomm, 0), {parent})"
        call = declared(name, f"{parameters} newcomm", after=made)
        is_of_all = name != "Comm_create_group"
        yield replace(call, is_collective=True, operation=call.name) if is_of_all else call
    for name, parameters in {"Comm_idup": "comm", "Comm_idup_with_info": "comm info"}.items():
        made = "name_communicator(handle_at(newcomm, 0), *group, group->text)"
        call = declared(name, f"{parameters} newcomm request", after=made, is_collective=True)
        yield replace(call, operation=call.name)
    forget = "if (freed) known(COMMUNICATOR, handle_at(freed, 0))->text = 0"
    for name in ("Comm_free", "Comm_disconnect"):
        yield declared(name, "freed", role=None, during=forget)


def _others() -> Iterator[Call]:
    yield declared("Init", "argc argv", role=Role.JOIN, after="meet_world()")
    yield declared(
        "Init_thread", "argc argv i32:required provided", role=Role.JOIN, after="meet_world()"
    )
    release = "for (int left = MOST_HELD; left; left--) free_later(NULL, false)"
    yield declared("Finalize", "", role=Role.LEAVE, during=release)
    yield declared("Abort", "comm i32:errorcode", role=None)
    yield declared(
        "Type_commit", "committed", role=None, after="meet_type(handle_at(committed, 0))"
    )
    yield declared(
        "Type_dup", "oldtype newtype", role=None, after="meet_type(handle_at(newtype, 0))"
    )
    # With hints, a block may be shared, pinned or a device's.
    is_plain = "(uintptr_t)info == handles[MPI_INFO_NULL]"
    noted = f"note_block(*(void **)baseptr, size, {is_plain}, call.seen.correlation)"
    allocate = declared("Alloc_mem", "size:size info baseptr", role=Role.ALLOCATE, after=noted)
    yield replace(allocate, memory=Memory.HOST)
    yield declared(
        "Free_mem",
        "base",
        role=Role.FREE,
        memory=Memory.HOST,
        during="if (call.record)"
        " probe_memory(ID_MPI_Free_mem, call.seen.correlation, -1, base, UNKNOWN_SIZE)",
        instead="base ? free_later(base, call.record && known(BLOCK, (uintptr_t)base)->text) :",
    )


FUNCTIONS = [*_collectives(), *_messages(), *_requests(), *_communicators(), *_others()]
