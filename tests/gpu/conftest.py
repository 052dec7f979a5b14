"""These files need an NVIDIA GPU. They are named check_*, so only `make gpu-check` runs them."""

import os
import subprocess
import sys

import pytest

import accelscope


@pytest.fixture(scope="session", autouse=True)
def gpu():
    cuda = accelscope.backend("cuda")
    if not cuda.usable:
        pytest.exit(f"gpu-check needs an NVIDIA GPU that can be recorded: {cuda.reason}", 2)


@pytest.fixture
def execute():
    def run(*command, expect=0, **env):
        done = subprocess.run(
            list(map(str, command)),
            env=os.environ | env,
            capture_output=True,
            text=True,
            timeout=180,
        )
        assert done.returncode == expect, done.stderr
        return done.stdout

    return run


@pytest.fixture
def recorded(execute, tmp_path):
    """Returns the trace and what the program printed."""

    def record(*command, options=(), **settings):
        path = tmp_path / "run.parquet"
        launcher = [sys.executable, "-m", "accelscope", "record", "--force", "-o", path]
        printed = execute(*launcher, *options, "--", *command, **settings)
        return accelscope.load(path), printed

    return record
