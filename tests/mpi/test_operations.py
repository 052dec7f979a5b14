"""What programs/everything.c leaves in a trace, under each binary interface."""

from pathlib import Path

import polars as pl
import pytest

import accelscope
from tests.mpi import launching

SOURCE = Path(__file__).parent / "programs/everything.c"


@pytest.fixture(scope="module", params=["mpich", "openmpi", "standard"])
def job(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("everything")
    if request.param == "standard":
        mpi = launching.mpi("mpich")
        program = mpi.compile(SOURCE, folder / "program", "-DMPI_ABI", library="mpi_abi")
    else:
        mpi = launching.mpi(request.param)
        program = mpi.compile(SOURCE, folder / "program")
    done = mpi.record(folder / "run.parquet", 3, program)
    trace = accelscope.load(folder / "run.parquet")
    trace.printed = {int(line[0]): line.split()[1:] for line in done.stdout.splitlines()}
    return trace


def rows(job, rank, names, *columns, **where):
    events = job.events.filter(pl.col("name").str.contains(f"^MPI_({names})$"), rank=rank, **where)
    return events.sort("correlation", "kind", "collective").select(columns).rows()


def test_the_program_computes_the_same_and_nothing_is_lost(job):
    assert [job.printed[rank][2] for rank in range(3)] == ["6"] * 3
    assert not any(job.metadata.health.values())
    assert not job.metadata.notes


def test_a_collective_has_its_arguments(job):
    addresses = [int(each, 16) for each in job.printed[1][:2]]
    columns = ["group", "group_size", "group_rank", "group_ranks", "sequence", "reduction"]
    columns += ["elements", "element_type", "in_place", "send_address", "receive_address"]
    assert rows(job, 1, "Allreduce", *columns) == [
        ("MPI_COMM_WORLD", 3, 1, "[0,1,2]", 0, "sum", 5, "MPI_DOUBLE", False, *addresses)
    ]


# The operation, its whole size, and what ranks 0 and 2 send and receive.
SIZES = {
    "Bcast": ("broadcast", 24, (None, 24), (None, 24)),
    "Reduce": ("reduce", 28, (28, None), (28, 28)),
    "Gather": ("gather", 48, (16, 48), (16, None)),
    "Scatter": ("scatter", 48, (48, 16), (None, 16)),
    "Allgather": ("all_gather", 48, (16, 48), (16, 48)),
    "Alltoall": ("all_to_all", 36, (36, 36), (36, 36)),
    "Reduce_scatter_block": ("reduce_scatter", 48, (48, 16), (48, 16)),
    "Reduce_scatter": ("reduce_scatter_v", 48, (48, 8), (48, 24)),
    "Allgatherv": ("all_gather_v", 24, (4, 24), (12, 24)),
    "Exscan": ("exclusive_scan", 8, (8, None), (8, 8)),
}


def test_each_rank_has_only_the_buffers_that_it_uses(job):
    for name, (operation, whole, first, last) in SIZES.items():
        for rank, sides in [(0, first), (2, last)]:
            found = rows(job, rank, name, "collective", "bytes", "send_bytes", "receive_bytes")
            assert found == [(operation, whole, *sides)], (name, rank)
    assert rows(job, 0, "Scatter", "in_place", "receive_address", "root") == [(True, None, 0)]


def test_vectors_are_in_bytes(job):
    columns = ["send_sizes", "send_offsets", "receive_sizes", "receive_offsets"]
    assert rows(job, 1, "Gatherv|Alltoallv|Alltoallw", *columns) == [
        (None, None, None, None),
        ("[4,8,12]", "[0,40,80]", "[8,8,8]", "[0,40,80]"),
        ("[1,4,12]", "[0,16,32]", "[4,4,4]", "[0,16,32]"),
    ]
    assert rows(job, 0, "Gatherv", *columns) == [(None, None, "[4,8,12]", "[0,40,80]")]


def test_polling_leaves_only_the_test_that_completes(job):
    ((request,),) = rows(job, 0, "Iallreduce", "request")
    assert rows(job, 0, "Test", "kind", "request") == [("api", None), ("sync", request)]


def test_a_receive_from_anyone_gets_its_real_source(job):
    message = ["peer_rank", "tag", "bytes"]
    assert rows(job, 0, "Recv", *message, "receive_bytes") == [(2, 11, 32, 400)]
    peer, request = rows(job, 0, "Irecv", "peer_rank", "request")[0]
    assert peer is None
    assert rows(job, 0, "Waitall", *message, request=request) == [(2, 12, 12)]


def test_a_type_with_gaps_has_a_size_and_no_address(job):
    assert rows(job, 2, "Send", "bytes", "element_type", "send_address") == [(32, None, None)]


def test_sendrecv_is_two_messages_less_those_to_no_one(job):
    found = [rows(job, rank, "Sendrecv", "collective", "peer_rank", "bytes") for rank in range(3)]
    assert found == [
        [("send", 1, 8)],
        [("send", 2, 8), ("recv", 0, 8)],
        [(None, None, None), ("recv", 1, 8)],
    ]


def test_a_persistent_request_is_a_message_each_time_it_starts(job):
    found = rows(job, 0, "Send_init", "collective", "peer_rank", "bytes")
    assert found == [(None, None, None), ("send", 1, 6), ("send", 1, 6)]


def test_a_persistent_collective_has_its_own_series(job):
    columns = ["group", "collective", "sequence", "bytes"]
    first, last = (rows(job, rank, "Bcast_init", *columns, kind="sync") for rank in (0, 2))
    assert first == last
    assert [row[1:] for row in first] == [("broadcast", 0, 12), ("broadcast", 1, 12)]


def test_a_cancelled_receive_says_so(job):
    assert rows(job, 0, "Wait", "status", "peer_rank", kind="sync")[0] == ("cancelled", None)


def test_communicators_are_told_apart_and_named_alike_on_every_member(job):
    scans = job.events.filter(name="MPI_Scan").group_by("elements", "group", "group_ranks")
    found = scans.agg(pl.col("rank").sort_by("group_rank")).sort("elements")
    members = [[0, 1, 2], [0, 1, 2], [2, 0], [0, 1, 2], [0, 2, 1], [0, 1, 2]]
    assert found["rank"].to_list() == members
    assert found["group_ranks"].to_list() == [str(each).replace(" ", "") for each in members]
    assert found["group"].n_unique() == 6


def test_peers_across_an_intercommunicator_are_places_in_both_groups_together(job):
    ((group, ranks, peer),) = rows(job, 1, "Send", "group", "group_ranks", "peer_rank")
    assert (ranks, peer) == ("[0,2,1]", 1)
    assert rows(job, 2, "Irecv", "group", tag=16) == [(group,)]
    assert rows(job, 2, "Wait", "peer_rank", tag=16) == [(2,)]


def test_a_block_is_allocated_freed_and_at_last_forgotten(job):
    memory = job.events.filter(kind="memory", rank=0).sort("start_ns")
    assert memory.select("role", "bytes").rows() == [
        ("allocate", 4096),
        ("free", None),
        ("allocate", None),
    ]
    assert memory["address"].n_unique() == 1
