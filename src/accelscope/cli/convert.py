"""`accelscope convert`"""

from pathlib import Path
from typing import Annotated

import typer

from accelscope.cli.printing import Force
from accelscope.cli.reading import RankCut, StepCut, TimeCut, Traces, open_trace, show_health
from accelscope.render.export import is_export
from accelscope.trace.errors import AccelscopeError
from accelscope.trace.output import check_writable

_ENDINGS = ".parquet, .pftrace, .json or .json.gz"
_OUTPUT = typer.Option("--output", "-o", metavar="FILE", help=f"A {_ENDINGS} file.", readable=False)


def convert(
    traces: Traces,
    output: Annotated[Path, _OUTPUT],
    force: Force = False,
    time: TimeCut = None,
    step: StepCut = None,
    rank: RankCut = None,
) -> None:
    """Save traces, or a cut of them, as one small file that opens at once, or for Perfetto.

    accelscope convert logs/ -o run.parquet
    accelscope convert run.parquet --step 10-12 -o steps.pftrace
    """
    if output.suffix.lower() != ".parquet" and not is_export(output):
        raise AccelscopeError(f"Cannot tell a format from {output}. End its name with {_ENDINGS}.")
    if any(path.resolve() == output.resolve() for path in traces):
        raise AccelscopeError(f"{output} is also an input. Choose another name.")
    check_writable(output, force=force)

    from accelscope.readers.progress import bar
    from accelscope.wording.units import size

    trace = open_trace(traces, time, step, rank, args=True)
    with bar("Writing"):
        trace.save(output, force=force)
    show_health(trace)
    typer.echo(f"Wrote {output} ({size(output.stat().st_size)}).", err=True)
