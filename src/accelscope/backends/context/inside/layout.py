"""What the probe shares with Python. generate.py prints the same as C."""

from ctypes import Structure, c_char, c_int64, c_uint8, c_uint16, c_uint32, c_uint64

# What a span is. The first four are phases: they do not nest, and steps are told from them.
WHATS = (
    *("LOADING", "FORWARD", "BACKWARD", "OPTIMIZER"),
    *("STEP", "COMPILATION", "COLLECTION", "MARKER", "HELPER", "MODULE", "OPERATOR", "SAMPLE"),
)
FRAMES = 1 << 16
CALLERS = 251
LONGEST_PATH = 4096


def _words(names: str) -> "list[tuple[str, type[c_uint64]]]":
    return [(name, c_uint64) for name in names.split()]


class Span(Structure):
    _fields_ = (
        ("start", c_int64),
        ("end", c_int64),
        ("name", c_uint64),
        ("inputs", c_uint64),
        # A step's number, a module's address, or an operator's sequence number.
        ("number", c_int64),
        ("tid", c_uint32),
        ("frame", c_uint16),
        ("forward_thread", c_uint8),
        ("what", c_uint8),
    )


class LinesState(Structure):
    """A name that ends in `_at` is a place in one of Python's structures, counted in words."""

    _fields_ = (
        *_words("top_at cframe_at has_cframe code_at previous_at position_at file_at name_at"),
        *_words("code_type code_size position_scale"),
        *_words("memory period_us is_stopped watched_state watched_tid"),
        ("lock", c_uint64 * 8),
        # The looks of the sampler that have agreed so far.
        ("run", Span),
        # A line's number is the place of its key.
        ("keys", c_uint64 * FRAMES),
        ("library_functions", c_uint64 * (1 << 13)),
        ("library_pattern", c_char * (4 * LONGEST_PATH)),
        # The package that `python -m` runs is the user's, wherever it is installed.
        ("program_pattern", c_char * LONGEST_PATH),
        ("folder", c_char * LONGEST_PATH),
    )


class StepsState(Structure):
    _fields_ = (
        # `seen` has a bit for each phase that the open step has had.
        *_words("tid count seen trains open"),
        # The objects whose calls began phases, and the step in which each last did.
        ("callers", c_uint64 * CALLERS),
        ("caller_steps", c_uint64 * CALLERS),
    )


class TorchState(Structure):
    _fields_ = (
        *_words("name_of call backward has_optimizer compiling_tid is_quiet with_operators"),
        *_words("backward_passes collection callback enable disable helpers_asked_at"),
        *_words("type_at sequence_at forward_thread_at sizes_at dtype_at bool_tag list_tag"),
        ("steps", StepsState),
    )
