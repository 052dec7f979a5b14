"""`accelscope diff`"""

import math
import sys
from pathlib import Path
from typing import Annotated

import typer

from accelscope.cli.printing import FORMAT, Force, Output, Top, chosen_format
from accelscope.cli.reading import RankCut, StepCut, open_trace
from accelscope.render.output import DiffFormat, emit
from accelscope.trace.errors import AccelscopeError
from accelscope.trace.output import check_writable

_GATE_FAILED = 1
_BEFORE = typer.Argument(metavar="BEFORE", help="A trace, or a folder of them.", readable=False)
_AFTER = typer.Argument(metavar="AFTER", help="The same of the later run.", readable=False)


def diff(
    before: Annotated[Path, _BEFORE],
    after: Annotated[Path, _AFTER],
    fail_above: Annotated[
        str | None,
        typer.Option(
            metavar="PERCENT",
            help="Exit 1 if a step is slower by more than this, or the runs cannot be compared.",
        ),
    ] = None,
    format: Annotated[DiffFormat | None, FORMAT] = None,
    output: Output = None,
    force: Force = False,
    top: Top = 10,
    step: StepCut = None,
    rank: RankCut = None,
) -> None:
    """Say how much slower or faster a step became, and why.

    A difference counts only if it is larger than the noise between steps.

      accelscope diff before.parquet after.parquet
      accelscope diff main.parquet branch.parquet --fail-above 5% -o change.md
    """
    limit = None if fail_above is None else _share(fail_above)
    if output is not None:
        check_writable(output, force=force)
    first, second = (open_trace([path], step=step, rank=rank) for path in (before, after))
    result = first.diff(second, top)
    emit(result, chosen_format(DiffFormat, format, output), output, force)
    if limit is not None and (failure := result.failure(limit)):
        print(f"accelscope: {failure}", file=sys.stderr)
        raise typer.Exit(_GATE_FAILED)


def _share(text: str) -> float:
    try:
        number = float(text.strip().removesuffix("%"))
    except ValueError:
        number = math.nan
    # A bare 0.05 could be 5% or 0.05%.
    if not 0 <= number < math.inf or (0 < number < 1 and "%" not in text):
        raise AccelscopeError(f"--fail-above takes a percentage, such as 5% or 0.5%, not {text!r}.")
    return number / 100
