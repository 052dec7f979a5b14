"""The scenarios that every backend must pass, each in a real child process."""

import json
import os
import signal
import subprocess
import sys
import textwrap
from collections.abc import Mapping
from pathlib import Path

import polars as pl

from accelscope.api import Trace
from accelscope.library.catalogue import backend
from accelscope.loading import load

_busy_runs: dict[type, Trace] = {}


class BackendConformance:
    """Subclass this as `Test...` in a pytest file, and set `backend` and `workload`."""

    backend: str
    # Python source that defines `run(count)`, which launches that many kernels and waits for
    # them, and `fail()`, which makes one call that fails. It must not start the runtime itself.
    # It may define `unknown()`, which has the runtime report what the backend does not know.
    workload: str
    environment: Mapping[str, str] = {}
    # Launches, each of which is a call and its work: a million records.
    burst = 500_000
    work_kind = "kernel"

    def test_it_is_usable(self) -> None:
        found = backend(self.backend)
        assert found.usable, found.reason
        assert self.work_kind in found.kinds

    def test_work_is_timed_and_follows_its_launch(self, tmp_path: Path) -> None:
        trace = self._busy_run(tmp_path)
        calls = self._rows(trace, "api")
        linked = self._work(trace).join(calls, on=["pid", "correlation"], suffix="_call")
        assert len(linked) == 1601
        assert linked["role_call"].eq_missing("launch").all()
        assert (linked["start_ns"] >= linked["start_ns_call"]).all(ignore_nulls=False)
        assert (linked["duration_ns"] >= 0).all(ignore_nulls=False)
        assert not linked["name"].has_nulls() and not linked["device"].has_nulls()
        assert trace.health == {}

    def test_threads(self, tmp_path: Path) -> None:
        trace = self._busy_run(tmp_path)
        assert self._work(trace)["correlation"].n_unique() == 1601
        assert self._rows(trace, "api").filter(role="launch")["tid"].n_unique() == 9

    def test_fork(self, tmp_path: Path) -> None:
        scenario = """
            import os, sys
            if not (child := os.fork()):
                run(3)
                sys.exit()
            os.waitpid(child, 0)
            run(5)
            if not (child := os.fork()):
                os._exit(0)
            os.waitpid(child, 0)
            run(2)
        """
        kernels = self._work(self._record(tmp_path, scenario))
        assert sorted(kernels["pid"].value_counts()["count"]) == [3, 7]

    def test_kill(self, tmp_path: Path) -> None:
        scenario = "import os, time; run(50); time.sleep(1); os.kill(os.getpid(), 9)"
        trace = self._record(tmp_path, scenario, -signal.SIGKILL)
        assert len(self._work(trace)) == 50
        assert trace.health["ended_early"] == 1

    def test_a_burst_is_whole(self, tmp_path: Path) -> None:
        trace = self._record(tmp_path, f"run({self.burst})")
        assert len(self._work(trace)) == self.burst
        assert trace.health == {}

    def test_a_failing_call(self, tmp_path: Path) -> None:
        trace = self._busy_run(tmp_path)
        assert self._rows(trace, "api")["error"].count() >= 1
        assert len(self._work(trace)) == 1601

    def test_an_unknown_record_costs_no_other(self, tmp_path: Path) -> None:
        if "unknown" not in self.workload:
            import pytest

            pytest.skip("the workload defines no unknown()")
        work = self._work(self._record(tmp_path, "run(2); unknown(); run(3)"))
        assert len(work) == work["duration_ns"].count() == 5

    def test_subscribers_see_both_sides_of_each_launch(self) -> None:
        scenario = """
            seen = []
            with accelscope.subscribe(seen.append, domains=["launch"], backends=[BACKEND]):
                run(3)
            run(1)
            print(json.dumps([[call.site, call.correlation, call.kernel_name] for call in seen]))
        """
        sites, correlations, names = zip(*json.loads(self._run_hooked(scenario)), strict=True)
        assert sites == ("enter", "exit") * 3
        assert correlations[::2] == correlations[1::2] and len(set(correlations)) == 3
        assert all(names)

    def test_activity_and_regions_inside_the_program(self) -> None:
        scenario = """
            frames = []
            with accelscope.on_activity(frames.append, kinds=[WORK]):
                run(4)
                with accelscope.record() as recording, accelscope.correlate(7):
                    run(6)
                accelscope.flush()
                delivered = sum(map(len, frames))
            tags = recording.trace.events.filter(kind=WORK)["user_id"].to_list()
            print(json.dumps([delivered, tags]))
        """
        assert json.loads(self._run_hooked(scenario)) == [10, [7] * 6]

    def _busy_run(self, folder: Path) -> Trace:
        """One recording serves several tests."""
        scenario = """
            import threading
            run(1)
            fail()
            threads = [threading.Thread(target=run, args=[200]) for _ in range(8)]
            for thread in threads: thread.start()
            for thread in threads: thread.join()
        """
        if type(self) not in _busy_runs:
            _busy_runs[type(self)] = self._record(folder, scenario)
        return _busy_runs[type(self)]

    def _work(self, trace: Trace) -> pl.DataFrame:
        return self._rows(trace, self.work_kind)

    def _rows(self, trace: Trace, kind: str) -> pl.DataFrame:
        return trace.events.filter(kind=kind, backend=self.backend)

    def _record(self, folder: Path, scenario: str, status: int = 0) -> Trace:
        path = folder / "conformance.parquet"
        record = [sys.executable, "-m", "accelscope", "record", "-o", str(path), "--"]
        self._run([*record, sys.executable, "-c", self._program(scenario)], status)
        return load(path)

    def _run_hooked(self, scenario: str) -> str:
        program = f"import json, accelscope\naccelscope.init()\n{self._program(scenario)}"
        return self._run([sys.executable, "-c", program], 0)

    def _program(self, scenario: str) -> str:
        parts = (f"WORK, BACKEND = {self.work_kind!r}, {self.backend!r}", self.workload, scenario)
        return "\n".join(map(textwrap.dedent, parts))

    def _run(self, command: list[str], status: int) -> str:
        environment = os.environ | dict(self.environment)
        done = subprocess.run(command, capture_output=True, text=True, env=environment, timeout=300)
        assert done.returncode == status, done.stderr
        return done.stdout
