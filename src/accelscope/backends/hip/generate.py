"""Prints the probe's tables, and the functions that copy each record, as C. The build runs this."""

from accelscope.backends.hip.table import FUNCTIONS, RECORDS
from accelscope.backends.kit.copiers import copiers, vendor_functions

REQUIRED = """
    create_context start_context create_buffer flush_buffer
    configure_buffer_tracing_service configure_callback_tracing_service
"""
OPTIONAL = "stop_context get_timestamp query_available_agents"


def header() -> list[str]:
    rows = (
        f"[{each.id}] = {{true, {number}, {each.layout.size}, {each.shape}, {each.captures}}}"
        for number, each in enumerate(FUNCTIONS)
    )
    return [
        "#ifdef FOR_CALLS",
        f"static const function functions[] = {{{', '.join(rows)}}};",
        "#else",
        *vendor_functions("rocprofiler_", REQUIRED, OPTIONAL),
        f"static const int32_t operations[] = {{{', '.join(str(it.id) for it in FUNCTIONS)}}};",
        *copiers("hip", RECORDS),
        "#endif",
    ]


if __name__ == "__main__":
    print("\n".join(header()))
