"""Writes the C that finds a vendor's functions and copies its records. The build uses this."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from accelscope.backends.kit.wrappers import c_function

# Each type's width in the vendor's record and in ours, and the C function that takes it across.
TYPES = {
    **{code: (code, code, "") for code in ("u1", "u2", "u4", "i4", "u8", "i8", "f8")},
    "small": ("u4", "u2", ""),
    "time": ("i8", "i8", "on_our_clock"),
    "text": ("u8", "u8", "text_id"),
    "correlation": ("u4", "u8", "widened"),
    "device": ("u4", "u2", "used_device"),
}


@dataclass(frozen=True)
class Record:
    stream: str
    # The vendor's kinds of record that have this layout.
    kinds: tuple[int, ...]
    # Such as "time start 16, ...": a type, the vendor's name for the member, and its offset.
    declared: str
    size: int = 0
    # C that runs once the members are read, and the further fields that it defines.
    then: tuple[str, ...] = ()
    further: Mapping[str, str] = field(default_factory=dict)
    # Members that only `then` needs.
    left_out: tuple[str, ...] = ()

    @property
    def members(self) -> dict[str, tuple[str, int]]:
        words = (part.split() for part in self.declared.split(","))
        return {name: (type_, int(offset)) for type_, name, offset in words}

    @property
    def fields(self) -> dict[str, str]:
        """The record in the spool, widest first so that it has no holes."""
        fields = {name: TYPES[type_][1] for name, (type_, _) in self.members.items()}
        kept = {name: code for name, code in fields.items() if name not in self.left_out}
        return dict(sorted({**kept, **self.further}.items(), key=lambda it: -int(it[1][1])))


def copiers(backend: str, records: Sequence[Record]) -> list[str]:
    """The array `copiers`, by kind, with each record's function and size."""
    cases = (
        f"[{kind}] = {{copy_{record.stream}, {record.size}}}"
        for record in records
        for kind in record.kinds
    )
    return [
        *(_copier(backend, record) for record in records),
        "static const struct { void (*copy)(const char *); size_t size; } copiers[] = "
        f"{{{', '.join(cases)}}};",
    ]


def vendor_functions(prefix: str, required: str, optional: str = "") -> list[str]:
    """The struct `vendor` of functions that return a status, and `find_functions` to fill it."""
    names = f"{required} {optional}".split()
    lookups = (f'vendor.{name} = find("{prefix}{name}");' for name in names)
    whole = " && ".join(f"vendor.{name}" for name in required.split())
    head = "static bool find_functions(void *(*find)(const char *))"
    return [
        f"static struct {{ int {', '.join(f'(*{name})()' for name in names)}; }} vendor;",
        c_function(head, [*lookups, f"return {whole};"]),
    ]


def c_texts(name: str, texts: Mapping[int, str], otherwise: str) -> str:
    """A C function from numbers to texts."""
    cases: Iterable[str] = (f'if (number == {key}) return "{it}";' for key, it in texts.items())
    return c_function(f"static const char *{name}(int number)", [*cases, f'return "{otherwise}";'])


def _copier(backend: str, record: Record) -> str:
    fields = " ".join(f"{_c_type(code)} {name};" for name, code in record.fields.items())
    body = [
        *(_read(name, type_, offset) for name, (type_, offset) in record.members.items()),
        *record.then,
        f"struct {{ {fields} }} out = {{{', '.join(record.fields)}}};",
        f'static spool_stream stream = {{"{backend}-{record.stream}", sizeof out}};',
        "spool_write(&stream, &out);",
    ]
    return c_function(f"static void copy_{record.stream}(const char *record)", body)


def _read(name: str, type_: str, offset: int) -> str:
    """Some vendors pack their records, so no member is taken to be aligned."""
    theirs, _, convert = TYPES[type_]
    member = f"const struct __attribute__((packed)) {{ {_c_type(theirs)} value; }}"
    return f"__auto_type {name} = {convert}((({member} *)(record + {offset}))->value + 0);"


def _c_type(code: str) -> str:
    if code == "f8":
        return "double"
    return f"{'u' if code[0] == 'u' else ''}int{int(code[1]) * 8}_t"
