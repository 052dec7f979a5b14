"""`accelscope report`"""

from typing import Annotated

import typer

from accelscope.cli.printing import Force, FormatOption, Output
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
from accelscope.render.output import Format, emit
from accelscope.trace.output import check_writable


def report(
    traces: Traces,
    format: FormatOption = Format.TEXT,
    output: Output = None,
    force: Force = False,
    top: Annotated[
        int | None,
        typer.Option(
            min=1, help="The most rows of each table in the text: 10, or 4 for several ranks."
        ),
    ] = None,
    table: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Print just this table, whole: kernels, steps, ..."),
    ] = None,
    time: TimeCut = None,
    step: StepCut = None,
    rank: RankCut = None,
    communication: Communication = None,
    scheduler: Scheduler = None,
) -> None:
    """Say where the time went, why, and what to change."""
    if output is not None:
        check_writable(output, force=force)
    from accelscope.analysis.view import View
    from accelscope.reduction.reporting import report_on, table_of

    view = View.parse(time, joined(step), joined(rank), communication)
    if table is None:
        emit(report_on(traces, view, scheduler, top, format == Format.TEXT), format, output, force)
        return
    frame, source = table_of(traces, view, scheduler, table)
    emit(frame, format, output, force)
    show_health(source)
