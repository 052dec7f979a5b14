"""Prints the probe's wrappers and tables, as C. The build runs this."""

from accelscope.backends.kit.wrappers import c_function, constants, packed_arguments, pointer_type
from accelscope.backends.mpi.abi import ABIS, CONSTANTS
from accelscope.backends.mpi.signatures import Call, Side
from accelscope.backends.mpi.table import FUNCTIONS

HANDLES = {
    "comm",
    "peer_comm",
    "datatype",
    "sendtype",
    "recvtype",
    "oldtype",
    "op",
    "info",
    "members",
    "handle",
}
# What the probe asks the library. None of it communicates.
QUERIES = [
    "Initialized",
    "Finalized",
    "Comm_test_inter",
    "Comm_group",
    "Comm_remote_group",
    "Comm_rank",
    "Group_size",
    "Group_translate_ranks",
    "Group_free",
    "Type_size_x",
    "Type_get_extent_x",
    "Type_get_true_extent_x",
    "Get_elements_x",
    "Test_cancelled",
]


def is_one_message(call: Call) -> bool:
    """Its record ends after one side, which is in the place of `send`."""
    sides = [side for side in (call.send, call.receive) if side]
    return len(sides) == 1 and not call.is_persistent


def receiving_side(call: Call) -> str:
    return "send" if is_one_message(call) else "receive"


def side_statements(call: Call, name: str, side: Side) -> list[object]:
    """Arrays that MPI would ignore may be anything, so they are not read."""
    is_read = ["call.record", "group->text", "!group->first_size"]
    is_read += ["root == group->rank"] if side.used_by == "root" else []
    is_read += ["sendbuf != IN_PLACE"] if side.counts == "sendcounts" else []
    length = f"({' && '.join(is_read)}) * group->size"
    return [
        side.buffer and f"it->{name}.address = (uintptr_t){side.buffer};",
        side.count and f"it->{name}.count = {side.count};",
        side.type and f"it->{name}.type = known(TYPE, (uintptr_t){side.type})->text;",
        side.counts
        and f"it->{name}.count = as_text({side.counts}, {length} * {call.count_bytes});",
        side.offsets
        and f"it->{name}.offsets = as_text({side.offsets}, {length} * {call.count_bytes});",
        side.types and f"it->{name}.type = types_as_text({side.types}, {length});",
        side.envelope and f"it->{name}.to = (envelope){{{', '.join(side.envelope)}}};",
    ]


def beginning(call: Call) -> list[object]:
    """A call that describes no operation takes a shorter record."""
    packed = "&arguments, sizeof arguments"
    if "comm" not in call.parameters and not call.receive:
        return [f"probe_prepare(&call, ID_{call.name});", f"probe_begin(&call, {packed});"]
    stream = "&messages" if is_one_message(call) else "&operations"
    return [
        f"operation spare, *it = begin(&call, {stream}, ID_{call.name}, {packed}, &spare);",
        "__attribute__((unused)) entry *group;",
    ]


def description(call: Call) -> list[object]:
    """Fills in the operation's record, which is in the spool before MPI is called."""
    names = call.parameters
    takes_number = call.is_collective and not call.is_persistent
    return [
        "comm" in names and f"group = join(it, (uintptr_t)comm, {int(takes_number)});",
        "root" in names and "it->root = root;",
        "op" in names and "it->reduction = known(TYPE, (uintptr_t)op)->text;",
        *(side_statements(call, "send", call.send) if call.send else []),
        *(side_statements(call, receiving_side(call), call.receive) if call.receive else []),
    ]


def waiting(call: Call) -> tuple[list[object], list[object]]:
    """What a wait or a test does before and after MPI is called."""
    if not call.completes:
        return [], []
    given, completed, which = call.completes
    is_test = "Test" in call.name or "get_status" in call.name
    before: list[object] = [
        "status" not in call.parameters and "void *status = NULL;",
        "handle" in call.parameters and "void *requests = &handle;",
        # Each request needs a pointer and a status. Few fit on the stack.
        f"size_t room = call.record && requests && {given} > 0 ? {given} : 0;",
        "room *= sizeof(void *) + abi.status_size;",
        "completion *few[32], **many = room > sizeof few ? malloc(room) : NULL;",
        "completion **parts = room && room <= sizeof few ? few : many;",
        f"open_completions(&call, parts, {given}, requests, &status);",
    ]
    after: list[object] = [
        f"int done = returned ? 0 : {completed};",
        "status" not in call.parameters and "status = NULL;",
        f"close_completions(&call, parts, {given}, requests, done, {which}, status);",
        "if (many) free(many);",
        is_test and "if (!returned && done <= 0) discard(&call);",
    ]
    return before, after


def on_success(call: Call) -> list[object]:
    names = call.parameters
    receives = bool(call.receive and call.receive.envelope)
    # MPICH leaves the status of MPI_Isendrecv empty.
    receives_in = "group" if receives and not call.send else "NULL"
    is_found = "!INT(flag)" if "flag" in names else "false"
    return [
        "comm" in names and "if (!it->communicator && meet_communicator((uintptr_t)comm, 0)) {",
        *(description(call) if "comm" in names else []),
        "comm" in names and "}",
        receives and "status" in names and f"if ({is_found}) discard(&call);",
        receives
        and "status" in names
        and f"else read_status(status, &it->{receiving_side(call)}.to, &it->received);",
        # Ranks may start persistent collectives in any order, so each is a group of its own.
        call.is_persistent
        and call.is_collective
        and "it->communicator = new_name(group, group->text);",
        "request" in names and f"follow(it, request, {receives_in}, {int(call.is_persistent)});",
        call.after and f"{call.after};",
    ]


def wrapper(call: Call) -> str:
    names = call.parameters
    real = f"(({call.name}_function)redirections[ID_{call.name}].real)({', '.join(names)})"
    before_wait, after_wait = waiting(call)
    statements = [
        f"if (is_internal(__builtin_return_address(0))) return {real};",
        *(f"{name} = (void *)HANDLE({name});" for name in names if name in HANDLES),
        packed_arguments(call),
        "probe_call call;",
        *beginning(call),
        *description(call),
        call.receive and "status" in names and "uint64_t own_status[4];",
        call.receive and "status" in names and "if (status == STATUS_IGNORE) status = own_status;",
        *before_wait,
        call.during and f"{call.during};",
        f"int32_t returned = {call.instead} {real};",
        "probe_stamp(&call, returned);",
        *after_wait,
        "if (!returned) {",
        *on_success(call),
        "}",
        "probe_end(&call);",
        "return returned;",
    ]
    head = f"static int32_t wrap_{call.name}({', '.join(call.declarations) or 'void'})"
    return f"{pointer_type(call)}\n{c_function(head, statements)}"


def array(declaration: str, rows: list[str]) -> str:
    return f"{declaration}[] = {{\n" + "".join(f"    {{{row}}},\n" for row in rows) + "};"


def header() -> list[str]:
    abis = [", ".join([f'"{abi.symbol}"', *map(str, abi[2:7])]) for abi in ABIS]
    handles = [f'"ompi_mpi_{it.symbol}", {{0, {it.mpich}, {it.standard}}}' for it in CONSTANTS]
    redirections = [f'"P{it.name}", wrap_{it.name}, .alias = "{it.name}"' for it in FUNCTIONS]
    return [
        "#if defined WITH_WRAPPERS",
        *map(wrapper, FUNCTIONS),
        array("redirection redirections", redirections),
        "#elif defined WITH_TABLES",
        array("static const binary_interface abis", abis),
        array("static const struct { const char *symbol; uint64_t values[3]; } constants", handles),
        "static const char *const query_names[] = {",
        *(f'    "PMPI_{name}",' for name in QUERIES),
        "};",
        "#else",
        *constants(FUNCTIONS),
        f"enum {{ {', '.join(f'MPI_{it.name}' for it in CONSTANTS)}, CONSTANT_COUNT }};",
        f"enum {{ {', '.join(f'ASK_{name}' for name in QUERIES)}, QUERY_COUNT }};",
        "#endif",
    ]


if __name__ == "__main__":
    print("\n".join(header()))
