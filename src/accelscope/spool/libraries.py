"""Where the compiled probes are."""

import os
from pathlib import Path

import accelscope


def built_file(name: str) -> Path | None:
    # An editable install keeps built files in a second folder of the package.
    paths = (Path(folder, "lib", name) for folder in accelscope.__path__)
    return next((path for path in paths if path.exists()), None)


def probe_path(name: str) -> Path | None:
    """ACCELSCOPE_PROBES names a folder of another build, such as one with a sanitizer."""
    file = f"libaccelscope_{name.replace('-', '_')}.so"
    if folder := os.environ.get("ACCELSCOPE_PROBES"):
        return path if (path := Path(folder, file).absolute()).exists() else None
    return built_file(file)


def mapped_libraries() -> list[Path]:
    """The shared libraries that this process has loaded."""
    rows = (line.split(maxsplit=5) for line in Path("/proc/self/maps").read_text().splitlines())
    return sorted({Path(row[5]) for row in rows if len(row) == 6 and ".so" in row[5]})
