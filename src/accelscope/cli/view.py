"""`accelscope view`"""

import os
from typing import Annotated

import typer

from accelscope.cli.reading import RankCut, StepCut, TimeCut, Traces, open_trace

_NAMES_IN_TITLE = 3


def view(
    traces: Traces,
    port: Annotated[
        int,
        typer.Option(
            min=0, max=65535, metavar="N", help="Listen on this port.", show_default="a free one"
        ),
    ] = 0,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Only print the address.")
    ] = False,
    time: TimeCut = None,
    step: StepCut = None,
    rank: RankCut = None,
) -> None:
    """Show the findings, the timeline and the tables in a browser.

    It serves the page on this machine alone, until Ctrl-C. Over ssh, it prints
    the command that forwards its port.

      accelscope view run.parquet
      accelscope view logs/ --rank 0 --port 8000 --no-browser
    """
    from accelscope.viewer.serving import listen, serve

    names = [path.resolve().name for path in traces]
    title = ", ".join(names[:_NAMES_IN_TITLE]) + ", …" * (len(names) > _NAMES_IN_TITLE)
    with listen(port) as listener:
        port = listener.getsockname()[1]

        def announce(address: str) -> None:
            print(address, flush=True)
            if "SSH_CONNECTION" in os.environ:
                forward = f"ssh -N -L {port}:127.0.0.1:{port} HOST"
                typer.echo(
                    f"To open this on your own machine, first run there: {forward}", err=True
                )
            typer.echo("Press Ctrl-C to stop.", err=True)

        trace = open_trace(traces, time, step, rank, args=True)
        serve(trace, title, listener, announce, browser=not no_browser)
