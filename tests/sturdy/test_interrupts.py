"""Every verb gets Ctrl-C, and TERM, at random moments."""

import gzip
import json
import os
import signal
import time
from pathlib import Path

import pytest

import accelscope
from tests.graphs.models import classifier
from tests.sturdy.support import IS_FULL, ended, seeded, size, wait_until
from tests.sturdy.traces import varied

ENDLESS = "SELECT/**/sum(hash(range))FROM/**/range(10000000000000)"
# Each with about the seconds that it takes.
VERBS = {
    "convert TRACE -o x.json.gz": 2,
    "convert PACKED -o x.parquet": 1,
    "convert TRACE -o x.pftrace": 1.5,
    "report PACKED": 1,
    "report TRACE -o x.html": 2,
    "report RANKS": 3,
    "diff TRACE PACKED": 1.5,
    "check RANKS -o x.json": 3,
    f"query PACKED {ENDLESS}": 2,
    "view PACKED --no-browser": 2.5,
    "layers MODEL --runs 100000 -o x.parquet": 3,
    "layers MODEL --runs 100000 --engine onnxruntime": 3,
    "doctor --self-test": 3,
    "demo -o x.parquet": 3,
    "record -o x.parquet -- sleep 1000": 1,
}


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    trace = varied(folder / "trace.parquet", size(50_000, 300_000))
    (folder / "packed.gz").write_bytes(gzip.compress(trace.read_bytes(), 1))
    (folder / "ranks").mkdir()
    for rank in range(40):  # enough to be read by processes
        varied(folder / f"ranks/{rank}.parquet", 1000, rank)
    model = classifier(folder / "model.onnx")
    return {
        "TRACE": trace,
        "PACKED": folder / "packed.gz",
        "RANKS": folder / "ranks",
        "MODEL": model,
    }


def has_started(process):
    """Until then it is Python that starts, and its own answer to Ctrl-C is a traceback."""
    status = Path(f"/proc/{process.pid}/status").read_text()
    caught = int(status.partition("SigCgt:")[2].split()[0], 16)
    return caught >> (signal.SIGTERM - 1) & 1


def is_whole(output):
    if output.suffix == ".json":
        return json.loads(output.read_text())
    if output.suffix == ".html":
        return output.read_text().rstrip().endswith("</html>")
    if output.suffix == ".pftrace":
        from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace

        return Trace.FromString(output.read_bytes()).packet
    return "cut_off" not in accelscope.load(output).health


@pytest.mark.parametrize("case", range(size(1, 6)))
@pytest.mark.parametrize("verb", VERBS)
def test_a_verb_ends_and_leaves_nothing_half_done(inputs, place, verb, case):
    random = seeded(verb, case)
    # The demo's program is Python, and answers Ctrl-C as any recorded one would.
    is_ctrl_c = (case + list(VERBS).index(verb)) % 2 and not verb.startswith("demo")
    number = signal.SIGINT if is_ctrl_c else signal.SIGTERM
    with place.start(*(inputs.get(word, word) for word in verb.split())) as process:
        wait_until(lambda: has_started(process))
        time.sleep(random.uniform(0, VERBS[verb] if IS_FULL else 0.8))
        (os.killpg if is_ctrl_c else os.kill)(process.pid, number)
        status, _, said = ended(process)
    assert status in (0, -number, 128 + number), said
    assert "Warning" not in said
    assert all(output.stem.startswith("x") and is_whole(output) for output in place.out.iterdir())
    wait_until(lambda: not any(place.temporary.glob("accelscope*")))


def test_a_long_query_does_not_delay_the_end(inputs, place):
    with place.start("query", inputs["PACKED"], ENDLESS) as process:
        wait_until(lambda: any(place.temporary.glob("accelscope-input-*")))
        time.sleep(0.5)
        process.terminate()
        assert ended(process)[0] in (-signal.SIGTERM, 128 + signal.SIGTERM)
    assert place.leftovers() == []
