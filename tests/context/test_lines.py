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
    first, second = stalling.lines().head(2)["frame"]
    thinking = f"stalling.py({number_of(STALLING, 'number * number')}): "
    assert {first, second} & {frame(STALLING, "time.sleep")}
    assert any(each.startswith(thinking) for each in (first, second))
    assert frame(STALLING, "time.sleep") in stalling.gaps()["frame"]
    assert place(STALLING, "time.sleep") in stalling.idle()["name"]
    text = stalling.report().to_text()
    assert "Lines of Python" in text
    assert "untraced" not in text.partition("Device time")[0]


PROGRAM = """
    import os, threading, time, gpu

    def wait():
        gpu.synchronize()  # in the parent

    def elsewhere():
        gpu.synchronize()  # on a thread

    for _ in range(3):
        gpu.launch()
        wait()
        time.sleep(0.1)
    gpu.launch()  # last
    thread = threading.Thread(target=elsewhere)
    thread.start()
    thread.join()
    if not os.fork():
        os._exit(0)
    os.wait()
"""


@pytest.mark.parametrize("python", [sys.executable, *OTHER_PYTHONS])
def test_cuda_under_each_version_of_python(python, gpu, tmp_path):
    program = written(tmp_path, PROGRAM, "prögram.py")
    # The stand-in's wrapper is a library, like any that lies in such a folder.
    library = tmp_path / "site-packages"
    library.symlink_to(gpu["PYTHONPATH"])
    trace = recorded(
        tmp_path, python, program, env=gpu | {"PYTHONPATH": str(library)}, cwd=tmp_path
    )
    assert Counter(trace.events.filter(kind="api", role="wait")["frame"]) == {
        frame(program, "in the parent", "wait"): 3,
        frame(program, "on a thread", "elsewhere"): 1,
    }
    assert trace.lines()["frame"][0] == frame(program, "time.sleep")
    assert trace.health == {}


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
    trace = recorded(tmp_path, sys.executable, "-u", "-m", "tool.run", "-m", "x", env=env)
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
