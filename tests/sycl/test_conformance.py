from accelscope.testing import BackendConformance


class TestSycl(BackendConformance):
    backend = "sycl"
    # Each launch is some twenty records: SYCL's calls, OpenCL's beneath them, and the kernel.
    burst = 50_000
    workload = """
        from queues import fail, notify, run

        def unknown():
            notify(b"urEnqueueSomethingNew")
    """
