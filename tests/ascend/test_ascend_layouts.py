"""What the probe assumes of MSPTI's records, held against the stand-in's header and Huawei's."""

import re

import pytest

from accelscope.backends.ascend.table import RECORDS, RESULTS, Activity
from accelscope.backends.kit.copiers import TYPES
from tests.ascend.standin.building import HERE
from tests.machines import compile_with
from tests.support import sample

STRUCTS = {"fill": "Memset", "copy": "Memcpy", "external": "ExternalCorrelation"}
SIZES = {1: 56, 2: 56, 3: 48, 4: 56, 5: 64, 6: 56, 7: 56, 8: 24, 9: 72, 10: 48, 11: 48, 12: 48}
CALLBACK_DATA = """
    callbackSite 0 functionName 8 functionParams 16 functionReturnValue 24 symbolName 32
    correlationId 40 reserved1 48 reserved2 56 correlationData 64
"""


def path_of(stream, member):
    if stream == "marker":
        return {"place": "objectId.ds.deviceId", "lane": "objectId.pt.threadId"}.get(member, member)
    if stream == "api" and member in ("processId", "threadId"):
        return f"pt.{member}"
    in_pair = stream in ("kernel", "hccl", "communication") and member in ("deviceId", "streamId")
    return f"ds.{member}" if in_pair else member


def claims(header):
    yield "sizeof(msptiCallbackData) == 72"
    for member, offset in re.findall(r"(\w+) (\d+)", CALLBACK_DATA):
        yield f"offsetof(msptiCallbackData, {member}) == {offset}"
    for record in RECORDS:
        name = STRUCTS.get(record.stream, record.stream.capitalize())
        if not re.search(rf"(?:Activity|RECORD\(){name}[;,]", header):
            continue  # Huawei's short header has no ExternalCorrelation
        yield f"sizeof(msptiActivity{name}) == {record.size}"
        for member, (type_, offset) in record.members.items():
            path = path_of(record.stream, member)
            yield f"offsetof(msptiActivity{name}, {path}) == {offset}"
            yield f"sizeof(((msptiActivity{name} *)0)->{path}) == {TYPES[type_][0][1]}"


@pytest.mark.parametrize("whose", ["ours", "theirs"])
def test_sizes_and_offsets(whose, tmp_path):
    if whose == "ours":
        header = (HERE / "mspti.h").read_text()
    elif (path := sample("interfaces/ascend-mspti.h.txt")).exists():
        header = f"/*{path.read_text()}"
    else:
        pytest.skip("the samples hold no interfaces/")
    lines = [f'static_assert({claim}, "");' for claim in claims(header)]
    assert len(lines) > 120
    (tmp_path / "claims.cpp").write_text("\n".join([header, *lines]))
    compile_with("c++", tmp_path / "claims.cpp", tmp_path / "claims.o", "-fsyntax-only", "-w")


def test_every_kind_has_its_size_and_every_byte_a_member():
    assert {kind: each.size for each in RECORDS for kind in each.kinds} == SIZES
    assert set(SIZES) == set(Activity) and len(RESULTS) == 8
    for record in RECORDS:
        end = 4
        for type_, offset in sorted(record.members.values(), key=lambda it: it[1]):
            assert offset in (0, end)
            end = offset + int(TYPES[type_][0][1])
        assert record.size - end < 8
