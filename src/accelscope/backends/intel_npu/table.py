"""The functions of the driver's two tables, and the loader's calls that move a graph's run on."""

from dataclasses import dataclass

from accelscope.backends.kit.wrappers import Entry
from accelscope.trace.kinds import Role

GRAPH, PROFILING = "ZE_extension_graph", "ZE_extension_profiling_data"


@dataclass(frozen=True)
class Slot(Entry):
    table: str = GRAPH
    index: int = 0
    # The probe's function that is called in place of the driver's.
    instead: str | None = None


@dataclass(frozen=True)
class Hook:
    """C to run before one of the loader's calls, after it, and after it has succeeded."""

    name: str
    # Its first parameters.
    signature: str
    before: str = ""
    always: str = ""
    after: str = ""


_CREATE = "context, device, description, graph"
_EVENTS = "signal, u32 wait_count, waits"
_PLAIN = "graph = as_asked(graph)"


def _profiling(index: int, name: str, signature: str, during: str = "") -> Slot:
    return Slot(name, signature, table=PROFILING, index=index, during=during)


SLOTS = [
    Slot("zeGraphCreate", _CREATE, Role.COMPILE, index=0),
    Slot("zeGraphDestroy", "graph", index=1, during="retire(graph, ENDING); forget_source(graph)"),
    Slot("zeAppendGraphInitialize", f"list, graph, {_EVENTS}", index=5),
    Slot("zeAppendGraphExecute", f"list, graph, query, {_EVENTS}", index=6, instead="append"),
    Slot("zeGraphGetNativeBinary", "graph, size, binary", index=7, during=_PLAIN),
    Slot("zeGraphCreate2", _CREATE, Role.COMPILE, index=16, instead="create2"),
    Slot("zeGraphGetNativeBinary2", "graph, size, binary", index=20, during=_PLAIN),
    Slot("zeGraphCreate3", f"{_CREATE}, log", Role.COMPILE, index=25, instead="create3"),
    _profiling(0, "zeGraphProfilingPoolCreate", "graph, u32 count, pool"),
    _profiling(1, "zeGraphProfilingPoolDestroy", "pool"),
    _profiling(2, "zeGraphProfilingQueryCreate", "pool, u32 index, query"),
    _profiling(3, "zeGraphProfilingQueryDestroy", "query", "retire(query, ENDING)"),
    _profiling(4, "zeGraphProfilingQueryGetData", "query, enum type, size, data"),
    _profiling(5, "zeDeviceGetProfilingDataProperties", "device, properties"),
    _profiling(6, "zeGraphProfilingLogGetString", "query, size, log"),
]

# Lies within the call that hands lists with a graph to the device, be it a queue's or an append.
SUBMISSION = Entry("graph_submission", "queue, fence", Role.LAUNCH)
FUNCTIONS = [*SLOTS, SUBMISSION]

_WAITS = ["FenceHostSynchronize", "FenceQueryStatus", "EventHostSynchronize", "EventQueryStatus"]
_WAITS += ["CommandQueueSynchronize", "CommandListHostSynchronize"]

# A list that went with its context may have had the same address.
_NEW_LIST = "retire(*(void **)list, GONE)"

HOOKS = [
    Hook(
        "DriverGetExtensionFunctionAddress",
        "driver, name, table",
        after="swap(driver, name, table)",
    ),
    Hook(
        "CommandQueueExecuteCommandLists",
        "queue, u32 count, lists, fence",
        before="begin_submission(queue, count, lists, fence)",
        always="end_submission(result)",
    ),
    Hook("CommandListCreate", "context, device, settings, list", after=_NEW_LIST),
    Hook(
        "CommandListCreateImmediate",
        "context, device, settings, list",
        after=f"{_NEW_LIST}, mark_immediate(*(void **)list)",
    ),
    Hook("CommandListAppendSignalEvent", "list, event", after="signal_follows(list, event)"),
    Hook("CommandListAppendBarrier", "list, event", after="signal_follows(list, event)"),
    Hook(
        "CommandListAppendMemoryCopy",
        "list, to, source, size size, event",
        after="signal_follows(list, event)",
    ),
    Hook("CommandListReset", "list", before="retire(list, ENDING)"),
    Hook("CommandListDestroy", "list", before="retire(list, ENDING); retire(list, GONE)"),
    *(Hook(name, "handle", after="retire(handle, WAITED)") for name in _WAITS),
]
