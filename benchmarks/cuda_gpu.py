"""What recording CUDA costs, beside CUPTI's floor and Proton. Needs a GPU, PyTorch and Triton."""

import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import accelscope
from benchmarks.measure import run, show

PROGRAMS = Path(__file__).with_name("programs")
ROUNDS = 3


def main() -> None:
    if reason := accelscope.backend("cuda").reason:
        sys.exit(f"Not measured: {reason}.")
    if missing := [name for name in ("torch", "triton") if not find_spec(name)]:
        sys.exit(f"Not measured: {' and '.join(missing)} must be installed.")
    with TemporaryDirectory() as name:
        compare(Path(name))


def compare(folder: Path) -> None:
    floor, result = folder / "floor.so", folder / "result"
    source = PROGRAMS / "cupti_floor.c"
    subprocess.run(["cc", "-O2", "-shared", "-fPIC", source, "-o", floor, "-ldl"], check=True)
    program = [sys.executable, PROGRAMS / "gpt.py", result]
    record = [sys.executable, "-m", "accelscope", "record", "--force", "-o", folder / "run.parquet"]
    floor_on = {"CUDA_INJECTION64_PATH": str(floor)}
    ways = {
        "bare": (program, {}),
        "floor": (program, floor_on),
        "floor, activities off": (program, floor_on | {"FLOOR_WITH_ACTIVITIES_OFF": "1"}),
        "between windows": ([*record, "--delay", "1h", "--", *program], {}),
        "accelscope": ([*record, "--", *program], {}),
        "Proton": ([*program, folder / "proton"], {}),
    }
    runs: dict[str, list[tuple[float, ...]]] = {way: [] for way in ways}
    for _ in range(ROUNDS):
        for way, (command, environment) in ways.items():
            seconds = run(command, environment).seconds
            runs[way].append((seconds, *map(float, result.read_text().split())))
    whole, loop, memory = (
        {way: min(each[place] for each in runs[way]) for way in ways} for place in range(3)
    )
    trace = accelscope.load(folder / "run.parquet")
    kernels = trace.kernels()["count"].sum()
    assert kernels and not trace.health, trace.health
    print(f"{trace.metadata.devices[0].name}, {kernels} kernels, best of {ROUNDS}")
    added = {way: whole[way] - whole["bare"] for way in ways}
    for way in ways:
        show(f"{way}: the loop", loop[way], "s")
        show(f"{way}: added in all", added[way], "s")
    show("the loop, against the floor's", loop["accelscope"] / loop["floor"], "x", at_most=1.05)
    paused = loop["between windows"] / loop["floor, activities off"]
    show("the loop between windows, against its floor's", paused, "x", at_most=1.02)
    show("added time, against Proton's", added["accelscope"] / added["Proton"], "x", at_most=0.5)
    show("added to the program", memory["accelscope"] - memory["bare"], "MB", at_most=64)


if __name__ == "__main__":
    main()
