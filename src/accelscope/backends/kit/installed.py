"""Finding a vendor's library on this machine without loading it, and trying it in a child."""

import ctypes
import os
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from accelscope.trace.errors import AccelscopeError

PATIENCE_SECONDS = 30
_TRIAL = """
import ctypes, os, sys
library = ctypes.CDLL(sys.argv[1], os.RTLD_LAZY)
os._exit(0 if hasattr(library, sys.argv[2]) else 77)
"""


def find_library(name: str, environment: Mapping[str, str], folders: Iterable[str]) -> str | None:
    """The first copy, of any version, on the library path or else in these folders."""
    for folder in filter(None, [*environment.get("LD_LIBRARY_PATH", "").split(":"), *folders]):
        plain = Path(folder, name)
        if os.access(plain, os.R_OK):
            return str(plain.absolute())
        if os.access(folder, os.R_OK | os.X_OK):
            for versioned in sorted(plain.parent.glob(f"{name}.[0-9]*")):
                return str(versioned.absolute())
    return None


def below(environment: Mapping[str, str], variable: str, *folders: str) -> list[str]:
    """These folders of the installation that the variable names, if it is set."""
    home = environment.get(variable)
    return [f"{home}/{folder}" for folder in folders] if home else []


def loaded_library(name: str) -> str | None:
    """The copy that this process has loaded."""
    from accelscope.spool.libraries import mapped_libraries

    return next((str(path) for path in mapped_libraries() if path.name.startswith(name)), None)


def exports(
    library: str, symbol: str, environment: Mapping[str, str], *, silently: bool = False
) -> bool:
    """Raises, with the library's last words, if a process does not survive loading it."""
    import subprocess

    unrecorded = {key: value for key, value in environment.items() if key != "ACCELSCOPE_SPOOL"}
    try:
        child = subprocess.run(
            [sys.executable, "-I", "-S", "-c", _TRIAL, library, symbol],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=unrecorded,
            timeout=PATIENCE_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise AccelscopeError(f"{library} did not load within {PATIENCE_SECONDS} s") from None
    # MSPTI prints which library it misses, and that would land in every program's output.
    if child.returncode in (0, 77) and not (silently and child.stdout):
        return not child.returncode
    said = (child.stderr or child.stdout).decode(errors="replace").strip().rpartition("\n")[2]
    cause = said.strip().removeprefix("OSError: ").rstrip(".") or f"status {child.returncode}"
    raise AccelscopeError(f"{Path(library).name} cannot be loaded: {cause}")


def require(
    library: str, symbol: str, environment: Mapping[str, str], *, silently: bool = False
) -> None:
    if not exports(library, symbol, environment, silently=silently):
        raise AccelscopeError(f"{Path(library).name} has no {symbol}; install a newer one")


def checked_calls(
    library: ctypes.CDLL, result_name: Callable[[int], str] = str
) -> Callable[..., None]:
    """For self-tests: calls a function by name, and exits with one line if it fails."""

    def call(name: str, *arguments: object) -> None:
        if result := getattr(library, name)(*arguments):
            sys.exit(f"{name} failed with {result_name(result)}")

    return call
