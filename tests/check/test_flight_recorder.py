"""Flight-recorder dumps: public ones, real ones from gloo, made-up ones and bad ones."""

import importlib.util
import json
import os
import pickle
import random
import subprocess
import sys
from pathlib import Path

import pytest

import accelscope
from accelscope.readers.flight_recorder.pickles import Refused, load_plain
from tests.check.support import blamed, checked
from tests.support import run, sample


@pytest.mark.parametrize(
    ("name", "ranks"), [("gpu_error_1st", [12, 14]), ("lock_gil_1st", [9, 14])]
)
def test_public_dumps(name, ranks):
    folder = sample(f"corpus/flight-recorder/{name}")
    assert blamed(checked(folder)) == [("hang", ranks)]


@pytest.fixture(scope="module")
def gloo(tmp_path_factory):
    if not importlib.util.find_spec("torch"):
        pytest.skip("PyTorch is not installed")
    folder = tmp_path_factory.mktemp("gloo")
    env = os.environ | {"TORCH_FR_BUFFER_SIZE": "100", "GLOO_SOCKET_IFNAME": "lo"}
    script = Path(__file__).with_name("gloo_job.py")
    subprocess.run([sys.executable, script, folder], env=env, check=True, timeout=180)
    return folder


def test_real_dumps_from_gloo(gloo):
    for form in ("pickle", "json"):
        assert not accelscope.load(gloo / "healthy" / form).check().problems
        for moment in ("hung", "failed"):
            check = accelscope.load(gloo / moment / form).check()
            assert blamed(check) == [("hang", [1])]
            assert "never joined all_reduce 7 of group 0" in check.problems[0].summary
    pickled, text = (accelscope.load(gloo / "hung" / it, args=False) for it in ("pickle", "json"))
    assert pickled.events.equals(text.events)
    assert pickled.events.filter(rank=0, collective="all_gather")["bytes"].to_list() == [72]


def entry(name, number, group="0", state="scheduled", size=8, **fields):
    is_p2p = name.startswith(("send", "recv"))
    return {
        "profiling_name": f"nccl:{name}",
        "process_group": (group, ""),
        "pg_id": int(group),
        "collective_seq_id": 0 if is_p2p else number,
        "p2p_seq_id": number if is_p2p else 0,
        "is_p2p": is_p2p,
        "state": state,
        "input_sizes": [[size]],
        "output_sizes": [[size]],
        "input_dtypes": ["Float"],
        **fields,
    }


def dump(entries, ranks=3):
    config = {name: {"name": name, "ranks": str(list(range(ranks)))} for name in "01"}
    timed = [it | {"time_created_ns": 10**18 + at} for at, it in enumerate(entries)]
    return {"version": "2.9", "pg_config": config, "pg_status": {}, "entries": timed}


def check_of(folder, *ranks):
    for rank, entries in enumerate(ranks):
        (folder / f"dump_{rank}").write_bytes(pickle.dumps(dump(entries, len(ranks))))
    return accelscope.load(folder).check()


def test_queues_in_another_order(tmp_path):
    first, second = entry("all_reduce", 1), entry("all_reduce", 1, group="1")
    check = check_of(tmp_path, [first, second], [first, second], [second, first])
    assert blamed(check) == [("deadlock", [2])]


def test_both_send_first(tmp_path):
    sends = [[entry(f"send {a}->{b}", 1), entry(f"recv {a}<-{b}", 2)] for a, b in ((0, 1), (1, 0))]
    assert blamed(check_of(tmp_path, *sends)) == [("deadlock", [0, 1])]


def test_a_message_that_is_too_long(tmp_path):
    check = check_of(tmp_path, [entry("send 0->1", 1, size=9)], [entry("recv 1<-0", 1)])
    assert blamed(check) == [("count_mismatch", [0, 1])]


def test_a_mismatch_explains_the_hang(tmp_path):
    usual = [entry("all_reduce", 1), entry("broadcast", 2)]
    check = check_of(tmp_path, usual, [entry("all_reduce", 1, size=4)], usual)
    assert blamed(check) == [("count_mismatch", [1])]


def test_a_batch_has_the_state_of_its_last_entry(tmp_path):
    closing = entry("coalesced", 0, state="completed", is_p2p=True, p2p_seq_id=1)
    batches = [
        [entry(f"send {a}->{b}", 1), entry(f"recv {a}<-{b}", 1), closing]
        for a, b in ((0, 1), (1, 0))
    ]
    assert not check_of(tmp_path, *batches).problems


def test_dumps_taken_at_different_moments(tmp_path):
    done = [entry("all_reduce", it, state="completed", duration_ms=1.5) for it in range(1, 9)]
    assert not check_of(tmp_path, done[:4], done[2:], done).problems
    assert accelscope.load(tmp_path).events["duration_ns"].drop_nulls().unique().item() == 1_500_000


def test_an_unreadable_dump_is_named_and_the_rest_are_checked(tmp_path):
    check_of(tmp_path, [entry("all_reduce", 1)], [], [entry("all_reduce", 1)])
    (tmp_path / "dump_2").write_bytes((tmp_path / "dump_2").read_bytes()[:-9])
    result = checked(tmp_path)
    assert blamed(result) == [("hang", [1])]
    assert "dump_2 (is cut off" in " ".join(result["notes"])


def test_a_pickle_cannot_run_code(tmp_path):
    class Touch:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    (tmp_path / "dump_0").write_bytes(pickle.dumps(dump([]) | {"more": Touch()}))
    assert "could run code" in run("check", tmp_path / "dump_0", expect=2).stderr
    assert not (tmp_path / "ran").exists()


def doubled(times, kind):
    value = kind()
    for _ in range(times):
        value = kind([value] * 8)
    return value


START = b"\x80\x02X\x09\x00\x00\x00pg_config"


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (START + b"r\xff\xff\xff\x7f.", "damaged"),
        (START + b"X\xff\xff\xff\xffabc.", "cut off"),
        (START + b"})" + b"\x85" * 100_000 + b"Ns.", "key that is not"),
        (START + b")" + b"\x85" * 100_000 + b".", "nested deeper"),
        (START + b"]q\x00h\x00a.", "nested deeper"),
        (pickle.dumps({"pg_config": doubled(14, list)}), "repeats its own content"),
        (pickle.dumps({"pg_config": {}, "entries": [{}]}), "no 'profiling_name'"),
        (pickle.dumps(dump([entry("all_reduce", "x")])), "wrong type|laid out"),
        (b'{"pg_config": {"0": ' + b"[" * 100_000, "nested far deeper"),
        (json.dumps(dump([entry("all_reduce", 1)])).encode()[:-9], "cut off"),
    ],
    ids=range(10),
)
def test_bad_dumps_are_refused(tmp_path, content, words):
    (tmp_path / "dump_0").write_bytes(content)
    with pytest.raises(accelscope.TraceError, match=words):
        accelscope.load(tmp_path / "dump_0")


def plain_value(rng, depth=0):
    kind = rng.randrange(8 if depth < 3 else 5)
    if kind < 5:
        number = rng.randint(-(2**70), 2**70) >> rng.randrange(70)
        return [number, rng.random(), "é" * rng.randrange(300), None, rng.random() < 0.5][kind]
    items = [plain_value(rng, depth + 1) for _ in range(rng.randrange(6))]
    return [items, tuple(items), {f"k{at}": it for at, it in enumerate(items)}][kind - 5]


def test_plain_pickles_load_and_damaged_ones_never_crash():
    rng = random.Random(3)
    for _ in range(1000):
        value = plain_value(rng)
        data = bytearray(pickle.dumps(value, rng.randint(2, 5)))
        assert load_plain(bytes(data)) == json.loads(json.dumps(value))
        data[rng.randrange(len(data))] = rng.randrange(256)
        try:
            load_plain(bytes(data))
        except Refused as refusal:
            assert str(refusal)
