from accelscope.testing import BackendConformance


class TestSycl(BackendConformance):
    backend = "sycl"
    workload = """
        from queues import ask, fail, notify, run

        def unknown():
            notify(b"urEnqueueSomethingNew")
    """

    def test_a_burst_is_whole(self, tmp_path):
        """Launches are slow on the CPU, so most of the million are questions and OpenCL's echo."""
        trace = self._record(tmp_path, "run(2000); ask(500_000); run(2000)")
        calls = trace.events.filter(kind="api")["name"].value_counts()
        many = calls.filter(calls["count"] >= 500_000)["name"]
        assert {name[2:] for name in many} == {"DeviceGetInfo", "GetDeviceInfo"}
        assert len(self._work(trace)) == 4000 and trace.health == {}
