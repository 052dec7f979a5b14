from pathlib import Path

from tests.machines import build_library

HERE = Path(__file__).parent


def build(folder):
    """Returns the environment in which programs find the stand-ins."""
    libraries = folder / "lib64"
    build_library(HERE / "profapi.c", libraries / "libprofapi.so")
    build_library(HERE / "runtime.c", libraries / "libascendcl.so", "-lprofapi")
    build_library(HERE / "mspti.c", libraries / "libmspti.so", "-ldl")
    return {"ASCEND_HOME_PATH": str(folder), "PYTHONPATH": str(HERE)}
