from accelscope.testing import BackendConformance


class TestLevelZero(BackendConformance):
    backend = "level-zero"
    workload = "from gpu import fail, run, unknown"
