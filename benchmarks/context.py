"""What PyTorch's context costs under `accelscope record`, beside torch.profiler.

python -m benchmarks.context [STEPS [ROUNDS]]
"""

import sys
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import accelscope
from benchmarks.measure import ACCELSCOPE, Run, run, show

PROGRAM = Path(__file__).with_name("programs") / "host_bound.py"


def main(steps: int = 100, rounds: int = 3) -> None:
    if not find_spec("torch"):
        sys.exit("Not measured: torch must be installed.")
    with TemporaryDirectory() as name:
        compare(Path(name), steps, rounds)


def compare(folder: Path, steps: int, rounds: int) -> None:
    result, trace = folder / "result", folder / "run.parquet"
    program = [sys.executable, PROGRAM, result, steps]
    record = [ACCELSCOPE, "record", "--force", "-o", trace]
    ways = {
        "bare": program,
        "default": [*record, "--", *program],
        "torch.profiler": [*program, folder / "profile.json"],
        "operators": [*record, "--detail", "operators", "--", *program],
    }
    runs: dict[str, list[tuple[float, Run]]] = {way: [] for way in ways}
    for _ in range(rounds):
        for way, command in ways.items():
            whole = run(command)
            runs[way].append((float(result.read_text()), whole))
    step = {way: min(each for each, _ in runs[way]) for way in ways}
    seconds = {way: min(whole.seconds for _, whole in runs[way]) for way in ways}
    cpu = {way: min(whole.cpu_seconds for _, whole in runs[way]) for way in ways}

    recorded = accelscope.load(trace)
    assert len(recorded.steps()) == steps and not recorded.health, recorded.health
    operators = recorded.host_operators()["count"].sum()
    print(f"{steps} steps of {operators // steps:,} operators, best of {rounds}")
    for way in ways:
        show(f"{way}: a step", 1000 * step[way], "ms")
        show(f"{way}: the whole run, saving included", seconds[way], "s")
    show("default: added to a step", 100 * (step["default"] / step["bare"] - 1), "%", at_most=2)
    costs = [("a step alone", step, None), ("the whole run", seconds, 0.5), ("CPU time", cpu, 0.5)]
    for what, cost, target in costs:
        share = (cost["operators"] - cost["bare"]) / (cost["torch.profiler"] - cost["bare"])
        show(f"operators: added to {what}, against torch.profiler", share, "x", at_most=target)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
