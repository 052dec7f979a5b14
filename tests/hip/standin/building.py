"""Builds the stand-ins against AMD's own headers."""

import os
from pathlib import Path

import pytest

from tests.machines import build_library

HERE = Path(__file__).parent


def header_folder():
    if "ACCELSCOPE_HIP_HEADERS" not in os.environ:
        pytest.skip("ACCELSCOPE_HIP_HEADERS is not set")
    return Path(os.environ["ACCELSCOPE_HIP_HEADERS"])


def flags():
    return ["-w", "-D__HIP_PLATFORM_AMD__", f"-I{header_folder()}", f"-I{HERE}"]


def build(folder):
    """Returns the environment in which programs find the stand-ins."""
    build_library(HERE / "sdk.cpp", folder / "lib/librocprofiler-sdk.so.1", *flags(), "-ldl")
    build_library(HERE / "runtime.cpp", folder / "lib/libamdhip64.so", *flags(), "-ldl")
    return {"ROCM_PATH": str(folder), "PYTHONPATH": str(HERE)}
