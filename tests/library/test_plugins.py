import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from accelscope.testing import BackendConformance
from tests.library.support import check
from tests.recording.support import IMPORTS
from tests.support import run

EXAMPLE = Path(__file__).parents[2] / "examples" / "toy_backend"


@pytest.fixture(scope="module")
def toy_site(tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    options = ["-q", "--no-build-isolation", "--no-index", "--no-deps", "--target", site]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, EXAMPLE], check=True)
    return site


class TestOpenCL(BackendConformance):
    backend = "opencl"
    environment = IMPORTS
    workload = """
        import functools, small
        device = functools.cache(small.Device)
        def run(count): device().run(count)
        def fail(): device().fail()
        def unknown():
            assert not small.loader().clGetExtensionFunctionAddress(b"clFromTheFuture")
            small.cl.enqueue_marker(device().queue).wait()
    """


class TestToy(BackendConformance):
    backend = "toy"
    burst = 20_000
    workload = """
        import contextlib, toy_accelerator
        def run(count):
            for _ in range(count): toy_accelerator.launch(abs, 2)
        def fail():
            with contextlib.suppress(ValueError): toy_accelerator.launch(abs, 0)
    """

    @pytest.fixture(autouse=True)
    def installed(self, toy_site, monkeypatch):
        monkeypatch.setenv("PYTHONPATH", str(toy_site))

    def test_it_is_usable(self):
        # This process has already looked for plugins.
        backends = json.loads(run("doctor", "--format", "json").stdout)["backends"]
        assert {"name": "toy", "usable": True, "version": "1.0"}.items() <= backends[-1].items()


BROKEN = """
import os
from accelscope import Backend
class Broken(Backend):
    name, kinds, domains = "late", (), ()
    def status(self): os.abort()
    def environment(self, current): return {} if os.environ.get("LOOKING") else 1 / 0
    def attach(self): 1 / 0
late, not_one = Broken(), object()
"""


def test_broken_plugins_are_named_and_skipped(tmp_path):
    (tmp_path / "broken.py").write_text(BROKEN)
    (info := tmp_path / "broken-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: broken\nVersion: 1\n")
    entries = "gone = no_such_module:x\nwrong = broken:not_one\nlate = broken:late"
    (info / "entry_points.txt").write_text(f"[accelscope.backends]\n{entries}")
    env = {"PYTHONPATH": os.pathsep.join([str(tmp_path), IMPORTS["PYTHONPATH"]])}
    recording = run("record", "--", "true", env=env, cwd=tmp_path)
    inside = check("accelscope.init(); Device().run()", env=env)
    for name in ("gone", "wrong", "late"):
        assert f"Skipped the plugin {name}" in recording.stderr
        assert f"Skipped the plugin {name}" in inside.stderr
    assert "ended with status -6" in run("doctor", env=env | {"LOOKING": "1"}, cwd=tmp_path).stdout
