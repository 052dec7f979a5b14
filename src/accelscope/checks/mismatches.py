"""Ranks that made another call than the rest of their group."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import polars as pl

from accelscope.checks.digest import SIGNATURE, Digest
from accelscope.checks.problems import Fault, Problem, listed, named, odd_ones, problem, times
from accelscope.checks.states import Group
from accelscope.wording.names import quoted
from accelscope.wording.units import counted

_FAULTS = {
    "operation": Fault.OPERATION_MISMATCH,
    "root": Fault.ROOT_MISMATCH,
    "element_type": Fault.TYPE_MISMATCH,
    "bytes": Fault.COUNT_MISMATCH,
    "reduction": Fault.REDUCTION_MISMATCH,
}
# How many calls ahead to look for the same ones in another order.
_REORDERED = 8
_SIDES_SHOWN = 3
# In one group. Past this, the rest are the same faults on other ranks.
MOST_CASES = 100


@dataclass
class Calls:
    """One group's collectives on all ranks."""

    ranks: dict[int, list[int]] = field(default_factory=lambda: defaultdict(list))
    # For each variant, a digest that has its calls, and the group's index there.
    homes: dict[int, tuple[Digest, int]] = field(default_factory=dict)
    unnumbered: list[tuple[Digest, int]] = field(default_factory=list)


class _Camp(NamedTuple):
    """The ranks that agree on one call."""

    ranks: list[int]
    calls: pl.DataFrame


@dataclass
class Mismatches:
    problems: list[Problem] = field(default_factory=list)
    # The numbers at which each group disagrees. After `derailed` ones, nothing lines up.
    numbers: dict[Group, set[int]] = field(default_factory=lambda: defaultdict(set))
    derailed: set[Group] = field(default_factory=set)
    uncompared: list[Group] = field(default_factory=list)


class CallTables:
    """Each group's calls. A digest is unpacked only if the ranks of one of its groups differ."""

    def __init__(self, digests: Sequence[Digest]) -> None:
        self.groups: dict[Group, Calls] = defaultdict(Calls)
        self._unpacked: dict[int, dict[tuple[Any, ...], pl.DataFrame]] = {}
        for digest in digests:
            for rank, index, variant, is_numbered in digest.variants:
                calls = self.groups[digest.groups[index]]
                calls.ranks[variant].append(rank)
                calls.homes.setdefault(variant, (digest, index))
                calls.unnumbered += [] if is_numbered else [(digest, index)]

    def table(self, group: Group) -> pl.DataFrame:
        homes = self.groups[group].homes
        for digest, _ in homes.values():
            if id(digest) not in self._unpacked:
                calls = digest.calls.table()
                parts = calls.partition_by("group_index", "variant", as_dict=True)
                self._unpacked[id(digest)] = parts
        return pl.concat(self._unpacked[id(it)][at, variant] for variant, (it, at) in homes.items())

    def operation(self, group: Group, number: int) -> str:
        calls = self.table(group).filter(number=number) if group in self.groups else None
        return "collective" if calls is None or calls.is_empty() else str(calls["operation"][0])


def mismatches(tables: CallTables) -> Mismatches:
    found = Mismatches()
    for group, calls in tables.groups.items():
        if len(calls.ranks) < 2:
            continue
        if calls.unnumbered and not _run_together(calls):
            found.uncompared.append(group)
        else:
            found.problems += _compared(group, tables.table(group), calls.ranks, found)
    return found


def _run_together(calls: Calls) -> bool:
    """Without sequence numbers, order is trusted only if each turn ran on all ranks at once."""
    homes = {id(digest): (digest, index) for digest, index in calls.unnumbered}
    rows = pl.concat(it.times.table().filter(group_index=index) for it, index in homes.values())
    members = len({rank for ranks in calls.ranks.values() for rank in ranks})
    meet = pl.col("start_ns").max() <= pl.col("end_ns").min()
    turns = rows.group_by("number").agg(is_shared=meet & (pl.len() == members))
    return bool(turns["is_shared"].fill_null(False).all())


def _compared(
    group: Group, table: pl.DataFrame, ranks: dict[int, list[int]], found: Mismatches
) -> Iterator[Problem]:
    differing = pl.coalesce(
        pl.when(pl.col(name).drop_nulls().n_unique() > 1).then(pl.lit(name)) for name in SIGNATURE
    )
    numbers = table.group_by("number").agg(field=differing).drop_nulls()
    value = pl.coalesce(
        pl.when(pl.col("field") == name).then(pl.col(name).cast(pl.String)) for name in SIGNATURE
    )
    rows = table.join(numbers, on="number").with_columns(value=value).drop_nulls("value")
    # A loop repeats its fault, so only the first time that these ranks differ so is looked at.
    sides = rows.group_by("number", "field", "value").agg(pl.col("variant").sort())
    splits = sides.group_by("number", "field").agg(split=pl.col("variant").hash().sum())
    cases = splits.group_by("field", "split").agg(pl.col("number").min(), pl.len())
    found.numbers[group].update(numbers["number"])
    for name, _, number, count in cases.sort("number").head(MOST_CASES).iter_rows():
        camps = [
            _Camp([rank for variant in calls["variant"] for rank in ranks[variant]], calls)
            for calls in rows.filter(number=number).partition_by("value")
        ]
        camps.sort(key=lambda camp: (len(camp.ranks), min(camp.ranks)))
        sentence = f"At collective {number} of {group}, {_contrast(camps, name)}."
        fault = _FAULTS[name]
        if _is_reordered(*(_following(table, camps[it], number) for it in (0, -1))):
            fault = Fault.ORDER_MISMATCH
            sentence += " They made the same calls in another order."
        elif fault != Fault.OPERATION_MISMATCH:
            sentence += times(count)
        yield problem(fault, odd_ones([camp.ranks for camp in camps]), sentence)
        if fault in (Fault.OPERATION_MISMATCH, Fault.ORDER_MISMATCH):
            found.derailed.add(group)
            return


def _following(table: pl.DataFrame, camp: _Camp, number: int) -> list[tuple[Any, ...]]:
    near = pl.col("number").is_between(number, number + _REORDERED, closed="left")
    own = table.filter(near, pl.col("variant") == camp.calls["variant"][:1].first())
    return own.sort("number").select(SIGNATURE).rows()


def _is_reordered(ours: list[tuple[Any, ...]], theirs: list[tuple[Any, ...]]) -> bool:
    """A rank that is one call ahead in a loop would look so too, but never falls back in step."""
    most = min(len(ours), len(theirs))
    is_shifted = ours[1:most] == theirs[: most - 1] or theirs[1:most] == ours[: most - 1]
    is_permuted = any(Counter(ours[:n]) == Counter(theirs[:n]) for n in range(2, most + 1))
    return is_permuted and not (is_shifted and most > 2 and len(set(ours)) > 2)


def _contrast(camps: list[_Camp], differing: str) -> str:
    *few, most = camps
    calls = [
        f"{named(camp.ranks)} called {_call(camp.calls.row(0, named=True), differing)}"
        for camp in [*few[:_SIDES_SHOWN], most]
    ]
    return f"{listed(calls[:-1])}, while {calls[-1]}"


def _call(row: dict[str, Any], differing: str) -> str:
    operation, value = quoted(row["operation"]), quoted(row["value"])
    if differing == "bytes":
        size = counted(row["bytes"], "byte")
        if row["elements"] is not None:
            size = f"{counted(row['elements'], 'element')} ({size})"
        return f"{operation} on {size}"
    links = {"root": "with root", "element_type": "on", "reduction": "with"}
    return f"{operation} {links[differing]} {value}" if differing in links else operation
