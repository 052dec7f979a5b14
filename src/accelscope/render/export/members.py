"""An event's columns as the members of a JSON object."""

from collections.abc import Iterable

import polars as pl

from accelscope.readers.chrome.own import KEYS


def member(column: pl.Series, key: str) -> pl.Series:
    """Such as `"bytes":64`, or null."""
    if column.dtype in (pl.Categorical, pl.Enum):
        codes = column.to_physical()
        first = codes.arg_unique()
        texts = member(column.gather(first).cast(pl.String), key)
        if len(first) == 1:
            return texts.new_from_index(0, len(column))
        return codes.replace_strict(codes.gather(first), texts)
    if column.dtype.is_integer():
        return f'"{key}":' + column.cast(pl.String)
    value = pl.col(key)
    if column.dtype.is_float():
        # JSON has no number for these.
        text = value.cast(pl.String)
        encoded = f'"{key}":' + pl.when(value.is_finite()).then(text).otherwise('"' + text + '"')
    else:
        encoded = pl.struct(value).struct.json_encode().str.strip_prefix("{").str.strip_suffix("}")
    return column.to_frame(key).select(pl.when(value.is_not_null()).then(encoded)).to_series()


def members(events: pl.DataFrame, without: Iterable[str]) -> pl.Expr:
    """All that each event has, with commas between."""
    columns = events.drop(without, strict=False)
    texts = (
        pl.lit(member(column, KEYS.get(column.name, column.name)))
        for column in columns
        if column.null_count() < len(column)
    )
    nothing = pl.repeat(None, pl.len(), dtype=pl.String)
    return pl.concat_str(nothing, *texts, separator=",", ignore_nulls=True)
