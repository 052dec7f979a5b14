"""Opening traces from Python."""

import os
from collections.abc import Iterable
from pathlib import Path

from accelscope.analysis.view import View
from accelscope.api import Trace
from accelscope.readers.cuts import Numbers, Stretch
from accelscope.readers.opening import open_traces
from accelscope.readers.protocol import Wanted


def load(
    *paths: str | os.PathLike[str],
    time: Stretch | None = None,
    step: Numbers | None = None,
    rank: Numbers | None = None,
    communication: str | Iterable[str] | None = None,
    args: bool = True,
    progress: bool = False,
) -> Trace:
    """Opens files and folders, in any formats that accelscope reads, as one trace.

    `time` is "10ms:2s", or a pair of nanoseconds, from the first event. `step` and `rank` are a
    number, several, or text such as "0,2-3". Without `args`, reading is faster and that column may
    be empty. `progress` draws a bar on stderr if reading takes a while. Kernels whose names
    have a regular expression of `communication` in them count as collectives.
    """
    view = View.parse(time, step, rank, communication)
    whole = open_traces([Path(path) for path in paths], Wanted(args=args), progress=progress)
    return Trace.of(view.of(whole))
