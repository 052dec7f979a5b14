"""AscendC's device timestamps."""

import json
import random
import re
from collections import Counter

import pytest

import accelscope
from accelscope.ascendc import HcclOperation
from tests.check import ascendc_files as files
from tests.support import run, sample

USER = 0x10001
CORE = [
    *[(0x30, 100), (0x1100, 110), (0x1101, 115), (USER, 120), (0x1020, 130), (0x1020, 135)],
    *[(0x1021, 180), (USER, 190), (0x1011, 195), (0x1040, 200)],
]
SPANS = [
    *[("TIME_STAMP_TPIPE", 2000, 0), ("ALL_REDUCE_PREPARE", 2200, 100), ("0x10001", 2400, 1400)],
    *[("WAIT", 2600, 1000), ("WAIT", 2700, 0), ("COMMIT", 3900, 0), ("FINALIZE", 4000, None)],
]


def spans(trace, stream=0):
    rows = trace.events.filter(stream=stream).sort("start_ns")
    return rows.select("name", "start_ns", "duration_ns").rows()


@pytest.mark.parametrize("write", files.FORMATS)
def test_every_format_gives_the_same_spans(write, tmp_path):
    trace = accelscope.load(write(tmp_path, [CORE, CORE]))
    assert spans(trace, 0) == spans(trace, 1) == SPANS
    assert trace.health == {"unpaired": 6}
    assert any("50 MHz" in note for note in trace.metadata.notes)
    assert json.loads(trace.events["args"][0])["pc"] == files.PC


def test_every_operation_code(tmp_path):
    codes = [it for it in HcclOperation if it != HcclOperation.MAX_TYPE]
    stamps = [(code + end, 10 * at + end) for at, code in enumerate(codes) for end in (0, 1)]
    path = files.profiler(tmp_path, [stamps], name="renamed")
    assert spans(accelscope.load(path)) == [(it.name, 200 * at, 20) for at, it in enumerate(codes)]
    totals = accelscope.load(path).device_markers().select("name", "total_ns")
    assert dict(totals.rows()) == {code.name: 20 for code in codes}
    assert re.search(r"20 ns  hccl +ALL_GATHER_PREPARE", run("report", path).stdout)


def test_the_codes_are_the_headers():
    header = sample("interfaces/ascend-hccl-dfx.h.txt")
    if not header.exists():
        pytest.skip("the vendor's header is not among the samples")
    stated = {
        name: int(code, 16) for name, code in re.findall(r"(\w+) = (0x\w+)", header.read_text())
    }
    assert stated | {"INIT": 0x1000} == HcclOperation.__members__


def test_pairing_follows_the_rule(tmp_path):
    rng = random.Random(4)
    ids = [0x1020, 0x1021, 0x1070, 0x1071, USER, USER + 1]
    cores = [[(rng.choice(ids), at) for at in range(1, rng.randint(2, 40))] for _ in range(40)]
    expected, unpaired = Counter(), 0
    for core, stamps in enumerate(cores):
        opened = {}
        for id, at in stamps:
            code = id if id >= USER else id & ~1
            if code in opened and (id >= USER or id % 2):
                expected[core, 20 * opened[code], 20 * (at - opened.pop(code))] += 1
            elif code not in opened and id == code:
                opened[code] = at
            else:
                unpaired += 1
        unpaired += len(opened)
    trace = accelscope.load(files.ring(tmp_path, cores))
    rows = trace.events.select("stream", "start_ns", "duration_ns").rows()
    assert Counter(row for row in rows if row[2]) == expected
    assert trace.health["unpaired"] == unpaired


@pytest.mark.parametrize(
    ("blocks", "names", "mhz"),
    [
        ([24 << 16 | 3, 25 << 16 | 3], ["AIC 3", "AIV 3"], 50),
        ([51, 1], ["AIC 1", "AIV 1"], 50),
        ([54 << 16 | 2, 20 << 16 | 2, 100 << 16 | 4], ["AIC 2", "AIV 2", "AIV 4"], 1000),
    ],
)
def test_cube_and_vector_cores(tmp_path, blocks, names, mhz):
    trace = accelscope.load(files.profiler(tmp_path, [CORE] * len(blocks), blocks))
    assert [track.name for track in trace.metadata.tracks] == names
    assert trace.events["start_ns"].min() == 100 * 1000 // mhz


def test_the_rate_can_be_set(tmp_path, monkeypatch):
    path = files.output(tmp_path, [CORE])
    monkeypatch.setenv("ACCELSCOPE_ASCENDC_MHZ", "1000")
    assert spans(accelscope.load(path))[1] == ("ALL_REDUCE_PREPARE", 110, 5)
    monkeypatch.setenv("ACCELSCOPE_ASCENDC_MHZ", "fast")
    assert "ACCELSCOPE_ASCENDC_MHZ is 50" in run("report", path, expect=2).stderr


def test_an_overflow_is_counted(tmp_path):
    trace = accelscope.load(files.workspace(tmp_path, [CORE], state=7))
    assert trace.health["dropped"] == 1
    assert trace.metadata.tracks[0].name == "AIV 0"


@pytest.mark.parametrize("write", [files.profiler, files.ring, files.csv, files.output])
def test_a_file_that_is_cut_off(write, tmp_path):
    write(tmp_path, [CORE])
    (path,) = (it for it in tmp_path.rglob("*") if it.is_file())
    path.write_bytes(path.read_bytes()[:-20])
    trace = accelscope.load(path)
    assert spans(trace) == SPANS[:-1]
    assert trace.health["cut_off"] == 1


def test_a_dump_with_no_stamps_says_why(tmp_path):
    with pytest.raises(accelscope.TraceError, match="ASCENDC_TIME_STAMP_ON"):
        accelscope.load(files.workspace(tmp_path, [[]]))


@pytest.mark.parametrize("write", [files.profiler, files.ring, files.output, files.csv])
def test_damage_never_crashes(write, tmp_path):
    write(tmp_path, [CORE])
    (path,) = (it for it in tmp_path.rglob("*") if it.is_file())
    whole, rng = path.read_bytes(), random.Random(5)
    for _ in range(25):
        data = bytearray(whole)
        for _ in range(4):
            data[rng.randrange(len(data))] = rng.randrange(256)
        path.write_bytes(data)
        try:
            assert len(accelscope.load(path).events) <= len(CORE)
        except accelscope.TraceError as error:
            assert path.name in str(error)
