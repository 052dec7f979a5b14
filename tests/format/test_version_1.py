"""Format version 1 is frozen. If a test here fails, mend the code: never write the files again."""

import json
from pathlib import Path

import polars as pl
import pytest

import accelscope
from accelscope.trace.file import FORMAT_VERSION
from accelscope.trace.kinds import Kind, Memory, Role
from tests.support import run

KEPT = Path(__file__).with_name("version-1.parquet")
# What the file holds, written down beside it. Rows leave out their nulls.
EXPECTED = json.loads(KEPT.with_suffix(".json").read_text())


def assert_whole(trace):
    rows = trace.events.sort("start_ns", nulls_last=True).to_dicts()
    assert [{key: it for key, it in row.items() if it is not None} for row in rows] == EXPECTED[
        "rows"
    ]
    assert {name: str(trace.events[name].dtype) for name in EXPECTED["types"]} == EXPECTED["types"]
    assert_holds(trace.metadata.to_dict(), EXPECTED["metadata"])


def assert_holds(found, expected):
    """Later releases may have more keys."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_holds(found[key], value)
    elif isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_holds(*pair)
    else:
        assert found == expected


def rewritten(path, change, **columns):
    footer = json.loads(pl.read_parquet_metadata(KEPT)["accelscope"])
    change(footer)
    events = pl.read_parquet(KEPT).with_columns(**columns)
    events.write_parquet(path, metadata={"accelscope": json.dumps(footer)})
    return path


def test_it_opens_whole_and_is_saved_whole(tmp_path):
    assert_whole(trace := accelscope.load(KEPT))
    trace.save(tmp_path / "again.parquet")
    assert_whole(accelscope.load(tmp_path / "again.parquet"))


def test_it_can_be_analysed():
    trace = accelscope.load(KEPT)
    assert [row["name"] for row in trace.report().to_dict()["kernels"]] == EXPECTED["kernels"]
    assert trace.check().to_text()


def test_its_checksum_is_still_checked(tmp_path):
    content = bytearray(KEPT.read_bytes())
    content[100] ^= 1
    (tmp_path / "changed.parquet").write_bytes(content)
    with pytest.raises(accelscope.TraceError, match="checksum"):
        accelscope.load(tmp_path / "changed.parquet")


@pytest.mark.skipif(FORMAT_VERSION > 1, reason="keep a file of the new version too")
@pytest.mark.parametrize(("column", "words"), [("kind", Kind), ("role", Role), ("memory", Memory)])
def test_a_new_word_needs_a_new_version(column, words):
    assert set(words) == {row[column] for row in EXPECTED["rows"] if column in row}


def test_what_a_later_release_adds_is_passed_over(tmp_path):
    def add(footer):
        footer["weather"] = "fair"
        footer["health"]["overheated"] = 2
        for key in ("devices", "tracks", "clocks", "windows"):
            footer[key][0]["colour"] = "green"

    trace = accelscope.load(rewritten(tmp_path / "later.parquet", add, watts=pl.lit(300)))
    assert_whole(trace)
    assert "overheated: 2" in trace.report().to_text()


def test_a_newer_version_is_named(tmp_path):
    def renew(footer):
        footer.clear()
        footer["format_version"] = FORMAT_VERSION + 1

    path = rewritten(tmp_path / "newer.parquet", renew, kind=pl.lit("qubit"))
    assert run("report", path, expect=2).stderr == (
        f"accelscope: {path} has format version {FORMAT_VERSION + 1}, and this accelscope reads "
        f"up to {FORMAT_VERSION}. Upgrade accelscope.\n"
    )
