# cython: cdivision=True
"""The innermost line of the user's code that a thread is at."""

from typing import Any

import cython
from cython.cimports.accelscope.backends.context.native import api
from cython.cimports.libc.string import memcpy, strdup, strlen, strncmp
from cython.cimports.posix.unistd import getpid


def _place_of(key: int) -> int:
    """Where the key is or would go, which is its line's number. 0 if there is no room."""
    number = key >> 48
    for _ in range(api.MOST_TRIES):
        number = number % (api.FRAMES - 1) + 1
        if api.lines.keys[number] == key or not api.lines.keys[number]:
            return number
    return 0


def _learn(address: int, function: int, offset: int, key: int, number: int) -> bool:
    """Names the line in the spool if it is the user's. False if it is a library's."""
    code = cython.declare(api.Copy)
    file, name = cython.declare(cython.char[4001]), cython.declare(cython.char[4001])
    api.words_at(address, code)
    if not api.text_at(code[api.lines.file_at], file):
        return False
    is_library = api.fnmatch(api.lines.library_pattern, file, api.FNM_EXTMATCH) == 0
    if is_library and api.fnmatch(api.lines.program_pattern, file, 0) != 0:
        return False
    line = api.line_at(code, offset) if api.text_at(code[api.lines.name_at], name) else 0
    api.words_at(address, code)
    is_alive = code[0] and code[1] == api.lines.code_type and _identity(address, code) == function
    cut = strlen(api.lines.folder)
    if cut == 1 or strncmp(file, api.lines.folder, cut):
        cut = 0
    if is_alive and line > 0 and api.compare_and_swap(api.lines.keys + number, 0, key):
        api.lines.has_keys = True
        api.spool_fact("frame", number, "name", "%s(%d): %.255s", file + cut, line, name)
    return True


def _identity(address: int, code: Any) -> int:
    """An address alone may be used again, for other code."""
    mixed = _mixed(_mixed(address + (code[2] << 48)) + code[api.lines.file_at])
    return _mixed(_mixed(mixed + code[api.lines.name_at]) + code[api.lines.first_line_at])


def _ending(text: int, copy: Any) -> int:
    """Tells apart the files of code that is made and freed in a loop, at the same addresses."""
    head = _words(text, copy)
    if not head[4] & api.IS_COMPACT:
        return 0
    start = api.lines.ascii_size if head[4] & api.IS_ASCII else api.lines.text_size
    last = _words(text + start + head[2] * (head[4] >> 2 & 7) - 16, copy)
    return _mixed(last[0]) + last[1]


def _mixed(value: int) -> int:
    return (value ^ value >> 29) * 0x1E3779B9 * 0x2545F491 * 0x4F6CDD1D


def _top(state: int, copy: Any) -> int:
    at = _words(state, copy)[api.lines.top_at]
    return _words(at, copy)[api.lines.cframe_at] if at and api.lines.has_cframe else at


def _words(address: int, copy: Any) -> Any:
    return api.words_at(address, copy) if copy else cython.cast(api.Words, address)


def _offset(position: int, address: int) -> int:
    if api.lines.position_scale:
        return cython.cast(cython.int, position * api.lines.position_scale)
    return position - address - api.lines.code_size


def innermost(state: int, copy: Any) -> int:
    """The line's number. Another thread's frames need room for a `copy`."""
    at = _top(state, copy)
    for _ in range(api.DEEPEST):
        if not at:
            break
        frame = _words(at, copy)
        address = frame[api.lines.code_at] >> 2 << 2  # less its tags
        offset = _offset(frame[api.lines.position_at], address)
        at = frame[api.lines.previous_at]
        if not address:
            continue
        code = _words(address, copy)
        if code[1] != api.lines.code_type:
            continue
        function = _identity(address, code)
        library = api.lines.library_functions + (function >> 51)
        if library[0] == function:
            continue
        length = 2 * cython.cast(cython.long, code[2])
        if not api.lines.position_scale and not -2 <= offset < length:
            return 0  # the frame changed while it was copied
        key = _mixed(_mixed(function + _ending(code[api.lines.file_at], copy)) + offset)
        number = _place_of(key)
        if not number or api.lines.keys[number] == key:
            return number
        programs_errno = api.errno_place()[0]
        is_users = _learn(address, function, offset, key, number)
        api.errno_place()[0] = programs_errno
        if is_users:
            return number if api.lines.keys[number] == key else 0
        library[0] = function
    return 0


def context_start(
    settings: Any, size: int, callers_line: int, library: Any, program: Any, folder: Any
) -> bool:
    if api.exchange(cython.address(api.lines.was_started), True):
        return False
    memcpy(cython.address(api.lines), settings, size)
    api.lines.pid = getpid()
    copy = cython.declare(api.Copy)
    state = cython.cast(cython.size_t, api.PyGILState_GetThisThreadState())
    frame = _words(_top(state, copy), copy)
    address = frame[api.lines.code_at] >> 2 << 2
    offset = _offset(frame[api.lines.position_at], address)
    if _words(address, copy)[1] != api.lines.code_type or api.line_at(copy, offset) != callers_line:
        return False
    api.lines.library_pattern, api.lines.program_pattern = strdup(library), strdup(program)
    api.lines.folder = strdup(folder)
    api.follow_calls()
    return True
