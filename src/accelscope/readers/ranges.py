"""What the text of an NVTX or ROCTX range says."""

import polars as pl

from accelscope.backends.meanings.classify import range_operation
from accelscope.backends.meanings.frameworks import TORCH_ROLES
from accelscope.readers.columns import first_of, per_name
from accelscope.trace.kinds import Kind, Role
from accelscope.trace.schema import KIND, LABEL, ROLE

_OPERATOR = r"^(?:[a-z_0-9]+::[a-z_]\w*$|autograd::|torch::)"
_STEP = (
    r"(?i)^(?:ProfilerStep#|(?:train(?:ing)?[ _]?)?(?:step|iter|iteration)[ _#:=-]*)[0-9]{1,18}$"
    r"|^(?:train(?:ing)?[ _]?step|iteration)$"
)
_ROLES = {_STEP: Role.STEP, r"(?i)^data[ _]?load(?:er|ing)?$": Role.DATA_LOADING, **TORCH_ROLES}


def range_columns(text: pl.Series) -> dict[str, pl.Series]:
    """The columns of ranges with this text. PyTorch's operators become operators."""
    ranges = _without_torch_suffixes(text.cast(pl.String))
    meanings = _meanings(ranges["name"].unique())
    ranges = ranges.join(meanings, on="name", how="left", maintain_order="left")
    is_operator = pl.col("sequence").is_not_null() | (pl.col("from_torch") & pl.col("qualified"))
    kind = (
        pl.when(is_operator).then(pl.lit(Kind.OPERATOR, KIND)).otherwise(pl.lit(Kind.MARKER, KIND))
    )
    return ranges.with_columns(kind=kind).drop("from_torch", "qualified").to_dict()


def _without_torch_suffixes(text: pl.Series) -> pl.DataFrame:
    """emit_nvtx writes "aten::mm, seq = 3, op_id = 7, sizes = [[2, 3], [3, 4]]"."""
    whole = pl.col("text")
    end = whole.str.find(", (?:seq|op_id|sizes) = ")

    def after(label: str, pattern: str) -> pl.Expr:
        # Finding is far faster than capturing, and most ranges have no such part.
        place = whole.str.find(label, literal=True) + len(label)
        return whole.str.slice(place).str.extract(pattern, 0)

    parts = (
        text.to_frame("text")
        .lazy()
        .select(
            name=whole.str.slice(0, end).cast(LABEL),
            from_torch=end.is_not_null(),
            sequence=after(", seq = ", "^[0-9]+").cast(pl.Int64, strict=False),
            shapes=after(", sizes = ", r"^\[[\[\]\d, ]*\]"),
        )
    )
    return parts.collect()


def _meanings(names: pl.Series) -> pl.DataFrame:
    name = pl.col("name").cast(pl.String)
    role = first_of(*((name.str.contains(pattern), role) for pattern, role in _ROLES.items()))
    table = names.to_frame()
    operations = per_name(
        table.filter(name.str.contains(r"^\w+:\w"))["name"], range_operation, LABEL
    )
    if operations.count():
        table = table.with_columns(collective=per_name(names, range_operation, LABEL))
    return table.with_columns(
        qualified=name.str.contains(_OPERATOR),
        role=role.cast(ROLE),
        step=pl.when(name.str.contains(_STEP)).then(name).str.extract("([0-9]+)$").cast(pl.Int64),
    )
