"""`accelscope query`"""

from typing import Annotated

import typer

from accelscope.cli.printing import FORMAT, Force, Output, chosen_format
from accelscope.cli.reading import (
    Communication,
    RankCut,
    StepCut,
    TimeCut,
    Traces,
    joined,
    open_trace,
    show_health,
)
from accelscope.render.output import Format, emit
from accelscope.trace.output import check_writable

_SQL = typer.Argument(metavar="SQL", help="In DuckDB's dialect. SHOW TABLES lists the tables.")


def query(
    traces: Traces,
    sql: Annotated[str, _SQL],
    format: Annotated[Format | None, FORMAT] = None,
    output: Output = None,
    force: Force = False,
    time: TimeCut = None,
    step: StepCut = None,
    rank: RankCut = None,
    communication: Communication = None,
) -> None:
    """Run SQL over `events` and the analysis tables."""
    from accelscope.analysis.view import View
    from accelscope.querying import Query
    from accelscope.readers.parquet import is_plain

    format = chosen_format(Format, format, output)
    if output is not None:
        check_writable(output, force=force)
    with Query(sql) as prepared:
        trace = open_trace(
            traces, time, step, rank, args=prepared.reads_args, communication=communication
        )
        is_whole = (
            len(traces) == 1
            and View.parse(time, joined(step), joined(rank), communication) == View()
        )
        result = prepared.run(trace, traces[0] if is_whole and is_plain(traces[0]) else None)
    show_health(trace)
    emit(result, format, output, force)
