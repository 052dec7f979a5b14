"""The categories that events are coloured by. Each is a variable in colours.css."""

from importlib.resources import files

import polars as pl

from accelscope.analysis.selectors import (
    IS_BLOCKING,
    IS_CALL,
    IS_COMMUNICATION,
    IS_COMPUTE,
    IS_COPY,
    IS_OPERATOR,
    of_kind,
)
from accelscope.trace.kinds import Kind

_CONDITIONS = {
    "compute": IS_COMPUTE,
    "communication": IS_COMMUNICATION,
    "copy": IS_COPY,
    "wait": IS_BLOCKING | of_kind(Kind.SYNC),
    "call": IS_CALL,
    "operator": IS_OPERATOR | of_kind(Kind.LAYER),
    "marker": of_kind(Kind.MARKER),
    "other": pl.lit(True),
}
CATEGORIES = list(_CONDITIONS)
# An event's or site's index in CATEGORIES.
CATEGORY = pl.coalesce(
    pl.when(condition).then(pl.lit(index, pl.UInt8))
    for index, condition in enumerate(_CONDITIONS.values())
)


def style_sheet() -> str:
    """The colours as CSS variables, for light and dark."""
    return (files(__package__) / "colours.css").read_text()
