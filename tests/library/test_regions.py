import sys
import textwrap

import accelscope
from tests.library.support import check
from tests.recording.support import bare, recorded, rows


def test_any_number_of_regions_and_no_files_left(tmp_path):
    check(
        """
        accelscope.init()
        device = Device()
        device.run(1)
        with accelscope.record("first.parquet") as first:
            device.run(2)
            with accelscope.record() as nested:
                device.launch(3)  # not waited for
        device.run(4)
        again = accelscope.record()
        for count in (5, 6):
            again.start()
            device.run(count)
            assert again.stop().kernels()["count"].item() == count
        assert first.trace.kernels()["count"].item() == 5
        assert nested.trace.kernels()["count"].item() == 3
        assert nested.trace.devices[0].name and not nested.trace.health
        assert "bump" in first.trace._repr_html_()
        with pytest.raises(accelscope.AccelscopeError, match="exists"):
            accelscope.record("first.parquet").start()
        """,
        cwd=tmp_path,
        env={"TMPDIR": str(tmp_path)},
    )
    assert [path.name for path in tmp_path.iterdir()] == ["first.parquet"]
    assert len(rows(accelscope.load(tmp_path / "first.parquet"), "kernel")) == 5


def test_a_region_under_the_command_line_leaves_both_whole(tmp_path):
    trace, done = recorded(
        tmp_path,
        """
        import accelscope, time
        device = Device()
        device.run(30_000)
        with accelscope.record() as recording:
            device.run(60_000)
            time.sleep(1)
        device.run(7)
        print(recording.trace.kernels()["count"].item())
        """,
    )
    assert (done.stdout, len(rows(trace, "kernel")), trace.health) == ("60000\n", 90_007, {})


def test_too_late_says_so():
    check(
        """
        Device()
        with pytest.raises(accelscope.TooLateError, match=r"too late.*OpenCL.*init\\(\\)"):
            accelscope.record()
        accelscope.init(backends=["nvtx"])
        with accelscope.record() as recording:
            accelscope.mark("still works")
        assert len(recording.trace.events) == 1
        """
    )
    check(
        """
        import nvtx
        nvtx.mark("early")
        with pytest.raises(accelscope.TooLateError, match="NVTX"):
            accelscope.init()
        """
    )


def test_a_recording_is_saved_after_an_exception_and_at_exit(tmp_path):
    check(
        """
        accelscope.record("forgotten.parquet").start()
        with accelscope.record("raised.parquet"):
            Device().run(2)
            raise ValueError
        """,
        cwd=tmp_path,
        expect=1,
    )
    for name in ("forgotten", "raised"):
        assert len(rows(accelscope.load(tmp_path / f"{name}.parquet"), "kernel")) == 2


def test_a_forked_child_leaves_the_parents_recording_alone():
    check(
        """
        with accelscope.record() as recording, accelscope.range("parent"):
            if child := os.fork():
                assert os.waitpid(child, 0)[1] == 0
            accelscope.mark("after")
        if child:
            assert sorted(recording.trace.events["name"]) == ["after", "parent"]
        """
    )


def test_importing_changes_nothing():
    code = """
import os, sys, threading
before = dict(os.environ)
import accelscope
assert not {"numpy", "polars", "ctypes"} & sys.modules.keys()
with accelscope.range("x"), accelscope.correlate(1), accelscope.step():
    accelscope.mark("y")
assert (dict(os.environ), threading.active_count()) == (before, 1)
assert not {"numpy", "polars"} & sys.modules.keys()
"""
    bare([sys.executable, "-c", code])


def test_backends_describe_themselves_and_close():
    check(
        """
        opencl = accelscope.backend("opencl")
        assert opencl.usable and opencl.devices and "OpenCL" in opencl.version and opencl.library
        assert "kernel" in opencl.kinds and "launch" in opencl.domains
        assert all(each.usable or each.reason for each in accelscope.backends())
        seen = []
        with accelscope.record() as recording, accelscope.subscribe(seen.append, domains="launch"):
            device = Device()
            device.run(1)
            opencl.close()
            device.run(10)
            accelscope.init()
            device.run(2)
        assert recording.trace.kernels()["count"].item() == len(seen) / 2 == 3
        """
    )


def test_a_region_ends_with_its_block_while_another_thread_goes_on():
    check(
        """
        accelscope.init()
        device, done = Device(), threading.Event()
        def busy():
            while not done.is_set():
                device.launch(20)[-1].wait()
        threading.Thread(target=busy).start()
        try:
            recording = accelscope.record().start()
            time.sleep(0.1)
            accelscope.mark("last")
            events = recording.stop().events
        finally:
            done.set()
        last = events.filter(name="last")["start_ns"].item()
        calls = events.filter(kind="api")
        assert calls["start_ns"].max() < last + 10**9
        assert events.filter(kind="kernel")["correlation"].max() <= calls["correlation"].max()
        """
    )


def test_an_inner_recording_leaves_the_outer_step_open():
    check(
        """
        with accelscope.record() as outer, accelscope.step():
            with accelscope.record():
                pass
            time.sleep(0.2)
        assert outer.trace.events["duration_ns"].item() > 2 * 10**8
        """
    )


def test_a_killed_region_leaves_a_spool_that_opens(tmp_path):
    code = "accelscope.record().start(); Device().run(50); os.kill(os.getpid(), 9)"
    check(code, expect=-9, env={"TMPDIR": str(tmp_path)})
    trace = accelscope.load(*tmp_path.glob("accelscope-spool-*"))
    assert (len(rows(trace, "kernel")), trace.health) == (50, {"ended_early": 1})


def test_forked_workers_record_or_are_told_why_not(tmp_path):
    code = """
        import multiprocessing
        def worker():
            with accelscope.record() as recording:
                accelscope.mark("same")
            assert recording.trace.events["name"].item() == "same"
        def status():
            process = multiprocessing.get_context("fork").Process(target=worker)
            process.start(), process.join()
            return process.exitcode
        accelscope.mark("same")
        assert status() == 0
        worker()
        assert status() == 1
    """
    assert "spawn method" in check(code, env={"TMPDIR": str(tmp_path)}).stderr
    assert not list(tmp_path.iterdir())
    recorded(tmp_path, "import accelscope\n" + textwrap.dedent(code))


def test_a_region_states_its_window_and_has_no_note_of_it(tmp_path):
    code = f"with accelscope.record({str(tmp_path / 'x.parquet')!r}): accelscope.mark('m')"
    bare(f"import accelscope\n{code}")
    trace = accelscope.load(tmp_path / "x.parquet")
    (window,) = trace.metadata.windows
    assert window.start_ns < trace.events["start_ns"].item() < window.end_ns
    assert trace.metadata.notes == []
