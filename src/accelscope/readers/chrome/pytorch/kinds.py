"""What each event of the PyTorch profiler is, and what it is for."""

from functools import cache

import polars as pl

from accelscope.backends.meanings.classify import call_role
from accelscope.backends.meanings.frameworks import TORCH_ROLES, TORCH_STEP
from accelscope.readers.chrome.naming import (
    NAME,
    by_name,
    is_kind,
    kind_by_phase,
    matching,
    number,
    with_kernels_told_apart,
)
from accelscope.readers.columns import first_of
from accelscope.trace.kinds import Kind, Role

# Matched in lower case. Files from before 2022 have Operator, Runtime, Kernel, Memcpy and Memset.
_CATEGORIES = {
    r"^(cpu_op|operator|hpu_op)$": Kind.OPERATOR,
    r"(^|_)(runtime|driver)$": Kind.API,
    r"^kernel$": Kind.KERNEL,
    r"(^|_)memcpy$": Kind.MEMCPY,
    r"(^|_)memset$": Kind.MEMSET,
    r"^python_function$": Kind.PYTHON,
    r"_sync$": Kind.SYNC,
    r"^overhead$": Kind.OVERHEAD,
    r"^(trace|cuda_event|external_correlation|mtia_insight|hardware_counters)$": Kind.OTHER,
    r"_profiler(_range)?$": Kind.OTHER,
}
# An MTIA's command processor files all that it does under one category. The rest is computing.
_MTIA_COMMANDS = {r"^dma_": Kind.MEMCPY, r"^event_wait": Kind.SYNC, r"^event_": Kind.OTHER}

# Before the autograd engine wrapped them, its nodes were the outermost backward operators.
_BACKWARD_NODE = r"Backward\d*$|^torch::autograd::"


def classified(forms: pl.DataFrame) -> pl.DataFrame:
    """With `kind`, `role`, `step`, `domain` and `forward_thread`."""
    forms = with_kernels_told_apart(forms.with_columns(kind=_kind()))
    role, columns = _described()
    return forms.with_columns(role=by_name(forms, Kind.API, call_role).fill_null(role), **columns)


@cache
def _described() -> tuple[pl.Expr, dict[str, pl.Expr]]:
    """The role of all but calls, and the other columns."""
    is_range = is_kind(Kind.OPERATOR, Kind.MARKER, Kind.PYTHON) & ~is_projected()
    has_engine = NAME.str.starts_with("autograd::engine::evaluate_function").any()
    is_node = is_kind(Kind.OPERATOR) & NAME.str.contains(_BACKWARD_NODE)
    is_sync = is_kind(Kind.SYNC)
    # Where the kind does not tell the category, the domain does.
    is_annotation = pl.col("cat").str.contains("(?i)user_annotation$|^operator$|^cpu_op$")
    is_unknown = is_kind(Kind.MARKER, Kind.COUNTER, Kind.OTHER) & ~is_annotation
    role = first_of(
        (is_range, matching(NAME, TORCH_ROLES)),
        (is_node & ~has_engine, Role.BACKWARD),
        (is_sync & NAME.str.contains("^(Stream Wait|event_wait|GPU_BARRIER)"), Role.STREAM_WAIT),
        (is_sync, Role.WAIT),
    )
    return role, {
        "domain": pl.when(is_unknown).then("cat"),
        "forward_thread": number("forward_thread"),
        "step": pl.when(is_range).then(number(NAME.str.extract(TORCH_STEP))),
    }


def is_projected() -> pl.Expr:
    """A host's annotation, drawn again over the device work that it launched."""
    return pl.col("cat").str.ends_with("_user_annotation").fill_null(False)


@cache
def _kind() -> pl.Expr:
    category = pl.col("cat").str.to_lowercase()
    is_mtia = category == "mtia_ccp_events"
    kind = first_of(
        (NAME == "[memory]", Kind.MEMORY),
        # Old files have steps among the operators.
        (NAME.str.contains(TORCH_STEP) & ~category.eq_missing("kernel"), Kind.MARKER),
        (is_mtia, matching(NAME, _MTIA_COMMANDS).fill_null(Kind.KERNEL.value)),
        # The profiler's notes on its own window.
        (pl.col("pid_text").is_in(["", "Traces", "Spans"]), Kind.OTHER),
    )
    by_category = matching(category, _CATEGORIES)
    return pl.coalesce(kind_by_phase(), kind, by_category, pl.lit(Kind.MARKER.value))
