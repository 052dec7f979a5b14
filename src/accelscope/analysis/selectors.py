"""The classes of event that analyses speak of, as conditions on events or sites."""

import polars as pl

from accelscope.backends.meanings.frameworks import INFERRED_STEPS
from accelscope.trace.kinds import WORK, Kind, Memory, Role


def of_kind(*kinds: Kind) -> pl.Expr:
    return pl.any_horizontal(pl.col("kind").eq_missing(kind.value) for kind in kinds)


def has_role(*roles: Role) -> pl.Expr:
    return pl.any_horizontal(pl.col("role").eq_missing(role.value) for role in roles)


def name_if(condition: pl.Expr) -> pl.Expr:
    """The name as text, or null. Matching a pattern then costs nothing for the other names."""
    return pl.when(condition).then("name").cast(pl.String)


IS_CALL = of_kind(Kind.API)
# A marker on a device is a profiler's projection of a host range.
IS_MARKER = of_kind(Kind.MARKER) & pl.col("device").is_null()
IS_OPERATOR = of_kind(Kind.OPERATOR)
IS_FRAME = of_kind(Kind.PYTHON)
IS_SAMPLE = has_role(Role.SAMPLE)
IS_INFERRED_STEP = has_role(Role.STEP) & pl.col("domain").eq_missing(INFERRED_STEPS)
IS_HOST = IS_CALL | IS_MARKER | IS_OPERATOR | IS_FRAME
IS_BLOCKING = IS_CALL & has_role(Role.WAIT, Role.BLOCKING_COPY)

IS_WORK = of_kind(*WORK)
IS_KERNEL = of_kind(Kind.KERNEL, Kind.COLLECTIVE)
IS_COMMUNICATION = of_kind(Kind.COLLECTIVE)
IS_COPY = of_kind(Kind.MEMCPY, Kind.MEMSET) | (of_kind(Kind.TASK) & has_role(Role.COPY))
IS_COMPUTE = IS_WORK & ~IS_COMMUNICATION & ~IS_COPY

_ENDS = pl.col("source_memory", "destination_memory")
IS_PAGEABLE_COPY = (
    of_kind(Kind.MEMCPY)
    & pl.any_horizontal(_ENDS.eq_missing(Memory.PAGEABLE.value))
    & pl.any_horizontal(_ENDS.eq_missing(Memory.DEVICE.value))
)
