"""What the PyTorch profiler says of a collective, on its kernel and on `record_param_comms`."""

from functools import cache

import polars as pl

from accelscope.backends.meanings.classify import OPERATION_NAMES, range_operation
from accelscope.backends.meanings.operator_costs import ELEMENT_BYTES
from accelscope.readers.chrome.naming import KIND, NAME, by_name, is_kind, matching, number
from accelscope.readers.chrome.pytorch.kinds import is_projected
from accelscope.trace.kinds import Kind, Operation, Role

LABELS = {
    "collective": ["Collective name"],
    "group": ["Process Group Name", "Process Group ID"],
    "group_size": ["Group size"],
    "group_ranks": ["Process Group Ranks"],
    "element_type": ["dtype"],
    "elements_in": ["In msg nelems"],
    "elements_out": ["Out msg nelems"],
    "splits_in": ["In split size"],
    # Of a send or receive, it is the other end's place in the group.
    "peer_rank": ["Rank"],
}

SCALAR_BYTES = {
    "^ComplexDouble$": "16",
    "^(Double|Long|UInt64|ComplexFloat)$": "8",
    "^(Float|Int|UInt32|ComplexHalf)$": "4",
    "^(Half|BFloat16|Short|UInt16)$": "2",
    "^(Byte|Char|Bool|Float8.*|Float4.*x2)$": "1",
}
# The operations whose input is the whole array. That of the others depends on the group's size.
_SIZED_BY_INPUT = [
    *(Operation.ALL_REDUCE, Operation.BROADCAST, Operation.REDUCE, Operation.REDUCE_SCATTER),
    *(Operation.ALL_TO_ALL, Operation.SEND, Operation.RECV),
]
_OPERATION = pl.col("collective")


def described(forms: pl.DataFrame) -> pl.DataFrame:
    """`bytes` is the size of the whole array, which is the larger of what goes in and out."""
    ranges = by_name(forms, Kind.MARKER, range_operation)
    forms = forms.with_columns(of_range=pl.when(~is_projected()).then(ranges))
    has_ranges = forms["of_range"].count()
    if not forms["collective"].count() and not has_ranges:
        return forms.drop(LABELS)
    forms = forms.lazy().with_columns(**_stated()).collect()
    return _with_ranges(forms) if has_ranges else forms


@cache
def _stated() -> dict[str, pl.Expr]:
    elements = pl.max_horizontal(number("elements_in"), number("elements_out"))
    elements = pl.when(_OPERATION.is_not_null(), elements >= 0).then(elements)
    element_bytes = number(matching(pl.col("element_type"), SCALAR_BYTES))
    communicates = is_kind(Kind.KERNEL) & _OPERATION.is_not_null()
    known = matching(_OPERATION, OPERATION_NAMES)
    splits = pl.col("splits_in").str.extract_all(r"\d+").cast(pl.List(pl.Int64), strict=False)
    sizes = (splits * element_bytes).cast(pl.List(pl.String)).list.join(",", ignore_nulls=False)
    is_split = known.str.starts_with(Operation.ALL_TO_ALL.value)
    is_split &= splits.list.len() == number("group_size")
    return {
        "kind": pl.when(communicates).then(pl.lit(Kind.COLLECTIVE.value)).otherwise(KIND),
        "collective": known.fill_null(_OPERATION),
        "group_size": number("group_size"),
        "group_ranks": pl.col("group_ranks").str.replace_all(" ", ""),
        "peer_rank": pl.when(known.is_in([Operation.SEND.value, Operation.RECV.value])).then(
            number("peer_rank")
        ),
        "send_sizes": pl.when(is_split).then(pl.format("[{}]", sizes)),
        "elements": elements,
        "bytes": elements * element_bytes,
    }


def _with_ranges(forms: pl.DataFrame) -> pl.DataFrame:
    """The range around an operation has its input's shape. With gloo, it is the operation."""
    is_range = pl.col("of_range").is_not_null() & _OPERATION.is_null()
    extents = pl.col("shapes").str.extract(r"^\[\[([\d, ]+)\]\]$").str.extract_all(r"\d+")
    count = extents.list.eval(number(pl.element()).product()).list.first()
    is_sized = is_range & pl.col("of_range").is_in([each.value for each in _SIZED_BY_INPUT])
    element_type = pl.when(is_range).then(pl.col("dtypes").str.extract(r'^\["([^"]+)"\]$'))
    element_bytes = element_type.replace_strict(ELEMENT_BYTES, default=None, return_dtype=pl.Int64)
    on_host = is_range & NAME.str.contains("^(gloo|mpi):")
    return forms.with_columns(
        _OPERATION.fill_null(pl.col("of_range")),
        pl.col("element_type").fill_null(element_type),
        pl.col("elements").fill_null(pl.when(is_sized).then(count)),
        pl.col("bytes").fill_null(pl.when(is_sized).then(count * element_bytes)),
        kind=pl.when(on_host).then(pl.lit(Kind.API.value)).otherwise(KIND),
        role=pl.when(on_host).then(pl.lit(Role.COMMUNICATE.value)).otherwise("role"),
    )
