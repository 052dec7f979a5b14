from pathlib import Path

from tests.machines import build_library

HERE = Path(__file__).parent
# The flags of each build of mlu-ops, and those of the runtime beside it.
BUILDS = {
    "public": ([], ["-DNOTIFIERS"]),
    "events": (["-DEXPORTED", "-DPUBLISHES"], ["-DNOTIFIERS"]),
    "silent": (["-DEXPORTED"], []),
    "alone": (["-DEXPORTED", "-DPUBLISHES", "-DALONE"], None),
}


def build(folder):
    """Returns the environment in which programs find the public build."""
    for name, (operators, runtime) in BUILDS.items():
        if runtime is not None:
            build_library(HERE / "runtime.c", folder / name / "libcnrt.so", *runtime)
        needs = [] if runtime is None else ["-lcnrt"]
        build_library(HERE / "operators.c", folder / name / "libmluops.so", *operators, *needs)
    # One library that has the runtime in it.
    whole = [HERE / "runtime.c", *BUILDS["events"][0], *BUILDS["events"][1]]
    build_library(HERE / "operators.c", folder / "static/libmluops.so", *whole)
    return {"LD_LIBRARY_PATH": str(folder / "public"), "PYTHONPATH": str(HERE)}
