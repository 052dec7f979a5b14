"""Prints the probe's tables, and the functions that copy each record, as C. The build runs this."""

from accelscope.backends.cuda.records import RECORDS, SCOPE, TYPES, Record
from accelscope.backends.cuda.table import CHOSEN, FUNCTIONS, Entry
from accelscope.trace.kinds import Role


def c_type(code: str) -> str:
    return f"{'u' if code[0] == 'u' else ''}int{int(code[1]) * 8}_t"


def copier(record: Record) -> str:
    members = record.members
    fields = " ".join(f"{c_type(code)} {name};" for name, code in record.fields.items())
    body = [
        f"__auto_type {name} = {TYPES[type_][2]}(AT({c_type(TYPES[type_][0])}, record, {offset}));"
        for name, (type_, offset) in members.items()
    ]
    if "threadId" in members:
        body.append("if (is_our_thread(threadId)) return;")
    if "cbid" in members:
        body += ["uint64_t name = text_id(recorded_name(kind, cbid));", "if (!name) return;"]
        body.append("uint16_t frame = frame_of(correlationId);")
    if "deviceId" in members:
        body.append("found_context(contextId, deviceId);")
    if record.has_scope:
        body.append("spool_scope scope = scope_of(correlationId);")
    values = ", ".join(f"scope.{name}" if name in SCOPE else name for name in record.fields)
    body += [
        f"struct {{ {fields} }} out = {{{values}}};",
        f'static spool_stream stream = {{"cuda-{record.stream}", sizeof out}};',
        "spool_write(&stream, &out);",
    ]
    statements = "".join(f"    {line}\n" for line in body)
    return f"static void copy_{record.stream}(const char *record) {{\n{statements}}}"


def function_rows(number: int, function: Entry) -> list[str]:
    shape = "NO_SHAPE"
    if function.role is Role.LAUNCH:
        shape = "SHAPE_IN_CONFIG" if "config" in function.parameters else "SHAPE_IN_ARGUMENTS"
    domain = "RUNTIME" if function.is_runtime else "DRIVER"
    size = function.layout.size
    return [f"    {{{domain}, {id_}, {number}, {size}, {shape}}}," for id_ in function.ids]


def header() -> list[str]:
    prefixes = ", ".join(f'"{prefix}"' for prefix in CHOSEN.split())
    cases = (f"[{kind}] = copy_{record.stream}" for record in RECORDS for kind in record.kinds)
    return [
        "#ifdef WITH_COPIERS",
        *map(copier, RECORDS),
        f"static void (*const copiers[])(const char *) = {{{', '.join(cases)}}};",
        "#else",
        f"enum {{ FUNCTION_COUNT = {len(FUNCTIONS)} }};",
        f"static const char *const chosen_prefixes[] = {{{prefixes}}};",
        "static const function functions[] = {",
        *(row for place, each in enumerate(FUNCTIONS) for row in function_rows(place, each)),
        "};",
        "#endif",
    ]


if __name__ == "__main__":
    print("\n".join(header()))
