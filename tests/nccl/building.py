"""Builds the stand-in for NCCL, over those for CUDA."""

from pathlib import Path

from tests.cuda.standin import building as cuda

HERE = Path(__file__).parent


def build(folder):
    """Returns the environment in which programs find it, and job.py."""
    env = cuda.build(folder)
    flags = ["-shared", "-fPIC", folder / "libcuda.so.1"]
    cuda.compile_c(HERE / "standin.c", folder / "libnccl.so.2", cuda.INCLUDES[13], *flags)
    return env | {"PYTHONPATH": str(HERE)}
