"""Windows, the flight recorder and the live view."""

import os
import pty
import select
import signal
import subprocess
import time

import polars as pl
import pytest

import accelscope
from accelscope.testing import build, kernel
from accelscope.trace.metadata import Window
from tests.recording.support import IMPORTS, python, recorded, rows
from tests.support import ACCELSCOPE, report, run

# For each line such as "50 other": that many launches of that kernel, then an answer.
ON_COMMAND = """
    import sys
    device = Device()
    print(flush=True)
    for line in sys.stdin:
        device.run(int(line.split()[0]), line.split()[1])
        print(flush=True)
"""


def eventually(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


class Steered:
    def __init__(self, folder, *options, code=ON_COMMAND, stderr=subprocess.DEVNULL):
        self.path = folder / "run.parquet"
        self.child = subprocess.Popen(
            [ACCELSCOPE, "record", "-o", self.path, *options, "--", *python(code)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            env=os.environ | IMPORTS | {"TMPDIR": str(folder), "TERM": "xterm"},
            bufsize=0,
        )
        self.child.stdout.readline()
        (self.spool,) = folder.glob("accelscope-spool-*")

    def launch(self, count, name="bump"):
        self.child.stdin.write(f"{count} {name}\n".encode())
        self.child.stdout.readline()

    def toggle(self, number=signal.SIGUSR1):
        before = self.edges()
        self.child.send_signal(number)
        eventually(lambda: self.edges() > before)
        time.sleep(0.05)

    def edges(self):
        return len((self.spool / "windows").read_text().split())

    def finish(self, expect=0):
        self.child.communicate(timeout=90)
        assert self.child.returncode == expect
        return accelscope.load(self.path)


def counts(trace):
    return dict(trace.kernels().select("name", "count").iter_rows())


def test_time_between_windows_is_not_idle():
    trace = build(kernel(0, 10), kernel(15, 30), kernel(1000, 1010), kernel(1012, 1020))
    trace.metadata.windows = [Window(0, 20), Window(990, 1100)]
    split = trace.device_time().row(0, named=True)
    assert (split["span_ns"], split["compute_ns"], split["idle_ns"]) == (50, 43, 7)
    assert trace.gaps()["duration_ns"].to_list() == [5, 2]


def test_a_signal_opens_and_closes_windows_and_each_is_saved_at_once(tmp_path):
    program = Steered(tmp_path, "--on-signal", "--signal", "usr2")
    for inside in (7, 5):
        program.launch(100, "other")
        program.toggle(signal.SIGUSR2)
        program.launch(inside)
        program.toggle(signal.SIGUSR2)
        eventually(program.path.exists)
    program.launch(100, "other")
    trace = program.finish()
    assert (counts(trace), trace.health) == ({"bump": 12}, {})
    recorded_ns = sum(window.end_ns - window.start_ns for window in trace.metadata.windows)
    assert len(trace.metadata.windows) == 2
    assert report(program.path)["devices"][0]["span_ns"] < recorded_ns


def test_chosen_steps_are_whole_and_no_others_are_there(tmp_path):
    code = """
        import accelscope
        device = Device()
        for step in range(12):
            accelscope.step()
            device.launch(100 + step)
        device.finish()
    """
    trace, _ = recorded(tmp_path, code, "--steps", "3:6")
    assert trace.steps().select("step", "launched").rows() == [(3, 103), (4, 104), (5, 105)]
    assert "partial" not in trace.steps()["phase"]
    assert (counts(trace), trace.health) == ({"bump": 312}, {})


def test_sampled_windows_hold_all_that_was_launched_in_them(tmp_path):
    program = Steered(tmp_path, "--delay", "0.1", "--every", "400ms", "--duration", "100ms")
    until = program.edges() + 7
    while program.edges() < until:
        program.launch(10)
    trace = program.finish()
    edges = [(each.start_ns, each.end_ns) for each in trace.metadata.windows]
    calls = rows(trace, "api", role="launch")
    assert len(calls) == counts(trace)["bump"] and trace.health == {}
    assert len(edges) >= 3 and calls["start_ns"].min() >= edges[0][0]
    assert trace.device_time()["span_ns"].item() < (edges[-1][1] - edges[0][0]) * 0.75
    assert trace.idle()["idle_ns"].sum() == trace.device_time()["idle_ns"].item()


@pytest.mark.parametrize(
    ("options", "words"),
    [(["--delay", "1h"], "No window opened"), (["--steps", "5:"], "accelscope.step()")],
)
def test_a_window_that_never_opened_is_explained(tmp_path, options, words):
    trace, done = recorded(tmp_path, "Device().run(5)", *options)
    assert counts(trace) == {} and words in " ".join(done.stderr.split())


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--duration", "soon"], "is no time"),
        (["--last", "0"], "--last must be"),
        (["--every", "1s", "--duration", "2s"], "shorter than --every"),
        (["--steps", "9:3"], "names no steps"),
        (["--steps", "1:3", "--delay", "1s"], "Leave out"),
        (["--last", "1s", "--signal", "KILL"], "Choose USR1"),
    ],
)
def test_a_bad_plan_starts_nothing(tmp_path, options, words):
    done = run("record", *options, "--", "touch", "started", expect=2, cwd=tmp_path)
    assert words in done.stderr and not list(tmp_path.iterdir())


def test_the_flight_recorder_forgets_and_saves_on_a_signal_and_a_crash(tmp_path):
    program = Steered(tmp_path, "--last", "500ms")
    program.launch(3000, "other")
    first = set(program.spool.glob("*/opencl-call.*"))
    eventually(lambda: program.launch(3000) or not all(path.exists() for path in first))
    eventually(lambda: program.launch(3000) or sum(path.exists() for path in first) <= 1)
    program.child.send_signal(signal.SIGUSR1)
    snapshot = tmp_path / "run-snapshot1.parquet"
    eventually(snapshot.exists)
    assert list(counts(accelscope.load(snapshot))) == ["bump"]
    program.launch(9, "other")
    os.kill(int(next(program.spool.glob("[0-9]*")).name.split("-")[0]), signal.SIGKILL)
    trace = program.finish(expect=-signal.SIGKILL)
    assert counts(trace)["other"] == 9 and trace.health["ended_early"] == 1
    ends = trace.events.select(end=pl.col("start_ns") + pl.col("duration_ns"))["end"]
    assert ends.max() - ends.min() <= 500_000_000


def test_a_short_run_fits_the_flight_recorder_whole(tmp_path):
    trace, _ = recorded(tmp_path, "Device().run(50)", "--last", "1h")
    assert counts(trace) == {"bump": 50} and not trace.metadata.windows


def test_a_hung_program_that_ignores_being_told_to_end_is_saved(tmp_path):
    code = """
        import signal
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        device = Device()
        device.run(5)
        print(flush=True)
        input()
    """
    program = Steered(tmp_path, "--last", "30s", code=code)
    program.child.terminate()
    eventually((tmp_path / "run-snapshot1.parquet").exists)
    assert counts(accelscope.load(tmp_path / "run-snapshot1.parquet")) == {"bump": 5}
    program.child.stdin.write(b"\n")
    assert counts(program.finish()) == {"bump": 5}


@pytest.mark.parametrize("on_terminal", [False, True])
def test_the_live_view_shows_use_and_costs_no_event(tmp_path, on_terminal):
    screen, stderr = pty.openpty() if on_terminal else os.pipe()
    os.set_blocking(screen, False)
    program = Steered(tmp_path, "--live", stderr=stderr)
    shown, launched = b"", 0
    while b"bump" not in shown or not list(program.spool.glob("parts/*.json")):
        program.launch(2000)
        launched += 2000
        assert launched < 10**7
        shown += os.read(screen, 1 << 16) if has_news(screen) else b""
    assert b"busy" in shown and b"256 B" in shown
    assert (b"\x1b[" in shown) == on_terminal
    trace = program.finish()
    assert (counts(trace), trace.health) == ({"bump": launched}, {})
    assert (b"\x1b[r" in os.read(screen, 1 << 16)) == on_terminal


def has_news(descriptor):
    return bool(select.select([descriptor], [], [], 0)[0])
