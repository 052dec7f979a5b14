"""The values that the shell offers for an option. Each loads its registry only when asked."""


def backend_names(incomplete: str) -> list[str]:
    """The next name of a list with commas."""
    from accelscope.backends.registry import all_backends

    chosen, comma, _ = incomplete.rpartition(",")
    return [chosen + comma + name for name in all_backends() if name not in chosen.split(",")]


def table_names() -> list[str]:
    from accelscope.findings.tables import TABLES

    return sorted(TABLES)


def engine_names() -> list[str]:
    from accelscope.graphs.engines import ONNXRUNTIME, OPENVINO

    return [OPENVINO, ONNXRUNTIME]
