import csv
import io
import subprocess
from collections import Counter

import pytest

from accelscope.findings.tables import TABLES
from accelscope.testing import allocation, build, call, kernel, launch, marker, step
from accelscope.trace.metadata import Metadata
from tests.analysis.programs import heavy, loop
from tests.support import ACCELSCOPE, report, run

HOSTILE = "=cmd()\x1b[2J\n<script>漢字" + "x" * 300


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "run.parquet"
    metadata = Metadata(health=Counter(dropped=3), notes=["A note.\x07"])
    events = [
        kernel(0, 10**8, HOSTILE, stream=9),
        marker(0, 9, HOSTILE),
        call(0, 1, HOSTILE, error=HOSTILE),
    ]
    build(loop(heavy).events, events, metadata=metadata).save(path)
    return path


def test_json_has_the_promised_keys(saved):
    result = report(saved)
    assert result["kernels"][0].items() >= {"name": HOSTILE, "count": 1, "total_ns": 10**8}.items()
    assert (
        result["devices"][0].items()
        >= {"rank": None, "device": 0, "span_ns": 10**8, "compute_ns": 10**8, "idle_ns": 0}.items()
    )
    assert (result["findings"], result["ranks"], result["health"]) == ([], [], {"dropped": 3})


def test_text_fits_80_columns_and_holds_no_control_characters(saved):
    text = run("report", saved).stdout
    assert all(
        line.isprintable() and len(line) + line.count("漢") * 2 <= 80 for line in text.splitlines()
    )
    assert r"\x1b[2J\n" in text
    assert "dropped: 3" in text
    assert "A note." in text


def test_csv_is_one_table_with_no_formulas(saved):
    rows = list(csv.DictReader(io.StringIO(run("report", saved, "--format", "csv").stdout)))
    assert (rows[0]["table"], rows[0]["total_ns"]) == ("kernels", "100000000")
    assert rows[0]["name"].startswith("'=cmd()")
    assert not any(cell.startswith("=") or "\x1b" in cell for row in rows for cell in row.values())
    assert [(row["name"], row["count"]) for row in rows if row["table"] == "health"] == [
        ("dropped", "3")
    ]


def test_one_table_can_be_asked_for(saved):
    lines = run("report", saved, "--table", "steps", "--format", "csv").stdout.splitlines()
    assert len(lines) == 7
    assert "Choose from" in run("report", saved, "--table", "nope", expect=2).stderr


def test_nothing_is_overwritten_without_force(saved, tmp_path):
    output = tmp_path / "report.txt"
    output.write_text("mine")
    assert "--force" in run("report", saved, "-o", output, expect=2).stderr
    assert output.read_text() == "mine"
    assert run("report", saved, "-o", output, "--force").stdout == ""
    assert "Device time" in output.read_text()


def test_a_plain_terminal_and_a_closed_pipe_are_no_errors(saved):
    assert "Device time" in run("report", saved, env={"PYTHONIOENCODING": "ascii"}).stdout
    command = f"{ACCELSCOPE} report {saved} | true"
    assert subprocess.run(command, shell=True, capture_output=True).stderr == b""


def test_a_notebook_shows_names_as_text():
    page = build(kernel(0, 10, "<script>alert(1)</script>"))._repr_html_()
    assert "&amp;lt;script&amp;gt;alert" in page
    assert "<script" not in page


def test_signatures_are_shortened_on_screen_only():
    name = (
        "void at::native::elementwise<4, at::native::Add<float>, std::array<char*, 3> >(int, char*)"
    )
    result = build(kernel(0, 10, name)).report()
    assert "elementwise<Add, float>" in str(result)
    assert result.to_dict()["kernels"][0]["name"] == name


@pytest.mark.parametrize(
    "events", [[], [marker(0, 5)], [call(0, None)], [allocation(0, 1, 8)], [step(0, 5, 1)]]
)
def test_a_trace_without_device_work_says_so_and_shows_its_notes(events):
    trace = build(events, metadata=Metadata(notes=["No driver was found."]))
    assert "no device work" in str(trace.report())
    assert "No driver was found." in str(trace.report())
    assert trace.report().to_dict()["devices"] == []


@pytest.mark.parametrize(
    "events",
    [
        [],
        [kernel(None, None)],
        [kernel(5, 5)],
        [kernel(0, 5, None, device=None, stream=None, pid=None, backend=None)],
        [kernel(9, 3), launch(50, 60, 1), kernel(0, 5, correlation=1), step(0, None, 1)],
        [step(0, 0, 1), step(0, 0, 2), kernel(0, 0), kernel(0, 0), kernel(0, 0)],
    ],
)
def test_every_table_keeps_its_columns_on_odd_traces(events):
    usual, odd = loop(heavy).trace(), build(events)
    for name in TABLES:
        assert getattr(odd, name)().schema == getattr(usual, name)().schema, name
    assert str(odd.report())
