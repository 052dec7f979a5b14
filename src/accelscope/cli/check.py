"""`accelscope check`"""

from typing import Annotated

import typer

from accelscope.cli.printing import FORMAT, Force, Output, chosen_format
from accelscope.cli.reading import Scheduler, Traces
from accelscope.render.output import Format, emit
from accelscope.trace.output import check_writable

_FAILED = 1


def check(
    traces: Traces,
    format: Annotated[Format | None, FORMAT] = None,
    output: Output = None,
    force: Force = False,
    top: Annotated[
        int, typer.Option("--top", min=1, metavar="N", help="The most problems in the text.")
    ] = 5,
    scheduler: Scheduler = None,
) -> None:
    """Find hangs, mismatched collectives and bad buffers. Exit 1 if there are any.

    It names the ranks that caused each problem, never those that only wait.

      accelscope record -o job.parquet -- mpiexec -n 4 ./app   # Ctrl-C if hung
      accelscope check job.parquet
      accelscope check dumps/               # PyTorch's flight recorder
    """
    from accelscope.checks.digest import digest
    from accelscope.checks.verdict import judge
    from accelscope.reduction import reduce_ranks
    from accelscope.render.check import Check

    format = chosen_format(Format, format, output)
    if output is not None:
        check_writable(output, force=force)
    reduced = reduce_ranks(traces, digest, scheduler, progress=True, spawn=True)
    result = Check(judge(reduced.results), reduced.metadata, top)
    emit(result, format, output, force)
    if result.problems:
        raise typer.Exit(_FAILED)
