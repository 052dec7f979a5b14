"""Prints the probe's wrappers and tracer callbacks. The build runs this."""

from collections.abc import Iterator

from accelscope.backends.intel_npu import words
from accelscope.backends.intel_npu.table import (
    FUNCTIONS,
    GRAPH,
    HOOKS,
    PROFILING,
    SLOTS,
    Hook,
    Slot,
)
from accelscope.backends.kit.functions import TYPES, Function
from accelscope.backends.kit.wrappers import c_function, constants, pointer_type, recorded_call

_TABLES = {GRAPH: "graph_table", PROFILING: "profiling_table"}
_NUMBERS = {
    "LAYER_LEVEL": words.LAYER_LEVEL,
    "TASK_LEVEL": words.TASK_LEVEL,
    "NAME_SIZE": words.NAME_SIZE,
    "TYPE_SIZE": words.TYPE_SIZE,
    "NUMBERS_AT": words.NUMBERS_AT,
    "LAYER_SIZE": words.LAYER_SIZE,
    "TASK_SIZE": words.TASK_SIZE,
    "PROFILING_SLOTS": sum(slot.table == PROFILING for slot in SLOTS),
    "MOST_EVENTS": 8,
}
_C_TYPES = {name: spelling for name, (spelling, _) in TYPES.items()} | {"run": "run_record"}
_STRUCTS = {
    "graph_description": words.GRAPH_DESCRIPTION,
    "extension_request": "enum stype, next, name, u32 version, table",
    "run_record": "u64 submitted, u64 waited, u64 correlation, u64 user_id, u32 serial, u32 flags",
    "row_record": "run run, u64 name, u64 layer_type, u32 padding, "
    f"u8 numbers[{words.LAYER_SIZE - words.NUMBERS_AT}]",
}
_UNTIMED = (
    "Some NPU inferences have no times: the graph came compiled without profiling (set "
    "PERF_COUNT=YES, and use no cached blob), the driver could not decode them, or they were run "
    "again before a wait."
)
_CALLBACK = "(void **arguments, int result, void *data, void **instance)"


def _declaration(slot: Slot) -> str:
    real = f"(({slot.name}_function){_TABLES[slot.table]}[{slot.index}])"
    return f"{pointer_type(slot)}\n#define {slot.name} {real}"


def _wrapper(slot: Slot) -> str:
    real = f"{slot.name}_function real = {slot.instead or slot.name};"
    head = f"static int wrapped_{slot.name}({', '.join(slot.declarations)})"
    return c_function(head, [real, *recorded_call(slot)])


def _callbacks(hook: Hook) -> Iterator[tuple[str, int, str]]:
    """Each callback's name, its side as the layer numbers it, and its C."""
    parameters = Function(hook.name, hook.signature).parameters.items()
    unpacked = [
        f"__attribute__((unused)) {TYPES[type_][0]} {name} = *({TYPES[type_][0]} *)arguments[{at}];"
        for at, (name, type_) in enumerate(parameters)
    ]
    leaving = hook.always or (hook.after and f"if (!result) {hook.after}")
    for side, (word, code) in enumerate([("before", hook.before), ("after", leaving)]):
        if code:
            name = f"{word}_{hook.name}"
            yield name, side, c_function(f"static void {name}{_CALLBACK}", [*unpacked, f"{code};"])


def _definitions() -> Iterator[str]:
    yield from map(_wrapper, SLOTS)
    for table, name in _TABLES.items():
        own = (
            f"copy[{it.index}] = {name}[{it.index}] ? wrapped_{it.name} : NULL;"
            for it in SLOTS
            if it.table == table
        )
        yield c_function(f"static void *wrap_{name}(void **copy)", [*own, "return copy;"])
    registrations = ["int (*add)(void *, int, void *);"]
    for hook in HOOKS:
        for name, side, code in _callbacks(hook):
            yield code
            lookup = f'dlsym(layer, "zelTracer{hook.name}RegisterCallback")'
            registrations.append(f"if ((add = {lookup})) add(tracer, {side}, {name});")
    yield c_function("static void register_callbacks(void *layer, void *tracer)", registrations)
    streams = {words.LAYER_STREAM: "Layers", **words.ENGINES}.items()
    facts = [f'spool_fact("intel-npu-stream", {at}, "name", "{name}");' for at, name in streams]
    facts.append('spool_fact("intel-npu-device", 0, "name", "Intel NPU");')
    yield c_function("void describe_device(void)", facts)
    note = f'if (!said++) spool_fact("note", 0, "intel-npu", "{_UNTIMED}");'
    yield c_function("void explain_untimed(void)", ["static uint64_t said;", note])


def _declarations() -> Iterator[str]:
    yield from constants(FUNCTIONS)
    yield from map(_declaration, SLOTS)
    yield f"enum {{ {', '.join(f'{name} = {value}' for name, value in _NUMBERS.items())} }};"
    for name, fields in _STRUCTS.items():
        members = Function(name, fields).parameters.items()
        body = " ".join(f"{_C_TYPES[type_]} {member};" for member, type_ in members)
        yield f"typedef struct {{ {body} }} {name};"


if __name__ == "__main__":
    print("#ifdef WITH_DEFINITIONS", *_definitions(), "#else", *_declarations(), "#endif", sep="\n")
