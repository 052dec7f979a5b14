"""`accelscope report`"""

from typing import Annotated

import typer

from accelscope.cli.completing import table_names
from accelscope.cli.printing import FORMAT, Force, Output, chosen_format
from accelscope.cli.reading import (
    Communication,
    RankCut,
    Scheduler,
    StepCut,
    TimeCut,
    Traces,
    joined,
    show_health,
)
from accelscope.render.output import ReportFormat, emit
from accelscope.trace.errors import AccelscopeError
from accelscope.trace.output import check_writable


def report(
    traces: Traces,
    format: Annotated[ReportFormat | None, FORMAT] = None,
    output: Output = None,
    force: Force = False,
    top: Annotated[
        int | None,
        typer.Option(
            min=1,
            metavar="N",
            help="The most rows of each table in the text: 10; fewer for several ranks.",
        ),
    ] = None,
    table: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Print just this table, whole: kernels, steps, ...",
            autocompletion=table_names,
        ),
    ] = None,
    time: TimeCut = None,
    step: StepCut = None,
    rank: RankCut = None,
    communication: Communication = None,
    scheduler: Scheduler = None,
) -> None:
    """Say where the time went, why, and what to change.

    A trace is accelscope's own, or one from PyTorch, JAX, Nsight Systems, ROCm,
    Ascend or OpenVINO, or any Chrome JSON. Several ranks get a one-screen
    report, and --rank N gives the whole one for a rank.

      accelscope report run.parquet
      accelscope report logs/ --rank 0 -o rank0.html
      accelscope report trace.json.gz --table kernels -o kernels.csv
    """
    format = chosen_format(ReportFormat, format, output)
    if table is not None and format == ReportFormat.HTML:
        raise AccelscopeError("--table prints a whole table as text, json or csv, not as html.")
    if output is not None:
        check_writable(output, force=force)
    from accelscope.analysis.view import View
    from accelscope.reduction.reporting import report_on, table_of

    view = View.parse(time, joined(step), joined(rank), communication)
    if table is None:
        emit(report_on(traces, view, scheduler, top, format), format, output, force)
        return
    frame, source = table_of(traces, view, scheduler, table)
    emit(frame, format, output, force)
    show_health(source)
