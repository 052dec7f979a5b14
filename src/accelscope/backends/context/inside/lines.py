"""Has the probe name the user's line at each call of a runtime, and sample it between calls.

Every Python runs this as it starts. So it does without `ctypes`, and uses what lies beneath.
"""

import _ctypes
import atexit
import os
import sys
from _functools import partial  # type: ignore[import-not-found]

# What the probe is told. A name that ends in `_at` is a place in a structure, counted in words.
SETTINGS = (
    "top_at cframe_at code_at previous_at position_at position_scale has_cframe "
    "file_at name_at table_at first_line_at code_type code_size ascii_size text_size"
)
# The first six, by the first version that has them: the thread state's innermost frame or
# cframe, and the cframe's frame; a frame's code, caller and position; the position's bytes.
_LAYOUTS = {
    (3, 8): (3, 0, 4, 3, 13, 1),
    (3, 10): (3, 0, 4, 3, 12, 2),
    (3, 11): (7, 1, 4, 6, 7, 0),
    (3, 12): (7, 0, 0, 1, 7, 0),
    (3, 13): (9, 0, 0, 1, 7, 0),
}
_ODD_LINE = 0x1234567


class _Word(_ctypes._SimpleCData):  # type: ignore[type-arg]
    _type_ = "Q"


def install(_: object) -> None:
    if "t" in sys.abiflags:
        return
    try:
        probe = _ctypes.dlopen(f"{os.environ['ACCELSCOPE_LIBRARIES']}/libaccelscope_context.so")
        folder = os.path.join(os.getcwd(), "")
    except OSError:  # a note would make a recorded process of every Python
        return
    start, pause, stop = (
        partial(_ctypes.call_function, _ctypes.dlsym(probe, f"context_{name}"))
        for name in ("start", "before_fork", "stop")
    )
    settings = b"".join(word.to_bytes(8, sys.byteorder) for word in _settings())
    texts = map(os.fsencode, (_library_pattern(), _program_pattern(), folder))
    # It refuses unless the settings lead it to this very line, and in a second interpreter.
    if start((settings, len(settings), sys._getframe().f_lineno, *texts)):
        os.register_at_fork(before=partial(pause, ()))
        atexit.register(stop, ())


def _settings() -> "list[int]":
    version = sys.version_info[:2]
    code = install.__code__.replace(co_firstlineno=_ODD_LINE)
    size = type(code).__basicsize__
    words = (_Word * (size // 8)).from_address(id(code))[:]
    table = getattr(code, "co_linetable" if version >= (3, 10) else "co_lnotab")
    return [
        *_LAYOUTS[max(first for first in _LAYOUTS if first <= version)],
        version in ((3, 11), (3, 12)),
        *(words.index(id(member)) for member in (code.co_filename, code.co_name, table)),
        [_ODD_LINE in divmod(word, 2**32) for word in words].index(True),
        id(type(code)),
        size,
        # What comes before the letters of a string, in ASCII and otherwise.
        *((letter * len(words)).__sizeof__() - len(words) - 1 for letter in "a\xe9"),
    ]


def _program_pattern() -> str:
    words = getattr(sys, "orig_argv", [])
    if getattr(sys, "argv", [""])[:1] != ["-m"] or not words:
        return ""
    word = words[-len(sys.argv)]
    package = (word.partition("m")[2] if word.startswith("-") else word).partition(".")[0]
    return "" if package == "torch" else f"*-packages/{package}[/.]*"


def _library_pattern() -> str:
    """For fnmatch: the files that are not the user's, and code that libraries have generated."""
    ours = __file__.rpartition("/backends/")[0]
    folders = [os.path.dirname(os.__file__), f"{ours}/backends", f"{ours}/library"]
    escaped = ["\\".join(["", *folder]) for folder in folders]
    is_typed_in = getattr(sys, "argv", [""])[:1] == ["-c"]
    typed = "stdin>*|stdin-*|python-input-*" + "|string>*" * is_typed_in
    others = ["*/@(site|dist)-packages/*", "*/torchinductor_*", f"<!({typed})"]
    return f"@({'|'.join([*others, *(f'{folder}/*' for folder in escaped)])})"
