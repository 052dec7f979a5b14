import pytest

from accelscope.testing import BackendConformance


class TestIntelNpu(BackendConformance):
    backend = "intel-npu"
    work_kind = "task"
    # Each inference is a call, a task and a layer.
    burst = 334_000
    workload = """
        import functools
        from tests.intel_npu.standin.program import Npu, Request

        started = functools.cache(Npu)

        def run(count, source=b"one"):
            npu = started()
            graph = npu.graph(source)
            Request(npu, graph).run(count)
            npu.graphs[1](graph)

        def fail():
            npu = started()
            assert npu.append(npu.new("zeCommandListCreate"), None) == 0x78000005

        def unknown():
            run(1, b"odd")
    """

    @pytest.fixture(autouse=True)
    def _with_an_npu(self, npu):
        self.environment = npu

    def test_it_is_usable(self, monkeypatch):
        for name, value in self.environment.items():
            monkeypatch.setenv(name, value)
        super().test_it_is_usable()
