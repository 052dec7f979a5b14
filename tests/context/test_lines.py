"""The line of Python behind blocking calls and idle gaps, with no framework."""

import sys
from collections import Counter

import polars as pl
import pytest

from tests.context.support import (
    OTHER_PYTHONS,
    PROGRAMS,
    frame,
    needs_linux,
    number_of,
    place,
    recorded,
    written,
)

pytestmark = needs_linux
STALLING = PROGRAMS / "stalling.py"


@pytest.fixture(scope="module")
def stalling(tmp_path_factory):
    return recorded(tmp_path_factory.mktemp("stalling"), sys.executable, STALLING)


def test_every_blocking_call_has_its_line(stalling):
    waits = dict(stalling.lines().filter(pl.col("waits") > 0).select("frame", "waits").rows())
    assert waits[frame(STALLING, "queue.finish")] == 6
    assert waits[frame(STALLING, "enqueue_copy")] >= 6


def test_every_kernel_has_its_line(stalling):
    assert Counter(stalling.attribution().filter(kind="kernel")["frame"]) == {
        frame(STALLING, "(1024,)"): 6,
        frame(STALLING, "(512,)"): 6,
    }


def test_idle_gaps_have_the_line_that_ran_in_them(stalling):
    idle = stalling.lines().filter(pl.col("idle_ns") > 0)["frame"]
    thinking = f"stalling.py({number_of(STALLING, 'number * number')}): "
    assert frame(STALLING, "time.sleep") in idle
    assert idle.str.starts_with(thinking).any()
    assert frame(STALLING, "time.sleep") in stalling.gaps()["frame"]
    assert place(STALLING, "time.sleep") in stalling.idle()["name"]
    text = stalling.report().to_text()
    assert "Lines of Python" in text
    assert "untraced" not in text.partition("Device time")[0]


VERSIONS = PROGRAMS / "versions.py"
PYTHONS = [sys.executable, *OTHER_PYTHONS]


@pytest.fixture(scope="module")
def versions(gpu, tmp_path_factory):
    """One recording of every Python in turn, in a locale that knows only ASCII."""
    folder = tmp_path_factory.mktemp("versions")
    script = 'for python; do "$python" versions.py || exit; done'
    env = as_library(gpu, folder) | {"LC_ALL": "C", "PYTHONUTF8": "1"}
    return recorded(folder, "sh", "-c", script, "sh", *PYTHONS, env=env)


def as_library(gpu, folder):
    """The stand-in's wrapper is a library, like any that lies in such a folder."""
    (folder / "site-packages").symlink_to(gpu["PYTHONPATH"])
    return gpu | {"PYTHONPATH": str(folder / "site-packages")}


@pytest.mark.parametrize("python", PYTHONS)
def test_cuda_under_each_version_of_python(python, versions):
    pid = versions.done.stdout.split()[PYTHONS.index(python)]
    events = versions.events.filter(pid=int(pid))
    assert Counter(events.filter(kind="api", role="wait")["frame"]) == {
        frame(VERSIONS, "in the parent", "wait"): 3,
        frame(VERSIONS, "on a thread", "elsewhere"): 1,
        **{f"{name}.py(301): <module>": 1 for name in ("prögram", "程序", "🚀")},
    }
    assert frame(VERSIONS, "time.sleep") in events.filter(role="sample")["name"]
    assert versions.health == {}


LAUNCHING = """
    import gpu
    gpu.synchronize()
    for _ in range(10_000):
        gpu.launch("one")
        gpu.launch("other")
    gpu.synchronize()
"""


@pytest.mark.parametrize("detail", ["phases", "operators"])
def test_a_cuda_launch_pays_for_its_line_only_in_detail(gpu, tmp_path, detail):
    program, options = written(tmp_path, LAUNCHING), ["--detail", detail]
    env = as_library(gpu, tmp_path)
    trace = recorded(tmp_path, sys.executable, program, options=options, env=env, cwd=tmp_path)
    launches = trace.events.filter(kind="api", role="launch")
    frames = {frame(program, name) if detail == "operators" else None for name in ("one", "other")}
    assert set(launches["frame"]) == frames
    where = trace.findings().filter(rule="launch-bound")["where"].item()
    assert where in (place(program, "one"), place(program, "other"))


def test_a_line_is_seen_while_a_call_keeps_the_gil(gpu, tmp_path):
    code = """
        import ctypes, gpu
        gpu.launch()
        gpu.synchronize()
        ctypes.PyDLL(None).usleep(300_000)
        gpu.launch()
        gpu.synchronize()
    """
    program, env = written(tmp_path, code), as_library(gpu, tmp_path)
    trace = recorded(tmp_path, sys.executable, program, env=env, cwd=tmp_path)
    assert trace.lines()["frame"][0] == frame(program, "usleep")


def test_the_trace_has_no_word_of_the_command_or_the_environment(gpu, tmp_path):
    code = "import gpu; gpu.launch(); key = 'hunter2'; gpu.synchronize()"
    env = as_library(gpu, tmp_path) | {"KEY": "hunter2"}
    trace = recorded(tmp_path, sys.executable, "-c", code, "hunter2", env=env)
    assert "<string>(1): <module>" in trace.events["frame"]
    assert "hunter2" not in trace.events.write_json() + repr(trace.metadata)


def test_a_file_elsewhere_keeps_its_folders_to_itself(gpu, tmp_path):
    program = written(
        tmp_path, "import ctypes\nctypes.CDLL('libcuda.so.1').cudaDeviceSynchronize()"
    )
    trace = recorded(tmp_path, sys.executable, program, env=gpu)
    assert trace.events["frame"].drop_nulls().to_list() == [
        f"{tmp_path.name}/program.py(2): <module>"
    ]


def test_the_installed_package_that_is_run_is_the_users(gpu, tmp_path):
    package = tmp_path / "site-packages/tool"
    package.mkdir(parents=True)
    code = "import ctypes\nctypes.CDLL('libcuda.so.1').cudaDeviceSynchronize()"
    written(package, code, "run.py")
    env = gpu | {"PYTHONPATH": str(package.parent)}
    trace = recorded(tmp_path, sys.executable, "-um", "tool.run", "-m", "x", env=env)
    assert trace.events["frame"].drop_nulls().to_list() == ["tool/run.py(2): <module>"]


def test_code_that_comes_and_goes_is_sampled_safely(gpu, tmp_path):
    code = """
        import ctypes, time
        driver = ctypes.CDLL("libcuda.so.1")
        source = "def work():\\n" + "    x = [n for n in range(50)]\\n" * 20 + "work()"
        for turn in range(1500):
            exec(compile(source, f"made{turn}.py", "exec"), {})
            if turn % 100 == 0:
                exec(compile("driver.cudaDeviceSynchronize()", f"wait{turn}.py", "exec"))
    """
    trace = recorded(tmp_path, sys.executable, written(tmp_path, code), env=gpu)
    waits = trace.events.filter(kind="api", role="wait").sort("start_ns")
    assert list(waits["frame"]) == [f"wait{turn}.py(1): <module>" for turn in range(0, 1500, 100)]
    assert len(trace.events.filter(role="sample"))
