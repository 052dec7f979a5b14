"""Builds the stand-in GPU driver, and gives the variables with which a program finds it."""

from pathlib import Path

from tests.intel_npu.standin import building

HERE = Path(__file__).parent


def build(folder):
    return building.build(folder, HERE, "libze_standin_gpu.so.1")


def environment(driver, loader=None):
    return building.environment(driver, loader) | {"PYTHONPATH": str(HERE)}
