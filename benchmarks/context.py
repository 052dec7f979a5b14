"""What Python's and PyTorch's context costs under `accelscope record`, beside torch.profiler.

python -m benchmarks.context [STEPS [ROUNDS]]

For the default, a bare and a recorded run take their steps together on one core, so that noise
falls on both alike.
"""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import accelscope
from benchmarks.measure import ACCELSCOPE, run, show

PROGRAM = Path(__file__).with_name("programs") / "host_bound.py"
# Prints the least CPU time of a Python that does nothing, with and without what runs inside it.
STARTS = """
import os, subprocess, sys
def cost(env):
    child = subprocess.Popen([sys.executable, "-c", ""], env=env)
    return sum(os.wait4(child.pid, 0)[2][:2])
bare = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
print(*map(min, zip(*((cost(os.environ), cost(bare)) for _ in range(40)))))
"""


def main(steps: int = 100, rounds: int = 3) -> None:
    if not find_spec("torch"):
        sys.exit("Not measured: torch must be installed.")
    with TemporaryDirectory() as name:
        folder = Path(name)
        record = [ACCELSCOPE, "record", "--force", "-o", folder / "run.parquet"]
        starting(record, folder)
        default(record, folder, steps, rounds)
        operators(record, folder, steps)


def starting(record: list[object], folder: Path) -> None:
    # With bytecode, as an installed package has.
    env = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(folder)}
    command = list(map(str, [*record, "--", sys.executable, "-c", STARTS]))
    printed = subprocess.check_output(command, env=env, stderr=subprocess.DEVNULL)
    recorded, bare = map(float, printed.split())
    show("added to the start of any Python", 1000 * (recorded - bare), "ms", at_most=10)


def default(record: list[object], folder: Path, steps: int, rounds: int) -> None:
    def start(result: Path, *launcher: object) -> None:
        env = {"PYTHONHASHSEED": "0", "PAIRED": "1"}
        run([*launcher, sys.executable, PROGRAM, result, steps], env)

    own, others = [], []
    for turn in range(rounds):
        pair = folder / f"pair{turn}"
        pair.mkdir()
        with ThreadPoolExecutor() as pool:
            runs = [("bare",), ("recorded", *record, "--")]
            for each in [pool.submit(start, pair / name, *rest) for name, *rest in runs]:
                each.result()
        bare, recorded = (json.loads((pair / name).read_text()) for name in ("bare", "recorded"))
        own.append(median(map(float.__truediv__, recorded["steps"], bare["steps"])) - 1)
        others.append(recorded["other_threads"] - bare["other_threads"])
    trace = accelscope.load(folder / "run.parquet")
    assert len(trace.steps()) == steps and not trace.health, trace.health
    show("bare: a step", 1000 * median(bare["steps"]), "ms")
    show("default: added to a step, on the program's thread", 100 * median(own), "%")
    show("default: added to a step, sampler included", 100 * (median(own) + median(others)), "%", 2)


def operators(record: list[object], folder: Path, steps: int) -> None:
    program = [sys.executable, PROGRAM, folder / "result", steps]
    ways = {
        "bare": program,
        "torch.profiler": [*program, folder / "profile.json"],
        "operators": [*record, "--detail", "operators", "--", *program],
    }
    costs = {}
    for way, command in ways.items():
        whole = run(command)
        step = median(json.loads((folder / "result").read_text())["steps"])
        costs[way] = step, whole.seconds, whole.cpu_seconds
        show(f"{way}: the whole run, saving included", whole.seconds, "s")
    trace = accelscope.load(folder / "run.parquet")
    assert len(trace.steps()) == steps and not trace.health, trace.health
    show("operators in a step", trace.host_operators()["count"].sum() // steps, "")
    targets = {"a step alone": None, "the whole run": 0.5, "CPU time": 0.5}
    for (what, target), bare, theirs, ours in zip(targets.items(), *costs.values(), strict=True):
        share = (ours - bare) / (theirs - bare)
        show(f"operators: added to {what}, against torch.profiler", share, "x", at_most=target)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
