"""Builds the stand-in driver, and gives the environment in which the real loader finds it."""

import os
import re
import subprocess
from pathlib import Path

HERE = Path(__file__).parent
HEADER = Path("/usr/include/level_zero/ze_ddi.h")
BLOB = b"\x7fELF" + bytes(4) + (1).to_bytes(4, "little")


def loaders():
    """Each installed loader's folder, by name. A setting names a newer one than Debian's."""
    found = {"debian": next(Path("/usr/lib").glob("*/libze_loader.so.1"), None)}
    if newer := os.environ.get("ACCELSCOPE_LEVEL_ZERO"):
        found["newer"] = next(Path(newer).rglob("libze_loader.so.1"), None)
    return {name: path.parent for name, path in found.items() if path}


def build(folder, source_folder=HERE, name="libze_intel_npu.so.1"):
    """A loader insists on every table, so those that the stand-in has no use for stay empty."""
    code = b"".join((each / "libze_loader.so.1").read_bytes() for each in loaders().values())
    tables = set(re.findall(rb"\bze[rst]?Get\w+ProcAddrTable\b", code))
    empty = (f"__attribute__((weak)) int {name.decode()}() {{ return 0; }}\n" for name in tables)
    (folder / "empty.c").write_text("".join(empty))
    library = folder / name
    sources = [*source_folder.glob("*.c"), folder / "empty.c"]
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-w", "-Wl,-Bsymbolic", "-o", library, *sources], check=True
    )
    return library


def environment(library, loader=None):
    """The newest loader, unless one is named."""
    folder = loaders()[loader] if loader else list(loaders().values())[-1]
    return {"ZE_ENABLE_ALT_DRIVERS": str(library), "LD_LIBRARY_PATH": str(folder)}
