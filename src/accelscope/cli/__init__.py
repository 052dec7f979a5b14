"""The command line: a short file per verb. Verbs import heavy libraries only when they run."""

import gc
import os
import sys
import warnings
from importlib import import_module
from pathlib import Path
from typing import Annotated

import accelscope
from accelscope.cli import interrupts
from accelscope.trace.errors import AccelscopeError

BAD_INPUT = 2

# Each names a module here, and the function in it.
VERBS: list[str] = [
    "demo",
    "record",
    "doctor",
    "report",
    "diff",
    "view",
    "convert",
    "query",
    "check",
    "layers",
]

# These pass signals on to a program, and must fork before any thread exists.
_LAUNCHING = ("demo", "record")


def main() -> None:
    interrupts.end_on_signals()
    # NumPy's idle threads would spin for a tenth of a second. A recorded program does not see this.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    # A run makes few cycles, and collecting them during imports takes a tenth of a short one.
    gc.set_threshold(200_000)
    warnings.formatwarning = lambda message, *_, **__: f"accelscope: {message}\n"
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # it is closed, and stays so for a recorded program
            setattr(sys, name, Path(os.devnull).open("w"))  # noqa: SIM115
    try:
        _run_verb()
    except (AccelscopeError, OSError, MemoryError) as error:
        print(f"accelscope: {str(error) or 'Out of memory.'}", file=sys.stderr)
        sys.exit(BAD_INPUT)
    finally:
        # Python would otherwise search all that was imported for garbage on its way out.
        gc.freeze()


def _run_verb() -> None:
    import typer

    app = typer.Typer(
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["--help", "-h"]},
    )

    def show_version(is_asked: bool) -> None:
        if is_asked:
            print(f"accelscope {accelscope.__version__}")
            raise typer.Exit

    version = typer.Option("--version", callback=show_version, help="Show the version and exit.")

    @app.callback()
    def _accelscope(context: typer.Context, _: Annotated[bool, version] = False) -> None:
        """One profiler for every accelerator.

        It says where the time went, why, and what to change.

          accelscope record -- python train.py    # any program, with no edits
          accelscope report trace.json.gz         # ours, or another profiler's
          accelscope VERB --help
        """
        if context.invoked_subcommand not in _LAUNCHING:
            interrupts.end_during_long_calls()

    for verb in VERBS:
        module = import_module(f"accelscope.cli.{verb}")
        app.command(context_settings=getattr(module, "SETTINGS", None))(getattr(module, verb))
    app(prog_name="accelscope")
