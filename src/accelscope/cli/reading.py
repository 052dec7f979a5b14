"""What every verb that reads a TRACE shares: its argument, the cuts, and opening it."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from accelscope.api import Trace
    from accelscope.trace.data import TraceData

_PANEL = "Cuts"

Traces = Annotated[
    list[Path],
    typer.Argument(metavar="TRACE...", help="Trace files, or folders of them.", readable=False),
]
TimeCut = Annotated[
    str | None,
    typer.Option(
        "--time",
        metavar="FROM:TO",
        help="Only this time, from the first event: 10ms:2s, 10ms: or :2s.",
        rich_help_panel=_PANEL,
    ),
]
StepCut = Annotated[
    list[str] | None,
    typer.Option("--step", metavar="N", help="Only these steps: 3 or 3-5.", rich_help_panel=_PANEL),
]
RankCut = Annotated[
    list[str] | None,
    typer.Option(
        "--rank", metavar="N", help="Only these ranks: 0 or 0,2-3.", rich_help_panel=_PANEL
    ),
]
Communication = Annotated[
    list[str] | None,
    typer.Option(metavar="PATTERN", help="Count kernels with this in their names as collectives."),
]
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Read the ranks' files on this Dask cluster."),
]


def open_trace(
    paths: Sequence[Path],
    time: str | None = None,
    step: list[str] | None = None,
    rank: list[str] | None = None,
    *,
    args: bool = False,
    communication: list[str] | None = None,
) -> "Trace":
    from accelscope.loading import load

    return load(
        *paths,
        time=time,
        step=joined(step),
        rank=joined(rank),
        communication=communication,
        args=args,
        progress=True,
    )


def joined(words: list[str] | None) -> str | None:
    return ",".join(words) if words else None


def show_health(trace: "TraceData") -> None:
    """On stderr, for verbs whose result has no place for it."""
    from accelscope.trace.health import MEANINGS
    from accelscope.wording.units import printable

    counts = [f"{name}: {n:,} {MEANINGS.get(name, '')}" for name, n in trace.health.items()]
    for line in [*counts, *trace.metadata.notes]:
        typer.echo(printable(line), err=True)
