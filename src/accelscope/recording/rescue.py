"""Saves a rank's recording after its launcher has killed `accelscope record` along with the rank.

mpiexec ends a job by killing each rank's whole process group, so the rescuer waits outside it.
"""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from accelscope.recording.launcher import Launch
from accelscope.recording.ranks import is_one_of_several
from accelscope.spool.root import Spool, is_running
from accelscope.trace.errors import AccelscopeError

# Its input ends without a line if we are killed. Only then does Python start.
SCRIPT = 'read dismissed || exec "$@"'


@contextmanager
def rescued_if_killed(launch: Launch, output: Path, *, force: bool) -> Iterator[None]:
    if not is_one_of_several(os.environ):
        yield
        return
    arguments = [launch.spool.path, output.absolute(), launch.name, "force" * force]
    command = ["/bin/sh", "-c", SCRIPT, "sh", sys.executable, "-P", "-m", __name__]
    rescuer = subprocess.Popen(
        [*command, *map(str, arguments)], stdin=subprocess.PIPE, start_new_session=True
    )
    launch.program.helpers.add(rescuer.pid)
    try:
        yield
    finally:
        rescuer.communicate(b"\n")


def _rescue(spool: Spool, output: Path, program: str, force: str) -> None:
    from accelscope.recording.leftover import open_spool
    from accelscope.trace import file

    if not spool.exists():
        return
    deadline = time.monotonic() + 1
    while any(map(is_running, spool.pids())) and time.monotonic() < deadline:
        time.sleep(0.01)
    trace = open_spool(spool.path)
    trace.metadata.program = program
    file.write(trace, output, force=bool(force))
    spool.remove()


if __name__ == "__main__":
    try:
        _rescue(Spool(Path(sys.argv[1])), Path(sys.argv[2]), *sys.argv[3:])
    except AccelscopeError as error:
        sys.exit(f"accelscope: {error} The recording is kept in {sys.argv[1]}.")
