"""Recording the programs beside these tests, and finding their lines."""

import os
import sys
import textwrap
from pathlib import Path

import pytest

import accelscope
from tests.support import run

PROGRAMS = Path(__file__).with_name("programs")
# Threads that spin would starve each other on a busy machine.
QUIET = {"OMP_NUM_THREADS": "1"}
OTHER_PYTHONS = os.environ.get("ACCELSCOPE_OTHER_PYTHONS", "").split()

needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="recording needs Linux")


def recorded(folder, *command, options=(), env=None, cwd=PROGRAMS, expect=0):
    """The trace, with the run as `done`."""
    path = folder / "run.parquet"
    arguments = ["record", "--force", "-o", path, *options, "--", *command]
    done = run(*arguments, env=QUIET | (env or {}), cwd=cwd, expect=expect)
    trace = accelscope.load(path)
    trace.done, trace.path = done, path
    return trace


def written(folder, code, name="program.py"):
    (folder / name).write_text(textwrap.dedent(code))
    return folder / name


def number_of(path, words):
    (number,) = (n for n, line in enumerate(path.read_text().splitlines(), 1) if words in line)
    return number


def frame(path, words, function="<module>"):
    """The one line that holds these words, as traces name it."""
    return f"{path.name}({number_of(path, words)}): {function}"


def place(path, words, function="<module>"):
    return f"{path.name}:{number_of(path, words)} in {function}"
