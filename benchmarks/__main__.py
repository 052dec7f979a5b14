"""Runs every benchmark, or those named, and sums up: python -m benchmarks [NAME ...]"""

import subprocess
import sys
from pathlib import Path

from benchmarks.measure import HIT, MISS

FOLDER = Path(__file__).parent


def benchmarks() -> list[str]:
    """The modules that can be run. The others are their helpers."""
    modules = sorted(FOLDER.glob("[!_]*.py"))
    return [module.stem for module in modules if '__name__ == "__main__"' in module.read_text()]


def shown(name: str) -> tuple[list[str], int]:
    """Runs one, and passes its lines on as they come. Gives them, and its exit status."""
    command, lines = [sys.executable, "-u", "-m", f"benchmarks.{name}"], []
    with subprocess.Popen(
        command, cwd=FOLDER.parent, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as child:
        for line in child.stdout:
            print(line, end="", flush=True)
            lines.append(" ".join(line.split()))
    return lines, child.returncode


def main(names: list[str]) -> int:
    if unknown := [name for name in names if name not in benchmarks()]:
        sys.exit(f"There is no benchmark {unknown[0]!r}. Choose from {', '.join(benchmarks())}.")
    hits, misses, unfinished = 0, [], []
    for name in names or benchmarks():
        print(f"\n== {name}", flush=True)
        lines, status = shown(name)
        hits += sum(f" {HIT} (" in line for line in lines)
        misses += [f"{name}: {line}" for line in lines if f" {MISS} (" in line]
        if status:
            unfinished.append(f"{name}: {lines[-1] if lines else f'exit status {status}'}")
    print(f"\nTargets hit: {hits} of {hits + len(misses)}.")
    for title, listed in {"Missed:": misses, "Did not finish:": unfinished}.items():
        if listed:
            print(title, *listed, sep="\n  ")
    return bool(misses or unfinished)


if __name__ == "__main__":
    sys.exit(int(main(sys.argv[1:])))
