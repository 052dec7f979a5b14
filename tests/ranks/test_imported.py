import json
import shutil

import pytest

import accelscope
from tests.readers.vendors.test_nsys import OTHER_TID, TID, export
from tests.support import report, sample


def torch_trace(path, rank, *events):
    header = {"distributedInfo": {"rank": rank, "world_size": 3}}
    placed = [{"ph": "X", "pid": 10 + rank, "tid": 1} | event for event in events]
    path.write_text(json.dumps(header | {"traceEvents": placed}))


def test_gloo_ranges_are_the_operations_and_the_last_rank_is_missed(tmp_path):
    inputs = {"Input Dims": [[4, 25]], "Input type": ["float"]}
    for rank, start in enumerate([1000, 9000]):
        times = {"ts": start, "dur": 10_000 - start}
        event = {"cat": "user_annotation", "name": "gloo:all_reduce", "args": inputs} | times
        torch_trace(tmp_path / f"{rank}.json", rank, event)
    result = report(tmp_path)
    assert result["ranks"][0] == {"rank": 1, "delay_ns": 8_000_000}
    assert (result["bandwidths"][0]["bytes"], result["missing_ranks"]) == (400, [2])


def test_pytorchs_peers_and_splits(tmp_path):
    group = {"Process Group Name": "1", "Group size": 2, "Process Group Ranks": "[0, 2]"}
    group |= {"dtype": "Half", "In msg nelems": 8, "Out msg nelems": 8, "device": 0, "stream": 7}
    stated = [
        {"Collective name": "send", "Rank": 1},
        {"Collective name": "all_to_allv", "Rank": 0, "In split size": "[3, 5]"},
    ]
    kernel = {"cat": "kernel", "name": "ncclDevKernel_SendRecv", "dur": 5}
    events = [kernel | {"ts": 10 * n + 1, "args": group | args} for n, args in enumerate(stated)]
    torch_trace(tmp_path / "t.json", 0, *events)
    trace = accelscope.load(tmp_path / "t.json")
    columns = trace.events.sort("start_ns").select("collective", "peer_rank", "send_sizes")
    assert columns.rows() == [("send", 1, None), ("all_to_all_v", None, "[6,10]")]
    assert trace.traffic().rows() == [(0, 2, 16 + 10, 2)]


def test_nsights_mpi_calls(tmp_path):
    threads = [TID, OTHER_TID]
    ranks = [{"globalTid": thread, "rank": rank} for rank, thread in enumerate(threads)]
    shared = {"size": 2, "groupRoot": 0, "groupRootUid": 1, "timestamp": 1}
    calls = [{"globalTid": thread, "commHandle": 70 + n} for n, thread in enumerate(threads)]
    reduced = {"textId": 0, "end": 900, "size": 128, "recvSize": 128}
    message = {"start": 1000, "end": 1010, "size": 24, "tag": 5}
    path = export(
        tmp_path / "t",
        ["MPI_Allreduce", "MPI_Send", "MPI_Irecv", "MPI_Wait"],
        MPI_RANKS=ranks,
        MPI_COMMUNICATORS=[
            shared | {"rank": n, "localRank": n, "commHandle": 70 + n} for n in (0, 1)
        ],
        MPI_COLLECTIVES_EVENTS=[calls[n] | reduced | {"start": 100 + 700 * n} for n in (0, 1)],
        MPI_P2P_EVENTS=[
            calls[0] | message | {"textId": 1, "remoteRank": 1},
            calls[1] | message | {"textId": 2, "remoteRank": 0, "requestHandle": -9},
        ],
        MPI_START_WAIT_EVENTS=[
            {"globalTid": OTHER_TID, "textId": 3, "start": 1020, "end": 1030, "requestHandle": -9}
        ],
    )
    table = accelscope.load(path).collectives()
    assert table["operation", "ranks", "bytes"].rows() == [("all_reduce", 2, 64), ("send", 2, 24)]
    assert table["delay_ns"][0] == 700


def test_nsights_processes_become_ranks_and_further_files_count_on(tmp_path):
    for name in ("after", "before"):
        shutil.copy(sample(f"corpus/nsys/nsysai_mfu_2gpu_{name}.sqlite"), tmp_path / name)
    table = accelscope.load(tmp_path / "after").collectives()
    assert len(table.filter(operation="all_to_all", ranks=2)) == 30
    assert [row["rank"] for row in report(tmp_path)["devices"]] == [0, 1, 2, 3]


def test_ascends_collectives_match_by_their_numbers():
    table = accelscope.load(sample("corpus/ascend/msinsight-text-level1")).collectives()
    assert table.select("sequence", "ranks").rows() == [(n, 2) for n in range(4)]
    assert table["delay_ns"][0] == pytest.approx(5.6e6, rel=0.01)
