"""accelscope record"""

import shlex
import sys
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn, TextIO

import typer

from accelscope.backends.context import DETAIL, Detail
from accelscope.cli import BAD_INPUT
from accelscope.cli.completing import backend_names
from accelscope.cli.printing import Force
from accelscope.recording.log_level import LogLevel, level_from_environment
from accelscope.recording.plan import Plan
from accelscope.trace.errors import AccelscopeError

if TYPE_CHECKING:
    from accelscope.recording.launcher import Launch
    from accelscope.recording.naming import OutputName

# Everything from the command's name on is the program's.
SETTINGS = {"allow_interspersed_args": False}
# A report on more takes gigabytes, which no one has asked for yet.
_MOST_EVENTS_TO_REPORT = 20_000_000

Output = Annotated[
    str | None,
    typer.Option(
        "--output",
        "-o",
        metavar="FILE",
        help="The trace to write; {rank} and {host} are filled in. Default: PROGRAM-TIME.parquet.",
    ),
]


def _part(metavar: str | None, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, rich_help_panel="Long runs")


def record(
    command: Annotated[list[str], typer.Argument(metavar="-- COMMAND...", help="What to run.")],
    output: Output = None,
    backends: Annotated[
        str | None,
        typer.Option(
            metavar="NAMES",
            help="Record only these, such as cuda,nvtx. Default: all.",
            autocompletion=backend_names,
        ),
    ] = None,
    all_calls: Annotated[
        bool, typer.Option("--all-calls", help="Record every CUDA call. This costs more.")
    ] = False,
    detail: Annotated[
        Detail,
        typer.Option(
            case_sensitive=False,
            help="What to record of PyTorch: its phases, or modules and operators with shapes too.",
        ),
    ] = Detail.PHASES,
    log: Annotated[
        LogLevel | None,
        typer.Option(
            case_sensitive=False,
            help="Print as it runs: what was found (basic), each call too, or device work too.",
        ),
    ] = None,
    force: Force = False,
    delay: Annotated[str | None, _part("TIME", "Start recording after this, such as 5min.")] = None,
    duration: Annotated[str | None, _part("TIME", "Record for this long, in each window.")] = None,
    every: Annotated[str | None, _part("TIME", "Open a window this often.")] = None,
    steps: Annotated[str | None, _part("A:B", "Record steps A up to, and without, B.")] = None,
    on_signal: Annotated[
        bool, _part(None, "Record nothing until the signal comes.", "--on-signal")
    ] = False,
    last: Annotated[
        str | None, _part("TIME", "Keep only this much of the end. The signal saves it at once.")
    ] = None,
    signal: Annotated[str, _part("NAME", "The signal that opens a window, or saves.")] = "USR1",
    live: Annotated[
        bool, _part(None, "Show utilisation, top kernels and memory as it runs.", "--live")
    ] = False,
) -> None:
    """Record a program, and say where its device time went. Exits as the program does.

    The program needs no edits. `accelscope doctor` lists what can be recorded.

      accelscope record -o run.parquet -- python train.py
      accelscope record --steps 100:110 --detail operators -- python train.py
      accelscope record --last 30s -- ./crashes-on-the-third-day
      mpiexec -n 4 accelscope record -o 'run-{rank}.parquet' -- ./app
    """
    names = None if backends is None else backends.replace(",", " ").split()
    log = log or level_from_environment()
    settings = {DETAIL: detail.value}
    if all_calls:
        from accelscope.backends.cuda.backend import CALLS

        settings[CALLS] = "all"
    plan = Plan.parse(
        delay=delay,
        duration=duration,
        every=every,
        steps=steps,
        last=last,
        on_signal=on_signal,
        signal_name=signal,
    )
    run_recorded(
        command,
        output,
        force=force,
        backends=names,
        log=log,
        settings=settings,
        plan=plan,
        live=live,
    )


def run_recorded(
    command: Sequence[str],
    output: str | None,
    *,
    force: bool,
    name: str | None = None,
    backends: Sequence[str] | None = None,
    log: LogLevel | None = None,
    settings: Mapping[str, str] | None = None,
    plan: Plan | None = None,
    live: bool = False,
    report_to_stdout: bool = False,
) -> NoReturn:
    if sys.platform != "linux":
        raise AccelscopeError("Recording needs Linux. Traces can be opened here.")
    from accelscope.backends.registry import for_recording
    from accelscope.recording.launcher import Launch
    from accelscope.recording.naming import OutputName
    from accelscope.recording.program import exit_as
    from accelscope.recording.rescue import rescued_if_killed

    name = name or Path(command[0]).name
    output_name = OutputName(output, name, force=force)
    output_name.check()
    launch = Launch(command, name, for_recording(backends), log, settings or {}, plan or Plan())

    with rescued_if_killed(launch, output_name.path(), force=force or launch.plan.has_windows):
        status = _follow(launch, output_name, live=live, report_to_stdout=report_to_stdout)
    exit_as(status)


def _follow(
    launch: "Launch", output_name: "OutputName", *, live: bool, report_to_stdout: bool
) -> int:
    # The heavy libraries load while the program starts.
    from accelscope.recording.program import heed_signals
    from accelscope.recording.saving import save
    from accelscope.recording.supervising import supervise

    import_module("accelscope.render.report")

    if live:
        from accelscope.render.dashboard import Dashboard

        with closing(Dashboard(launch)) as dashboard:
            status = supervise(launch, output_name, dashboard.show)
    else:
        status = supervise(launch, output_name, None)
    try:
        paths = save(launch, output_name)
        heed_signals()
        print_report(paths, sys.stdout if report_to_stdout else sys.stderr)
    except AccelscopeError as error:
        print(f"accelscope: {error}", file=sys.stderr)
        status = status or BAD_INPUT
    return status


def print_report(paths: Sequence[Path], where: TextIO) -> None:
    import polars as pl

    from accelscope.cli.reading import show_health
    from accelscope.loading import load
    from accelscope.render.report import short_report

    first, last = shlex.quote(str(paths[0])), shlex.quote(str(paths[-1]))
    saved = f"Saved. For the whole report: accelscope report {first}"
    if len(paths) > 1:
        saved = f"Saved {len(paths)} traces, from {first} to {last}."
    trace = load(*paths)
    count = trace.source.select(pl.len()).collect().item()
    with suppress(OSError):  # no one is reading
        if count <= _MOST_EVENTS_TO_REPORT:
            print(f"\n{short_report(trace)}\n", file=where, flush=True)
        else:
            print(f"\nThe trace has {count:,} events. --time reports on a part.", file=sys.stderr)
            show_health(trace)
        print(saved, file=sys.stderr)
