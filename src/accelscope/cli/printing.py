"""The options of every verb that prints a result."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from accelscope.render.output import Format
from accelscope.trace.errors import AccelscopeError

Choice = TypeVar("Choice", bound=StrEnum)

_ENDINGS = {".html": "html", ".htm": "html", ".json": "json", ".csv": "csv", ".md": "markdown"}

# For a verb that also takes `Output`.
FORMAT = typer.Option(
    "--format", case_sensitive=False, help="Unless given: as FILE's name ends, or else text."
)
FormatOption = Annotated[
    Format, typer.Option("--format", case_sensitive=False, help="How to print the result.")
]
Output = Annotated[
    Path | None,
    typer.Option(
        "--output", "-o", metavar="FILE", help="Write here, not to stdout.", readable=False
    ),
]
Force = Annotated[bool, typer.Option("--force", help="Replace FILE if it exists.")]
Top = Annotated[
    int, typer.Option("--top", min=1, metavar="N", help="The most rows of each table in the text.")
]


def chosen_format(formats: type[Choice], given: Choice | None, output: Path | None) -> Choice:
    if given is not None:
        return given
    name = _ENDINGS.get(output.suffix.lower(), "text") if output else "text"
    if name == "html" and name not in list(formats):
        # A browser would take any text in such a file for markup.
        raise AccelscopeError(f"{output} is named as HTML, which only report and diff write.")
    return formats(name if name in list(formats) else "text")
