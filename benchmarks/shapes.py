"""Every verb that reads a trace, and every method of `Trace`, on traces of unusual shapes.

    python -m benchmarks.shapes [stacks] [names] [streams] [ranks] [long_names] [--all]

Each shape is timed tiny, at the usual size and at ten times that. ACCELSCOPE_USUAL_EVENTS sets the
usual size. Figures are CPU seconds in this process, so they leave out start-up. Each verb opens the
file anew. The methods share one trace, so the first to need an analysis pays for it.
"""

import inspect
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import polars as pl
import typer

import accelscope
from accelscope.trace.kinds import Kind
from accelscope.viewer.quick import Quick
from benchmarks import shape_inputs
from benchmarks.measure import show

USUAL = int(os.environ.get("ACCELSCOPE_USUAL_EVENTS", "40000"))
# Of the largest trace.
SHARES = {"tiny": 0.001, "usual": 0.1, "ten times": 1}
# Sorting ten times the rows takes twelve times as long, and they no longer fit in the caches.
MOST_OVER_LINEAR = 1.5
# Growth to less than this is noise.
LEAST_SECONDS = 0.1
WORST_SHOWN = 5
ROWS_ON_SCREEN = 50
SQL = "select name, sum(duration_ns) from events group by name order by 2 desc limit 10"

Task = tuple[str, Callable[[], object]]


class Cost(NamedTuple):
    seconds: float
    # Of the result, if that is a table.
    rows: int


def verb(name: str, *words: object) -> None:
    app = typer.Typer()
    app.command()(getattr(import_module(f"accelscope.cli.{name}"), name))
    with Path(os.devnull).open("w") as nowhere, redirect_stdout(nowhere), redirect_stderr(nowhere):
        app([str(word) for word in words], standalone_mode=False)


def first_tracks(path: Path) -> None:
    """The server's part in them. `benchmarks.view` times the browser's too."""
    quick = Quick(accelscope.load(path), path.name)
    about = quick.about()
    rows = [
        f"{node['id']}{lane}"
        for node in about["nodes"][:ROWS_ON_SCREEN]
        for lane in ([""] if node["folded"] else [f".{n}" for n in range(node["lanes"])] or [""])
    ]
    quick.frame(0, about["length"], 1920, ",".join(rows[:ROWS_ON_SCREEN]))


def verbs(path: Path, other: Path) -> Iterator[Task]:
    def written(name: str, ending: str) -> None:
        output = path.with_name(f"output{ending}")
        verb(name, path, "-o", output)
        output.unlink()

    yield "report", partial(verb, "report", path)
    for ending in (".json", ".html"):
        yield f"report to {ending}", partial(written, "report", ending)
    yield "diff", partial(verb, "diff", path, other)
    yield "query", partial(verb, "query", path, SQL)
    for ending in (".parquet", ".pftrace", ".json", ".json.gz"):
        yield f"convert to {ending}", partial(written, "convert", ending)
    yield "check", partial(verb, "check", path)
    yield "view", partial(first_tracks, path)


def methods(path: Path, other: Path) -> Iterator[Task]:
    trace = accelscope.load(path)
    calls = {
        "device_time": trace.device_time,
        "diff": lambda: str(trace.diff(accelscope.load(other))),
        "save": partial(trace.save, path.with_name("saved.parquet"), force=True),
        "table": partial(trace.table, "kernels"),
        "scan": lambda: trace.scan().collect(),
        "of_kind": lambda: trace.of_kind(Kind.KERNEL).collect(),
        "of": partial(trace.of, trace),
        "from_events": lambda: trace.from_events(trace.events),
        "check": lambda: str(trace.check()),
        "report": lambda: str(trace.report()),
    }
    found = inspect.getmembers(accelscope.Trace, callable)
    plain = [name for name, _ in found if not name.startswith("_") and name not in calls]
    yield "load()", partial(accelscope.load, path)
    yield "Trace.events", lambda: trace.events
    for name in dict.fromkeys(["device_time", *plain, *calls]):
        yield f"Trace.{name}()", calls.get(name) or getattr(trace, name)


def timed(shape: str, share: float, folder: Path) -> dict[str, Cost]:
    paths = [folder / "before.parquet", folder / "after.parquet"]
    for seed, path in enumerate(paths):
        shape_inputs.write(path, shape_inputs.shapes(share)[shape], int(10 * USUAL * share), seed)
    costs = {}
    for tasks in (verbs, methods):
        for name, task in tasks(*paths):
            started = time.process_time()
            result = task()
            rows = len(result) if isinstance(result, pl.DataFrame) else 0
            costs[name] = Cost(time.process_time() - started, rows)
    return costs


def over_linear(usual: Cost, large: Cost) -> float:
    """Against the events; or the result's rows if they grow faster, as those of pairs do."""
    linear = max(10, large.rows / usual.rows if usual.rows else 0)
    return large.seconds / usual.seconds / linear


def measure(shape: str, folder: Path, shown: int | None) -> None:
    tiny, usual, large = sizes = [timed(shape, share, folder) for share in SHARES.values()]
    print(f"\n{shape:<28}" + "".join(f"{size:>12}" for size in [*SHARES, "over linear"]))
    excess = {name: over_linear(usual[name], large[name]) for name in large}
    notable = [name for name in large if large[name].seconds > LEAST_SECONDS]
    steep = [name for name in notable if excess[name] > MOST_OVER_LINEAR]
    for name in dict.fromkeys(sorted(large, key=large.get, reverse=True)[:shown] + steep):
        figures = "".join(f"{each[name].seconds:>12.3f}" for each in sizes)
        print(f"{name:<28}{figures}{excess[name]:>12.2f}" + "  worse than linear" * (name in steep))
    slowest = max(tiny, key=tiny.get)
    show(f"{shape}: slowest when tiny, {slowest}", tiny[slowest].seconds, "s")
    steepest = max(notable or large, key=excess.get)
    what = f"{shape}: steepest growth, {steepest}"
    show(what, excess[steepest], "x linear", at_most=MOST_OVER_LINEAR)


def main(words: list[str]) -> None:
    chosen = [word for word in words if word != "--all"] or list(shape_inputs.shapes(1))
    with TemporaryDirectory() as folder:
        # Imports are paid for here.
        timed("ranks", SHARES["tiny"], Path(folder))
        for shape in chosen:
            measure(shape, Path(folder), None if "--all" in words else WORST_SHOWN)


if __name__ == "__main__":
    main(sys.argv[1:])
