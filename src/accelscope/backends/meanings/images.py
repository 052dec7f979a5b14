"""Tells the format of a device image from its first bytes."""

import re
from typing import Literal

_MAGICS = {
    b"\x03\x02\x23\x07": "spirv",
    b"\x07\x23\x02\x03": "spirv",
    b"BC\xc0\xde": "llvm-bitcode",
    b"\xde\xc0\x17\x0b": "llvm-bitcode",  # in its wrapper
    b"\x50\xed\x55\xba": "fatbin",
    b"\xb1\x43\x62\x46": "fatbin",  # the wrapper that points to one
    b"__CLANG_OFFLOAD_BUNDLE__": "offload-bundle",
    b"CCOB": "offload-bundle",  # compressed
    b"CTNI": "intel-patch-tokens",
    b"poclbin\0": "pocl-binary",
}
_ELF_MACHINES = {190: "cubin", 205: "zebin", 224: "amd-code-object"}
# zebin's older files have no machine, and one of these types.
_ZEBIN_TYPES = range(0xFF11, 0xFF14)
_PTX = re.compile(rb"^[ \t]*\.version\s+\d+\.\d+", re.MULTILINE)
_CONTROL_BYTES = re.compile(rb"[\x00-\x08\x0e-\x1f\x7f]")
_LOOK_AT = 1 << 16


def image_format(data: bytes | bytearray | memoryview) -> str:
    """One of spirv, llvm-bitcode, ptx, cubin, fatbin, amd-code-object, zebin and source.

    Also offload-bundle, intel-patch-tokens, pocl-binary, elf (for any other machine) and unknown.
    """
    head = bytes(memoryview(data).cast("B")[:_LOOK_AT])
    for magic, name in _MAGICS.items():
        if head.startswith(magic):
            return name
    if head.startswith(b"\x7fELF") and len(head) >= 20:
        return _elf_format(head)
    text = head.rstrip(b"\0")
    if not text.strip() or _CONTROL_BYTES.search(text):
        return "unknown"
    return "ptx" if _PTX.search(text) else "source"


def _elf_format(head: bytes) -> str:
    order: Literal["big", "little"] = "big" if head[5] == 2 else "little"
    if int.from_bytes(head[16:18], order) in _ZEBIN_TYPES:
        return "zebin"
    return _ELF_MACHINES.get(int.from_bytes(head[18:20], order), "elf")
