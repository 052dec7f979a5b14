"""What the probe shares with Python. generate.py prints the same as C."""

from ctypes import Structure, c_char_p, c_int64, c_uint8, c_uint16, c_uint32, c_uint64

from .lines import SETTINGS

# What a span is. The first four are the phases that steps are told from.
WHATS = (
    *("LOADING", "FORWARD", "BACKWARD", "OPTIMIZER"),
    *("STEP", "COMPILATION", "COLLECTION", "MARKER", "HELPER", "MODULE", "OPERATOR", "SAMPLE"),
)
FRAMES = 1 << 16
CALLERS = 251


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
    _fields_ = (
        *_words(SETTINGS),
        *_words("was_started is_on has_device has_keys"),
        *_words("pid sampler_tid is_ending watched_state watched_tid"),
        ("library_pattern", c_char_p),
        # The package that `python -m` runs is the user's, wherever it is installed.
        ("program_pattern", c_char_p),
        ("folder", c_char_p),
        # A line's number is the place of its key.
        ("keys", c_uint64 * FRAMES),
        ("library_functions", c_uint64 * (1 << 13)),
        # The looks of the sampler that have agreed so far.
        ("run", Span),
    )


class StepsState(Structure):
    _fields_ = (
        # `seen` has a bit for each phase that the open step has had.
        *_words("tid count seen trains open computes has_optimized repeats"),
        # The objects whose calls began phases, and the step in which each last did.
        ("callers", c_uint64 * CALLERS),
        ("caller_steps", c_uint64 * CALLERS),
    )


class TorchState(Structure):
    _fields_ = (
        *_words("name_of call backward has_optimizer compiling_tid is_quiet with_operators"),
        *_words(
            "backward_passes collection callback enable disable helpers_asked_at has_gradients"
        ),
        *_words("type_at sequence_at forward_thread_at sizes_at dtype_at bool_tag list_tag"),
        ("steps", StepsState),
    )
