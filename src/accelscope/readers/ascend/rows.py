"""Turns the columns that every Ascend format has into the schema's."""

from collections.abc import Callable
from typing import Any

import polars as pl

from accelscope.backends.ascend import words
from accelscope.readers.chrome.pytorch.kinds import classified
from accelscope.readers.columns import per_name
from accelscope.trace.kinds import Kind, Memory, Role
from accelscope.trace.schema import COLUMNS, KIND


def word(value: Kind | Role | Memory) -> pl.Expr:
    column = {Kind: "kind", Role: "role", Memory: "memory"}[type(value)]
    return pl.lit(value.value, COLUMNS[column]).alias(column)


def derived(text: pl.Series, function: Callable[[str], object], column: str) -> pl.Series:
    return per_name(text, function, COLUMNS[column]).alias(column)


def available(text: pl.Expr) -> pl.Expr:
    return pl.when(text != words.NOT_AVAILABLE).then(text)


def known_id(number: pl.Expr) -> pl.Expr:
    return pl.when(number >= 0, number != words.NO_ID).then(number)


def duration(start: pl.Expr, end: pl.Expr) -> pl.Expr:
    return pl.when(end >= start).then(end - start).alias("duration_ns")


def first_known(values: pl.Series) -> Any:
    return values.drop_nulls().first()


def tasks(rows: pl.DataFrame) -> pl.DataFrame:
    """A device's tasks, from their `name` and `engine`."""
    keys = pl.col("name", "engine").cast(pl.String).fill_null("")
    pairs = rows.select(pl.concat_str(keys, separator="\n")).to_series()
    kinds = per_name(pairs, lambda pair: words.task_kind(*pair.rsplit("\n", 1)), KIND)
    waits = pl.when(pl.col("kind") == Kind.SYNC).then(word(Role.STREAM_WAIT))
    return rows.with_columns(kind=kinds).with_columns(waits)


def copy_ends(direction: pl.Series) -> list[pl.Series]:
    return [
        derived(direction, words.copy_source, "source_memory"),
        derived(direction, words.copy_destination, "destination_memory"),
    ]


def calls(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(word(Kind.API), derived(rows["name"], words.role_of_call, "role"))


def inputs(shapes: pl.Series, dtypes: pl.Series) -> list[pl.Series]:
    return [
        derived(shapes, words.shapes_json, "shapes"),
        derived(dtypes, words.dtypes_json, "dtypes"),
    ]


def blocks_of_memory(rows: pl.DataFrame) -> pl.DataFrame:
    """An allocation and a release from each row, which says when and what the total was then."""
    # The graph engine has a pool of its own, whose totals say nothing of the framework's.
    in_main_pool = ~pl.col("name").str.starts_with("cann::")
    ends = (
        rows.drop_nulls(f"{role}_ns").select(
            *("name", "bytes", "device", "address"),
            *(word(Kind.MEMORY), word(role), word(Memory.DEVICE)),
            start_ns=f"{role}_ns",
            duration_ns=0,
            value=pl.when(in_main_pool).then(f"{role}_total"),
        )
        for role in (Role.ALLOCATE, Role.FREE)
    )
    return pl.concat(ends)


def framework(forms: pl.DataFrame) -> pl.DataFrame:
    """PyTorch's operators, frames and annotations, from their `cat` and `name`."""
    name, category = pl.col("name"), pl.col("cat")
    # torch_npu files annotations as operators. Operators' own names have no such punctuation.
    is_annotation = (category == "cpu_op") & name.str.contains("[#./ ]") & ~name.str.contains("::")
    as_pytorch_has_it = (
        pl.when(is_annotation)
        .then(pl.lit("user_annotation"))
        .otherwise(category.replace(["enqueue", "dequeue"], "cpu_op"))
    )
    forms = classified(forms.with_columns(cat=as_pytorch_has_it))
    collects = pl.when(category == "GC").then(pl.lit(Role.GARBAGE_COLLECTION.value))
    return forms.with_columns(role=pl.coalesce(collects, "role"))
