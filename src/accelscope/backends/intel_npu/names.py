"""What a task's name says, whether a query, the probe or a file gave it.

A task is named `<layer>?t_<type>/.../cluster_N`. Before 2024 it had only its layer's name.
"""

import polars as pl

_NAME = pl.col("name")


def layer_of_task() -> pl.Expr:
    return _NAME.str.strip_suffix("?" + _NAME.str.split("?").list.last())


def type_in_name() -> pl.Expr:
    return _NAME.str.splitn("?t_", 2).struct[1].str.splitn("/", 2).struct[0]


def is_variant() -> pl.Expr:
    """A DPU task's variants lie inside its own row, so as work they would count twice."""
    return _NAME.str.contains(r"\?[^?]*/variant_[0-9]+$")
