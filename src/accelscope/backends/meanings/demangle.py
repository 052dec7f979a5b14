"""Readable names for compiled symbols."""

import pycxxfilt


def demangle(name: str) -> str:
    if not name.startswith("_Z"):
        return name
    try:
        readable = pycxxfilt.demangle(name) or name
    except ValueError:
        return name
    # SYCL names a kernel by the symbol of its type's name.
    return readable.removeprefix("typeinfo name for ")
