# cython: cdivision=True
"""Python's objects, read without the GIL.

Another thread may free them meanwhile. So the kernel copies them, which cannot fault, and nothing
in a copy is trusted.
"""

from typing import Any

import cython
from cython.cimports.accelscope.backends.context.native import api
from cython.cimports.libc.stdlib import free, malloc
from cython.cimports.libc.string import memset
from cython.cimports.posix.uio import iovec


def _copy(address: int, into: Any, size: int) -> bool:
    """What is not there is left as zeros."""
    ours, theirs = cython.declare(iovec), cython.declare(iovec)
    ours.iov_base, theirs.iov_base = memset(into, 0, size), cython.cast(cython.p_void, address)
    ours.iov_len = theirs.iov_len = size
    here, there = cython.address(ours), cython.address(theirs)
    return api.process_vm_readv(api.lines.pid, here, 1, there, 1, 0) > 0


def words_at(address: int, copy: Any) -> Any:
    """In place if there is no `copy`, as a thread's own frames hold still."""
    if copy == cython.NULL:
        return cython.cast(api.Words, address)
    _copy(address, copy, 8 * api.COPIED)
    return copy


def text_at(address: int, into: Any) -> bool:
    """A string as UTF-8, in up to 4 * LONGEST_TEXT bytes and a zero."""
    head, letters = cython.declare(api.Copy), cython.declare(api.uint32_t[1000])
    words_at(address, head)
    width, is_ascii = head[4] >> 2 & 7, head[4] & api.IS_ASCII
    length = min(head[2], cython.cast(cython.size_t, api.LONGEST_TEXT))
    address += api.lines.ascii_size if is_ascii else api.lines.text_size
    if width not in (1, 2, 4) or not head[4] & api.IS_COMPACT:
        return False
    if not _copy(address, letters, length * width):
        return False
    for index in range(length):
        if width == 1:
            letter = cython.cast(cython.p_uchar, letters)[index]
        elif width == 2:
            letter = cython.cast(cython.p_ushort, letters)[index]
        else:
            letter = letters[index]
        into = _encode(letter, into)
    into[0] = 0
    return True


def _encode(letter: int, into: Any) -> Any:
    if letter < 32 or 0xD800 <= letter < 0xE000 or letter > 0x10FFFF:
        letter = ord("?")
    further = (letter >= 0x80) + (letter >= 0x800) + (letter >= 0x10000)
    into[0] = letter >> 6 * further | (0xFF80 >> further if further else 0)
    for index in range(1, further + 1):
        into[index] = 0x80 | letter >> 6 * (further - index) & 63
    return into + further + 1


def line_at(code: Any, offset: int) -> int:
    """Python decodes the table of lines itself, for a code object that holds nothing else."""
    head, bare = cython.declare(api.Copy), cython.declare(api.uint64_t[64])
    length = words_at(code[api.lines.table_at], head)[2]
    if length > api.LONGEST_TABLE:
        return 0
    size = api.BYTES_HEAD + length
    table = cython.cast(api.Words, malloc(size + api.PADDING))
    if not table:
        return 0
    memset(table, 1, size + api.PADDING)  # a 1 ends an entry in every format
    _copy(code[api.lines.table_at], table, size)
    memset(bare, 0, cython.sizeof(bare))
    table[2], bare[2] = length, code[2]
    bare[api.lines.table_at] = cython.cast(cython.size_t, table)
    bare[api.lines.first_line_at] = code[api.lines.first_line_at]
    line = api.PyCode_Addr2Line(cython.cast(cython.p_void, bare), offset)
    free(table)
    return line
