"""`accelscope query`"""

import os
from pathlib import Path
from typing import Annotated

import typer

from accelscope.cli.printing import FORMAT, Force, Output, chosen_format
from accelscope.cli.reading import (
    Communication,
    RankCut,
    StepCut,
    TimeCut,
    joined,
    open_trace,
    show_health,
)
from accelscope.render.output import Format, emit
from accelscope.trace.errors import AccelscopeError
from accelscope.trace.output import check_writable

_WORDS = typer.Argument(
    metavar="TRACE... SQL", help="Trace files or folders, and then SQL in DuckDB's dialect."
)


def query(
    words: Annotated[list[str], _WORDS],
    format: Annotated[Format | None, FORMAT] = None,
    output: Output = None,
    force: Force = False,
    time: TimeCut = None,
    step: StepCut = None,
    rank: RankCut = None,
    communication: Communication = None,
) -> None:
    """Run SQL over `events` and the analysis tables.

    accelscope query run.parquet "SHOW TABLES"
    accelscope query run.parquet "DESCRIBE events"
    accelscope query run.parquet "SELECT name, total_ns FROM kernels LIMIT 5"
    """
    traces, sql = [Path(word) for word in words[:-1]], words[-1]
    if not traces or os.path.lexists(sql):
        raise AccelscopeError(
            'query takes a trace and then SQL, as in: accelscope query run.parquet "SHOW TABLES"'
        )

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
