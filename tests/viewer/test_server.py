"""The command, who may ask it, and its answers."""

import shlex
import socket
import sys
import time
from base64 import b64decode
from pathlib import Path

import pytest

from accelscope.testing.builders import build, call, collective, event, kernel, memcpy
from accelscope.trace.metadata import Metadata, Window
from tests.support import report, run, sample
from tests.viewer.support import STEP, US, serving, training


def test_everything_needs_the_token(served):
    wrong = "0" * len(served.token)
    paths = ["/", "/?token=", f"/?token={wrong}", "/?token=%C3%A9", "/?ticket=", "/api/about"]
    for path in [*paths, f"/{wrong}/api/about", f"/{wrong}/page/main.js", "//api/about"]:
        response = served.get(path)
        assert response.status == 403, path
        assert served.token not in response.text
    response = served.get(f"/?token={served.token}")
    assert response.status == 200
    assert "default-src 'none'" in response.headers["Content-Security-Policy"]


def test_only_loopback_names_are_answered_on_any_port(served):
    def status(host):
        return served.get(f"/{served.token}/api/about", Host=host).status

    assert {status(host) for host in ["localhost:9", "127.0.0.1:9", "[::1]:9", "localhost"]} == {
        200
    }
    strangers = ["example.test", "localhost.example.test", "127.0.0.1.example.test:9", ""]
    assert {status(host) for host in strangers} == {403}


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_it_listens_on_loopback_alone(served):
    sockets = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
    listening = [row[1] for row in sockets if row[3] == "0A"]
    own = [address for address in listening if address.endswith(f":{served.port:04X}")]
    assert own == [f"0100007F:{served.port:04X}"]


def test_it_serves_only_its_own_files_and_questions(served):
    for path in ["page/../app.py", "page/..%2Fapp.py", "page/types.d.ts", "api/time", "api/scene"]:
        assert served.get(f"/{served.token}/{path}").status == 404, path
    assert served.get(f"/{served.token}/api/about", method="POST").status == 405


@pytest.mark.parametrize(
    "question",
    [
        "event",
        "event?event=x",
        "event?event=99999",
        "about?self=1",
        "table?name=nothing&rows=1",
        "path?step=99",
        "path?step=x",
        "at?track=99&lane=0&time=0&reach=1",
        "frame?begin=0&finish=9&width=999999999&rows=0.0",
        "frame?begin=0&finish=9&width=9&rows=0.99",
        "frame?begin=0&finish=9&width=9&rows=x",
    ],
)
def test_a_malformed_question_is_refused(served, question):
    assert served.get(f"/{served.token}/api/{question}").status == 400


def test_a_browser_gets_a_ticket_that_works_once(tmp_path):
    training().save(tmp_path / "trace.parquet")
    given = tmp_path / "given"
    keep = shlex.join(["sh", "-c", f'echo "$0" > {given}.new; mv {given}.new {given}', "%s"])
    with serving(tmp_path / "trace.parquet", browser=keep) as server:
        deadline = time.monotonic() + 120
        while not given.exists() and time.monotonic() < deadline:
            time.sleep(0.02)
        address = given.read_text().strip()
        assert server.token not in address
        path = address.removeprefix(f"http://127.0.0.1:{server.port}")
        assert server.get(path).headers["Location"] == f"/?token={server.token}"
        assert server.get(path).status == 403


def test_bad_input_is_one_line(tmp_path):
    (tmp_path / "notes.txt").write_text("no trace")
    done = run("view", tmp_path / "notes.txt", "--no-browser", expect=2)
    assert (done.stdout, done.stderr.count("\n")) == ("", 1)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = run("view", tmp_path / "notes.txt", "--port", taken.getsockname()[1], expect=2)
    assert "Address already in use" in done.stderr


def test_a_frame_is_as_large_as_the_screen_and_misses_nothing(serve):
    crowd = [kernel(10 * n, 10 * n + 5) for n in range(20_000)]
    server = serve(build(crowd, kernel(500_000, 500_001), kernel(600_000, 1_000_000, "long")))
    strip = server.ask("frame", begin=0, finish=1_000_000, width=100, rows="0.0")["strips"]["0.0"]
    assert list(b64decode(strip["shade"])) == [128] * 20 + [0] * 30 + [1] + [0] * 49
    assert (strip["boxes"], strip["labels"]) == ([[20_001, 600_000, 1_000_000, 0, 0]], ["long"])


def test_a_span_is_split_exactly_and_unrecorded_time_is_not_idle(serve):
    work = [kernel(0, 30), collective(20, 50, stream=1), memcpy(45, 70, stream=2), kernel(200, 300)]
    windows = [Window(0, 60), Window(180, 300)]
    totals = serve(build(work, metadata=Metadata(windows=windows))).ask(
        "totals", begin=10, finish=250
    )
    parts = {"compute": 70, "communication": 20, "copy": 20, "idle": 20, "unrecorded": 110}
    assert totals["devices"][0]["parts"] == parts
    rows = [(row["name"], row["count"], row["total_ns"]) for row in totals["device"]["rows"]]
    assert rows == [("kernel", 2, 70), ("all_reduce", 1, 30), ("memcpy", 1, 25)]


def test_the_call_that_hung_has_a_box_and_no_time(serve):
    server = serve(build(call(0, 1000), call(1000, None, "hung")))
    about = server.ask("about")
    strip = server.ask("frame", begin=0, finish=about["extent"], width=100, rows="0.0")
    assert (about["length"], strip["strips"]["0.0"]["labels"]) == (1000, ["call", "hung"])
    rows = server.ask("totals", begin=0, finish=about["extent"])["host"]["rows"]
    assert [(row["name"], row["total_ns"]) for row in rows] == [("call", 1000), ("hung", 0)]


def test_events_that_are_alike_keep_their_own_arguments(serve):
    server = serve(build(event("other", 5, 5, "twin", args=f'{{"n": {n}}}') for n in range(3)))
    found = sorted(server.ask("event", event=n)["args"][0][1] for n in range(3))
    assert found == ["0", "1", "2"]
    spots = [server.ask("search", text="TWIN", time=0, event=n)["spot"]["id"] for n in range(3)]
    assert spots == [1, 2, 0]


def test_the_critical_path_covers_its_step(served):
    path = served.ask("path", begin=2 * STEP + 7000 * US, finish=2 * STEP + 8000 * US)
    assert path["step"] == 2
    view = {"begin": path["begin"], "finish": path["finish"], "width": 50}
    lit = served.ask("frame", **view, rows=",".join(map(str, path["tracks"])), path=path["key"])
    shares = [b64decode(part) for parts in lit["lit"].values() for part in parts]
    assert len(shares) == 2
    assert all(255 <= sum(pixel) <= 256 for pixel in zip(*shares, strict=True))


def test_every_kernel_of_the_b200_trace_is_drawn():
    path = sample("corpus/pytorch/nvidia/tl_b200_eager.json.gz")
    with serving(path) as server:
        length = server.ask("about")["length"]
        device = server.ask("totals", begin=0, finish=length + 1)["device"]
        table = server.ask("table", name="kernels", rows=1000)["rows"]
    kernels = [row for row in device["rows"] if row["category"] != "copy"]
    assert (sum(row["count"] for row in kernels), device["more"]) == (768, 0)
    assert sum(sum(row["histogram"]["counts"]) for row in table) == 768
    total = sum(row["total_ns"] for row in report(path)["kernels"])
    assert sum(row["total_ns"] for row in kernels) == total
