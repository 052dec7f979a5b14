"""accelscope doctor"""

from typing import Annotated

import typer

from accelscope.cli.printing import FormatOption
from accelscope.render.output import Format, emit


def doctor(
    format: FormatOption = Format.TEXT,
    self_test: Annotated[
        bool,
        typer.Option(
            "--self-test",
            help="Record a little work with each usable backend. Exit 1 if one fails.",
        ),
    ] = False,
) -> None:
    """Show which backends can record here, or why not, and this build's versions."""
    from accelscope.render.checkup import Checkup

    checkup = Checkup.of_this_machine()
    if self_test:
        from accelscope.testing import self_test as testing

        checkup = checkup.tested(testing.self_test)
    emit(checkup, format)
    if not all(test.passed for test in checkup.self_tests.values()):
        raise typer.Exit(1)
