"""HCCL's operations in the schema's columns, for the backend and the readers alike."""

import polars as pl

from accelscope.backends.ascend import words
from accelscope.trace.kinds import Kind
from accelscope.trace.schema import COLUMNS, KIND

# hcom_allReduce__586_3_1 is the operation, the end of its group's hash and its number in the group.
_COLLECTIVE_NAME = r"^(?<type>hcom_\w+?_?)_(?<group>\d+)_(?<sequence>\d+)(?:_\d+)?$"


def with_absent(rows: pl.DataFrame, *columns: str) -> pl.DataFrame:
    """The rows with these of the schema's columns, which are null where they were missing."""
    missing = (name for name in columns if name not in rows.columns)
    return rows.with_columns(pl.lit(None, COLUMNS[name]).alias(name) for name in missing)


def collectives(rows: pl.DataFrame) -> pl.DataFrame:
    """Whole collectives. Only they have `collective`, and not the tasks that carry them out."""
    rows = with_absent(rows, "elements", "element_type", "group", "group_size", "layer_type")
    name = pl.col("name").cast(pl.String)
    named = name.str.extract_groups(_COLLECTIVE_NAME).struct
    operation = name.str.to_lowercase().str.extract(f"({'|'.join(words.OPERATIONS)})")
    rows = rows.with_columns(collective=operation.replace(words.OPERATIONS).fill_null("unknown"))
    per_rank = pl.col("collective").is_in(words.COUNTED_PER_RANK)
    ranks = pl.when(per_rank).then("group_size").otherwise(1)
    elements = pl.when(pl.col("elements") >= 0).then(pl.col("elements") * ranks)
    element_type = pl.col("element_type").cast(pl.String)
    size = element_type.replace_strict(words.ELEMENT_BYTES, default=None, return_dtype=pl.Int64)
    return rows.with_columns(
        kind=pl.lit(Kind.COLLECTIVE.value, KIND),
        elements=elements,
        bytes=elements * size,
        group=pl.coalesce(pl.col("group").cast(pl.String), named["group"]),
        sequence=named["sequence"].cast(pl.Int64, strict=False),
        layer_type=pl.coalesce(pl.col("layer_type").cast(pl.String), named["type"]),
    )
