"""Expressions that dialects classify their forms with."""

from collections.abc import Callable, Mapping
from functools import cache

import polars as pl

from accelscope.readers.collecting import kernel_columns
from accelscope.readers.columns import first_of, per_name
from accelscope.trace.kinds import Kind

NAME, KIND = pl.col("name"), pl.col("kind")


@cache
def is_kind(*kinds: Kind) -> pl.Expr:
    return KIND.is_in([kind.value for kind in kinds])


def matching(text: pl.Expr, patterns: Mapping[str, str]) -> pl.Expr:
    return first_of(*((text.str.contains(pattern), value) for pattern, value in patterns.items()))


def number(text: str | pl.Expr) -> pl.Expr:
    """A label as an integer, or null."""
    label = pl.col(text) if isinstance(text, str) else text
    return label.str.strip_suffix(".0").cast(pl.Int64, strict=False)


def by_name(forms: pl.DataFrame, kind: Kind, function: Callable[[str], str | None]) -> pl.Expr:
    """`function` of the name for the forms of this kind, and null for the others."""
    return pl.lit(per_name(_names_of(forms, kind), function, pl.String()))


def with_kernels_told_apart(forms: pl.DataFrame) -> pl.DataFrame:
    """Demangles the kernels, and makes collectives of those that communicate."""
    named = kernel_columns(_names_of(forms, Kind.KERNEL))
    if (operations := named.pop("collective", None)) is not None:
        stated = ["collective"] if "collective" in forms.columns else []
        forms = forms.with_columns(collective=pl.coalesce(*stated, operations.cast(pl.String)))
    return forms.with_columns(
        pl.when(is_kind(Kind.KERNEL)).then(told.cast(pl.String)).otherwise(column).alias(column)
        for column, told in named.items()
    )


def _names_of(forms: pl.DataFrame, kind: Kind) -> pl.Series:
    return forms.select(pl.when(is_kind(kind)).then(NAME)).to_series()


def kind_by_phase() -> pl.Expr:
    """Null for spans and instants, whose kind only a dialect can tell."""
    phase = pl.col("ph")
    told_by_dialect = phase.is_null() | phase.is_in(list("XBEbeSFiInR"))
    return first_of((phase == "C", Kind.COUNTER), (~told_by_dialect, Kind.OTHER))
