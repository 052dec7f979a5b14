"""Each build of mlu-ops and CNRT, from `accelscope record` to the report."""

import ctypes
import shutil
from pathlib import Path

import pytest

from accelscope.backends import cambricon
from accelscope.backends.cambricon.backend import Subscriber
from accelscope.backends.cambricon.decoder import LAUNCH
from accelscope.backends.cambricon.table import FUNCTION_TYPES, LAUNCH_EVENT
from accelscope.testing import BackendConformance
from tests.cambricon.standin.building import HERE
from tests.machines import args_of, compile_with
from tests.support import report, run, sample

NAME = "void MLUUnion1Add<float>(float*)"
THREE = "import mlu; mlu.add(None, 8, 8, 3); print(mlu.operators().standin_kernel())"


def of(machine, build):
    return {"LD_LIBRARY_PATH": str(machine.folder / build)}


def kernels(trace):
    return trace.events.filter(kind="kernel").sort("correlation")


class TestConformance(BackendConformance):
    backend = "cambricon"
    workload = """
        import mlu
        def run(count):
            queue = mlu.queue()
            mlu.add(queue, count=count)
            mlu.runtime().cnrtQueueSync(queue)
        def fail():
            assert mlu.add(None, 0)
        def unknown():
            mlu.operators().standin_publish_api(12345)
    """

    @pytest.fixture(autouse=True)
    def _on(self, machine, monkeypatch):
        machine.apply(monkeypatch, **of(machine, "events"))


def test_notifiers_time_kernels_and_the_program_sees_no_difference(machine):
    trace = machine.record("""
        import ctypes, time, mlu
        runtime = mlu.runtime()
        runtime.cnrtSetDevice(1)
        first, second, graph = mlu.queue(), mlu.queue(), mlu.queue()
        mlu.add(first, 600_000)
        mlu.add(first, 250, 64)
        runtime.cnrtInvokeKernel(ctypes.c_void_p(8), mlu.Dim(7, 1, 1), -1, None, None, second)
        runtime.cnrtQueueBeginCapture(graph, 0)
        mlu.add(graph)
        runtime.cnrtQueueSync(first)
        runtime.cnrtDeviceReset()
        mlu.add(second, 5)
        assert runtime.cnrtGetLastError() == 0 and runtime.standin_launches() == 4
        assert runtime.cnrtMalloc(ctypes.byref(graph), ctypes.c_size_t(1 << 50))
    """)
    work = kernels(trace)
    assert work["name", "duration_ns", "engine", "device", "stream"].rows() == [
        (NAME, 600_000_000, "Union1", 1, 1),
        (NAME, 250_000, "Union16", 1, 1),
        ("unnamed kernel", 7000, "Mutable", 1, 2),
        (NAME, 5000, "Union1", 1, 2),
    ]
    starts = work["start_ns"]
    assert abs(starts[1] - starts[0] - 600_000_000) < 500_000  # the clocks may seem to drift
    calls = trace.events.filter(kind="api", role="launch").sort("correlation")
    assert len(calls) == 5 and (starts[:3] >= calls["start_ns"][:3]).all()
    assert trace.events.filter(name="cnrtMalloc")["error"].to_list() == ["cnrtErrorNoMem"]
    said = report(trace.path)
    assert said["kernels"][0]["total_ns"] == 600_255_000 and said["health"] == {}


@pytest.mark.parametrize("build", ["public", "events", "silent", "alone"])
def test_each_launch_counts_once_with_all_that_the_event_has(machine, build):
    trace = machine.record(THREE, **of(machine, build))
    work = kernels(trace)
    assert work["name", "grid_x", "grid_y", "grid_z", "engine"].rows() == [
        (NAME, 8, 2, 3, "Union2")
    ] * 3  # fmt: skip
    assert args_of(work)[0] == {"ktype": 8, "kernel": int(trace.done.stdout), "args": 0x1230}
    assert len(trace.events.filter(kind="api", role="launch")) == 3
    text, is_timed = trace.done.stderr, build in ("public", "events")
    said = " ".join(text.split())
    assert work["duration_ns"].to_list() == [8000 if is_timed else None] * 3
    assert ("no durations" in said) != is_timed
    assert [each["count"] for each in trace.report().to_dict()["kernels"]] == [3]
    assert ("commit 73adc65d of branch r1.11" in said) == (build != "public")
    assert ("API event succeeded but stayed silent" in said) == (build != "public")
    assert ("launch event succeeded but stayed silent" in said) == (build == "silent")
    assert "forgot unsubscribe" not in trace.done.stderr


def test_a_library_that_holds_its_own_runtime_counts_once(machine):
    work = kernels(machine.record(THREE, **of(machine, "static")))
    assert work["duration_ns"].to_list() == [None, 8000, 8000]


def test_the_api_event_and_the_subscribers(machine):
    program = """
        import accelscope, mlu
        from accelscope.backends.cambricon.backend import BACKEND
        seen = []
        with accelscope.subscribe(seen.append):
            mlu.operators().standin_publish_api(41)
            mlu.add(None, 9)
        assert seen[1].arguments == {"index": 41} and seen[1].result is seen[3].result is None
        kernel = mlu.operators().standin_kernel()
        assert seen[2].arguments == {"kernel": kernel, "dim": (9, 2, 3), "ktype": 4, "args": 0x1230}
        assert seen[2].grid == (9, 2, 3) and "Add" in seen[2].kernel_name
        filled = [(list(it.idx), it.event_type, it.internal_fields) for it in BACKEND.subscribers]
        assert filled == [([1, 0, 0, 0], 0x2, None), ([2, 0, 0, 0], 0x1000, None)]
    """
    machine.inside(program, **of(machine, "alone"))
    trace = machine.record(program, **of(machine, "alone"))
    event = trace.events.filter(name="mlu-ops API 41")
    assert args_of(event) == [{"index": 41}] and event["result", "error"].row(0) == (None, None)
    assert "silent" not in trace.done.stderr


def test_a_refused_subscription_and_timing_switched_off(machine):
    changes = {"STANDIN_REFUSE": "1", "ACCELSCOPE_CAMBRICON_TIMES": "off"}
    trace = machine.record(THREE, **of(machine, "events"), **changes)
    assert any("refused with MLUOP_STATUS_BAD_PARAM" in note for note in trace.metadata.notes)
    assert len(kernels(trace)) == 3 and trace.health == {"untimed": 3}


def test_a_linked_program_and_its_log(machine, tmp_path):
    source, libraries = tmp_path / "main.c", machine.folder / "events"
    source.write_text("int mluOpAdd(); int main(void) { return mluOpAdd((void *)0, 4, 1, 2L); }")
    flags = [f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lmluops"]
    compile_with("cc", source, tmp_path / "main", *flags)
    trace = machine.record([tmp_path / "main"], "--log", "calls", **of(machine, "events"))
    assert kernels(trace)["name"].to_list() == [NAME] * 2
    assert "dim=(4, 2, 3), ktype=1" in trace.done.stderr and "= cnrtSuccess" in trace.done.stderr
    assert "forgot" not in trace.done.stderr and "launch event" not in trace.done.stderr


def test_without_the_toolkit_nothing_is_preloaded(tmp_path):
    assert "cambricon.so" not in run("record", "-o", tmp_path / "run.parquet", "--", "env").stdout


def test_doctor_and_the_self_test(machine):
    status = machine.status(**of(machine, "events"))
    assert status["version"] == "CNRT 6.14.1, mlu-ops commit 73adc65d branch r1.11 with events"
    assert status["devices"] == ["Cambricon MLU"] * 2
    machine.self_test()


@pytest.mark.parametrize("whose", ["ours", "theirs"])
def test_sizes_and_offsets(whose, tmp_path):
    header = HERE / "events.h"
    if whose == "theirs":
        header = sample("interfaces/cambricon-mlu-op-internal-api.h.txt")
        if not header.exists():
            pytest.skip("the samples hold no interfaces/")
        shutil.copy(HERE / "cnrt.h", tmp_path / "mlu_op.h")
    event = "struct mluOpEventParamCnrtInvokeKernel"
    claims = [f"sizeof({event}) == 32", "sizeof(mluOpSubscriber_t) == 32", "sizeof(dim3) == 12"]
    for name, offset in {"kernel": 0, "dim": 8, "ktype": 20, "args": 24}.items():
        assert LAUNCH.fields[name][1] == offset
        claims += [f"offsetof({type_}, {name}) == {offset}" for type_ in (event, "launch")]
    for name, offset in {"idx": 0, "event_type": 16, "internal_fields": 24}.items():
        assert getattr(Subscriber, name).offset == offset
        claims.append(f"offsetof(mluOpSubscriber_t, {name}) == {offset}")
    assert ctypes.sizeof(Subscriber) == LAUNCH_EVENT.layout.size == 32
    assert sorted(FUNCTION_TYPES) == [-1, 1, 2, 4, 8, 16, 32, 64]
    probe = Path(cambricon.__file__).parent
    lines = ['#include "cambricon.h"', f'#include "{header}"']
    lines += [f'_Static_assert({claim}, "");' for claim in claims]
    (tmp_path / "claims.c").write_text("\n".join(lines))
    folders = [probe, tmp_path, probe.parents[1] / "spool", probe.parents[1] / "spool/kit"]
    flags = [f"-I{folder}" for folder in folders]
    compile_with("cc", tmp_path / "claims.c", tmp_path / "claims.o", "-fsyntax-only", *flags)
