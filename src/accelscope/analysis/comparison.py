"""What changed between two runs, step for step."""

import math
from dataclasses import dataclass
from itertools import product

import polars as pl

from accelscope.analysis.attribution import NO_LAUNCH, NO_OPERATOR
from accelscope.analysis.per_step import KEYS, LAYERS, Run, by_layers, by_steps, readings_of
from accelscope.analysis.stepping import STEADY
from accelscope.trace.data import TraceData

# Student's t at 95%, two-sided, by degrees of freedom; 2 serves for more.
_T_VALUES = [12.71, 4.30, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26, 2.23, 2.2, 2.18, 2.16, 2.14]
# Two runs are of one program if this much of either's device time is in things they share.
_LEAST_SHARED = 0.2
# Two steps are the same unit of work if they launch the same things about equally often.
_SAME_UNIT = 1.5

_MARK_THEM = "Mark the steps, with accelscope.step() or the profiler's step()"


@dataclass
class Comparison:
    before: Run | None
    after: Run | None
    # Why the runs cannot be compared, if they cannot.
    problem: str | None = None
    slow_left_out: int = 0

    @property
    def change(self) -> float | None:
        if self.problem or not (self.before and self.after):
            return None
        return self.after.step_ns / self.before.step_ns - 1

    @property
    def noise_ns(self) -> float | None:
        """How far the two means could lie apart by chance. None with one step on each side."""
        known = [run for run in (self.before, self.after) if run and run.spread_ns is not None]
        if not (known and self.before and self.after):
            return None
        # A single step is taken to scatter as the other run's do.
        errors = [
            ((run if run.spread_ns is not None else known[0]).spread_ns or 0) ** 2 / run.steps
            for run in (self.before, self.after)
        ]
        freedom, variance = known[0].steps - 1, math.fsum(errors)
        if len(known) == 2 and variance:
            parts = (error**2 / (run.steps - 1) for error, run in zip(errors, known, strict=True))
            freedom = max(1, round(variance**2 / sum(parts)))
        t_value = _T_VALUES[freedom - 1] if freedom <= len(_T_VALUES) else 2
        return t_value * math.sqrt(variance)

    @property
    def significant(self) -> bool:
        if self.change is None or not self.before:
            return False
        return abs(self.change) * self.before.step_ns > (self.noise_ns or 0)

    def table(self, name: str) -> pl.DataFrame:
        """Time a step before and after, largest change first. What a run lacks has 0."""
        by_size = -pl.col("change_ns").abs(), -pl.col("after_ns")
        return self.unordered(name).sort(*by_size, *KEYS[name])

    def unordered(self, name: str) -> pl.DataFrame:
        keys = KEYS[name]
        sides = [pl.DataFrame(schema=dict.fromkeys(keys, str) | _side_schema("before", "after"))]
        for side, run in [("before", self.before), ("after", self.after)]:
            if run:
                named = {"ns": f"{side}_ns", "count": f"{side}_count"}
                sides.append(run.tables[name].rename(named))
        if "shapes" in keys and any(side["shapes"].is_null().all() for side in sides[1:]):
            sides = [side.with_columns(shapes=pl.lit(None, pl.String)) for side in sides]
        change = pl.col("after_ns") - pl.col("before_ns")
        return (
            pl.concat(sides, how="diagonal")
            .group_by(keys)
            .sum()
            .with_columns(pl.col("before_ns", "after_ns").round().cast(pl.Int64))
            .select(*keys, "before_ns", "after_ns", change.alias("change_ns"), "^.*_count$")
        )


def _side_schema(*sides: str) -> dict[str, type]:
    return {f"{side}_{what}": float for what in ("ns", "count") for side in sides}


def compare(before: TraceData, after: TraceData) -> Comparison:
    readings = readings_of(before), readings_of(after)
    for side, own in zip(("first", "second"), readings, strict=True):
        if not own:
            one, other = (each[0] if each else None for each in readings)
            return Comparison(one, other, f"the {side} has no device work")
    found = Comparison(readings[0][0], readings[1][0])
    if _shared(found) is None:
        parts = "layer" if readings[0][0].source == LAYERS else "kernel or operator"
        found.problem = f"they have hardly any {parts} in common"
        return found
    # Repetition may be that of layers, or a window may hold a single step: try each reading.
    for pair in product(*readings):
        are_given = pair[0].source == pair[1].source and pair[0].source not in ("repetition", None)
        if are_given or _same_unit(Comparison(*pair)):
            return _clearest(Comparison(*pair), before, after)
    sources = readings[0][0].source, readings[1][0].source
    if sources.count(None) == 1:
        lacking = "first" if sources[0] is None else "second"
        found.problem = f"no steps were found in the {lacking}. {_MARK_THEM}"
    elif any(sources):
        found.problem = f"what repeats in one is not what repeats in the other. {_MARK_THEM}"
    return found


def _clearest(found: Comparison, before: TraceData, after: TraceData) -> Comparison:
    """One very slow step widens the noise enough to hide a change in all the others."""
    if found.significant or not (found.before and found.after):
        return found
    if not (found.before.source and found.after.source):
        return found
    runs = [
        by_layers(trace, steady=True)
        if run.source == LAYERS
        else by_steps(trace, pl.col("phase") == STEADY)
        for trace, run in [(before, found.before), (after, found.after)]
    ]
    steady = Comparison(runs[0], runs[1])
    steady.slow_left_out = found.before.steps + found.after.steps
    steady.slow_left_out -= sum(run.steps for run in runs if run)
    return steady if steady.significant and steady.noise_ns is not None else found


def _shared(comparison: Comparison) -> pl.DataFrame | None:
    """The operators that both runs have, or else the kernels; None if they are too few."""
    in_both = (pl.col("before_count") > 0) & (pl.col("after_count") > 0)
    operators = comparison.unordered("operators").filter(
        ~pl.col("name").is_in([NO_LAUNCH, NO_OPERATOR])
    )
    kernels = comparison.unordered("kernels")
    by_name = operators.drop("shapes").group_by("name").sum()
    shaped = operators.drop_nulls("shapes")
    for table in (shaped, kernels if len(kernels) else comparison.unordered("copies"), by_name):
        both = table.filter(in_both)
        shares = [
            int(both[side].sum()) / (int(table[side].sum()) or 1)
            for side in ("before_ns", "after_ns")
        ]
        # Unrelated programs share some operators' names, so those must match nearly throughout.
        if min(shares) >= 1 - _LEAST_SHARED if table is by_name else max(shares) >= _LEAST_SHARED:
            return both
    return None


def _same_unit(comparison: Comparison) -> bool:
    shared = _shared(comparison)
    if shared is None:
        return False
    ratio = shared.select((pl.col("after_count") / pl.col("before_count")).median()).item()
    # What comes once in each shows the same step, though the rest of it grew or shrank.
    once = shared.filter(before_count=1, after_count=1)
    return 1 / _SAME_UNIT < ratio < _SAME_UNIT or not once.is_empty()
