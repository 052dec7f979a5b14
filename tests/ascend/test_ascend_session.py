"""Starting, leaving and losing: MSPTI's order of calls, its results and its traps."""

import shutil

import pytest

from accelscope.testing import BackendConformance
from tests.machines import compile_with
from tests.support import run

LAUNCH = "import npu; npu.launch(); print('ran')"


def kernels(trace):
    return trace.events.filter(kind="kernel")


class TestConformance(BackendConformance):
    backend = "ascend"
    workload = """
        import npu
        def run(count):
            npu.call("standin_nodes", count) if count > 10 else [npu.launch() for _ in range(count)]
            npu.wait()
        def fail():
            assert npu.launch(None)
        def unknown():
            npu.append("IQ", 99, 0)
            npu.mspti().msptiActivityFlushAll(0)
    """

    @pytest.fixture(autouse=True)
    def _on(self, machine, monkeypatch):
        machine.apply(monkeypatch)
        self.machine = machine

    def test_a_failing_call(self, tmp_path):
        """MSPTI says nothing of results."""
        trace = self._busy_run(tmp_path)
        assert trace.events.filter(name="aclrtLaunchKernel")["result"].to_list() == [None] * 2
        assert len(kernels(trace)) == 1601

    def test_subscribers_see_both_sides_of_each_launch(self):
        """Nor of kernels or arguments, and it calls back only if it was preloaded."""
        code = """
            import accelscope, npu
            seen = []
            with accelscope.subscribe(seen.append, domains=["launch", "collective"]):
                npu.launch(), npu.wait(), npu.call("HcclAllGather", 0, 0, 1, 3, "world", 1)
            npu.launch()
            assert [call.site for call in seen] == ["enter", "exit"] * 2
            assert seen[0].correlation == seen[1].correlation != seen[2].correlation
            assert seen[1].arguments == {"domain": 1, "cbid": 10, "functionName": seen[1].name}
            assert seen[2].arguments == {"domain": 2, "cbid": 3, "functionName": "HcclAllGather"}
            assert {(call.result, call.kernel_name) for call in seen} == {(None, None)}
        """
        self.machine.inside(code, LD_PRELOAD=str(self.machine.folder / "lib64/libmspti.so"))


def test_the_order_of_leaving_gets_work_that_is_still_on_the_device(machine, tmp_path):
    trace = machine.record(LAUNCH, STANDIN_LOG=str(tmp_path / "log"))
    calls = [line.split() for line in (tmp_path / "log").read_text().splitlines()]
    names = [name.removeprefix("mspti").removeprefix("Activity") for name, _ in calls]
    assert names[:3] == ["Subscribe", "RegisterCallbacks", "Enable"]
    assert names[-5:] == ["Disable", "FlushAll", "Unsubscribe", "FlushAll", "destructor"]
    enabled = [int(kind) for name, kind in calls if name.endswith("Enable")]
    assert enabled == [*range(1, 11), 12] == [int(it) for name, it in calls if "Disable" in name]
    assert len(kernels(trace)) == 1 and trace.health == {}


@pytest.mark.parametrize(
    ("call", "code", "name"),
    [
        ("msptiActivityRegisterCallbacks", 1, "INVALID_PARAMETER"),
        ("msptiSubscribe", 2, "MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED"),
        ("msptiSubscribe", 3, "MAX_LIMIT_REACHED"),
        ("msptiActivityEnable", 4, "DEVICE_OFFLINE"),
        ("msptiSubscribe", 5, "QUEUE_EMPTY"),
        ("msptiActivityEnable", 6, "WITHOUT_LD_PRELOAD"),
        ("msptiSubscribe", 999, "INNER"),
    ],
)
def test_each_result_has_its_name(machine, call, code, name):
    status = machine.status(STANDIN_REFUSE=f"{call} {code}")
    assert f"{call} failed with MSPTI_ERROR_{name} ({code})" in status["reason"]


def test_a_refusal_leaves_the_program_running(machine):
    trace = machine.record(LAUNCH, STANDIN_REFUSE="msptiSubscribe 2")
    assert trace.done.stdout == "ran\n" and trace.health == {"displaced": 1}
    assert "MSPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED" in trace.done.stderr


def test_a_library_that_aborts_is_not_preloaded(machine, tmp_path):
    (tmp_path / "lib64").mkdir()
    shutil.copy(machine.folder / "lib64/libmspti.so", tmp_path / "lib64")
    trace = machine.record(["echo", "ran"], ASCEND_HOME_PATH=str(tmp_path))
    assert trace.done.stdout == "ran\n"
    assert "libprofapi.so is not found" in trace.metadata.notes[0]


def test_without_cann_nothing_is_preloaded_or_said(tmp_path):
    done = run("record", "-o", tmp_path / "run.parquet", "--", "env")
    assert "libaccelscope_ascend" not in done.stdout and "mspti" not in done.stderr.lower()


def test_an_older_library_has_its_calls_from_callbacks(machine):
    program = "import npu; npu.call('aclnnOperator', 'Add', 1, 5); npu.wait()"
    trace = machine.record(f"{program}; npu.call('aclrtMemset', 0, 8, 1, 8)", STANDIN_KINDS="9")
    calls = trace.events.filter(kind="api").sort("start_ns")
    assert calls["name"].to_list() == ["Add", "aclrtSynchronizeStream", "aclrtMemset"]
    assert not calls["tid"].has_nulls() and trace.health == {} and trace.metadata.notes == []


def test_losses_are_counted(machine):
    trace = machine.record("""
        import npu
        npu.call("standin_nodes", 1)
        npu.append("IQQIIQQQ", 2, 123_456, 123_999, 0, 1, 1, "KERNEL_AICORE", "raw counter")
        npu.append("IQ", 13, 0)
        npu.append("IQQIIQQQ", 2, 1, 2, 0, 1, 1, "KERNEL_AICORE", "hidden")
        npu.mspti().msptiActivityFlushAll(0)
        npu.mspti().standin_lose_buffer()
    """)
    assert dict(kernels(trace)["name", "duration_ns"].rows()) == {"Add": 10, "raw counter": None}
    assert trace.health == {"untimed": 1, "dropped": 2}
    assert "kind 13" in trace.done.stderr


def test_a_window_gets_its_steps_work_whole(machine):
    program = "import accelscope, npu\nfor at in range(6): accelscope.step(), npu.launch(f'{at}')"
    trace = machine.record(program, "--steps", "2:4")
    assert sorted(kernels(trace)["name"]) == ["2", "3"] and trace.health == {}


def test_a_collective_that_never_returned(machine):
    program = (
        "import npu, signal; signal.alarm(1); npu.call('HcclAllReduce', 0, 0, 0, 4, 0, 'g', 1)"
    )
    (call,) = machine.record(program, expect=-14).events.filter(kind="api").to_dicts()
    assert (call["collective"], call["duration_ns"]) == ("all_reduce", None)


def test_a_window_that_is_closed_from_outside_counts_the_work_still_running(machine, tmp_path):
    program = """
        import os, pathlib, signal, time, npu
        def wait_for(call):
            while call not in pathlib.Path(os.environ["STANDIN_LOG"]).read_text():
                time.sleep(0.01)
        os.kill(os.getppid(), signal.SIGUSR1)
        wait_for("Enable 12")
        npu.launch("Ended"), npu.launch("Running")
        os.kill(os.getppid(), signal.SIGUSR1)
        wait_for("Disable 12")
    """
    trace = machine.record(program, "--on-signal", STANDIN_LOG=str(tmp_path / "log"))
    assert kernels(trace)["name"].to_list() == ["Ended"] and trace.health == {"unfinished": 1}


@pytest.mark.parametrize(
    ("last_kind", "kept", "health"),
    [("12", ["Before", "Meanwhile"], {}), ("8", [], {"unfinished": 1, "dropped": 1})],
)
def test_a_flush_loses_no_kernel_or_counts_it(machine, last_kind, kept, health):
    """A library without Communication records has to switch kernels off."""
    code = f"""
        import ctypes, accelscope, npu
        @ctypes.CFUNCTYPE(None)
        def meanwhile():
            npu.wait(), npu.mspti().standin_read_channel()
            npu.call("aclnnOperator", "Meanwhile", 1, 5)
        with accelscope.record() as region:
            npu.call("aclnnOperator", "Before", 1, 5)
            hook = ctypes.c_void_p.in_dll(npu.mspti(), "standin_meanwhile")
            hook.value = ctypes.cast(meanwhile, ctypes.c_void_p).value
            accelscope.flush()
        assert sorted(region.trace.events.filter(kind="kernel")["name"]) == {kept}
        assert region.trace.health == {health}, region.trace.health
    """
    machine.inside(code, STANDIN_KINDS=last_kind)


def test_forked_children_do_all_their_exit_work_although_mspti_would_hang(machine, tmp_path):
    source, libraries = tmp_path / "main.c", machine.folder / "lib64"
    source.write_text(r"""
        #include <stdio.h>
        #include <stdlib.h>
        #include <sys/wait.h>
        #include <unistd.h>
        int aclrtLaunchKernel(const char *, int, void *, long, long);
        static pid_t parent;
        static void at_exit(void) { printf(getpid() == parent ? "" : "handler "); }
        __attribute__((destructor)) static void slowly(void) {
            if (getpid() != parent) usleep(600000), printf("destructor\n");
        }
        int main(void) {
            int status;
            parent = getpid();
            atexit(at_exit);
            for (int has_used = 0; has_used < 2; has_used++) {
                if (!fork()) exit(aclrtLaunchKernel("Child", 1, 0, 0, 3) + 7);
                if (wait(&status) < 0 || status != 7 << 8) return 1;
                aclrtLaunchKernel("Parent", 1, 0, 0, 3);
            }
        }
    """)
    compile_with("cc", source, tmp_path / "main", f"-L{libraries}", "-lascendcl", "-w")
    trace = machine.record([tmp_path / "main"], LD_LIBRARY_PATH=str(libraries))
    assert trace.done.stdout == "handler destructor\n" * 2
    # The second child has its parent's subscription, and no thread that would read the device.
    assert sorted(kernels(trace)["name"]) == ["Child", "Parent", "Parent"]
    assert trace.health == {"unfinished": 1}


def test_a_program_that_uses_no_npu_keeps_its_signals_and_forks(machine):
    trace = machine.record("""
        import os, signal, sys
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
        os.kill(os.getpid(), signal.SIGTERM)
        assert signal.sigwait([signal.SIGTERM]) == signal.SIGTERM
        for leave in (sys.exit, os._exit):
            if not os.fork():
                leave(7)
            assert os.waitstatus_to_exitcode(os.wait()[1]) == 7
    """)
    assert trace.health == {} and trace.events.is_empty()


def test_a_library_that_prints_as_it_loads_is_not_preloaded(machine):
    trace = machine.record(["echo", "ran"], STANDIN_LACKS="libhccl.so")
    assert trace.done.stdout == "ran\n" and "libhccl.so: cannot open" in trace.metadata.notes[0]


def test_a_program_with_its_own_tool_keeps_it(machine):
    trace = machine.record("""
        import ctypes, npu
        npu.launch()
        assert npu.mspti().msptiSubscribe(ctypes.byref(ctypes.c_void_p()), None, None) == 0
        npu.launch()
    """)
    assert len(kernels(trace)) == 1 and trace.health == {"displaced": 1}


def test_a_linked_program_under_a_shell_and_its_log(machine, tmp_path):
    source, libraries = tmp_path / "main.c", machine.folder / "lib64"
    source.write_text("""
        int aclrtLaunchKernel(const char *, int, void *, long, long);
        int main(void) { return aclrtLaunchKernel("Linked", 1, 0, 0, 3); }
    """)
    flags = [f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lascendcl"]
    compile_with("cc", source, tmp_path / "main", *flags)
    trace = machine.record(["sh", "-c", f"(true); {tmp_path}/main; true"], "--log", "all")
    assert kernels(trace)["name"].to_list() == ["Linked"]
    assert "aclrtLaunchKernel(domain=1, cbid=10" in trace.done.stderr
    assert "device 0 stream 3] kernel Linked" in trace.done.stderr


def test_inside_a_program_that_did_not_preload(machine):
    machine.inside("""
        import threading, warnings, accelscope, npu
        accelscope.disable_domain("quiet")
        frames = []
        with accelscope.on_activity(frames.append, kinds=["marker"]), accelscope.record() as region:
            npu.call("mstxDomainMarkA", "quiet", "left out", 0)
            started = npu.call("mstxDomainRangeStartA", "loud", "kept", 0)
            accelscope.flush()
            npu.call("mstxRangeEnd", started)
            with accelscope.correlate(3):
                other = threading.Thread(target=npu.launch, args=["Other"])
                other.start(), other.join()
                npu.launch("Own")
        assert [name for frame in frames for name in frame["name"]] == ["kept"]
        work = region.trace.events.filter(kind="kernel")
        assert dict(work["name", "user_id"].rows()) == {"Other": None, "Own": 3}
        assert "MSPTI_ERROR_WITHOUT_LD_PRELOAD" in region.trace.metadata.notes[0]
        with warnings.catch_warnings(record=True) as said:
            accelscope.subscribe(print).close()
        assert "LD_PRELOAD" in str(said[0].message)
    """)


def test_doctor_and_the_self_test(machine):
    assert machine.status()["devices"] == ["Ascend910B3"] * 2
    machine.self_test()
