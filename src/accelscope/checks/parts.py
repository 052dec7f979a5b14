"""Vector forms: each part must have one size, for its sender and for its receivers."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import polars as pl

from accelscope.checks.digest import Digest
from accelscope.checks.mismatches import MOST_CASES, Mismatches
from accelscope.checks.problems import Fault, Problem, named, odd_ones, problem, times
from accelscope.checks.states import Group
from accelscope.checks.traced_buffers import numbers_in
from accelscope.trace.kinds import Operation

_ANYONE = -1
_SIZES = ["send_bytes", "receive_bytes", "send_sizes", "receive_sizes"]
_MOST_CLAIMS = 1 << 22


def compare_parts(digests: Sequence[Digest], found: Mismatches) -> None:
    tables = defaultdict(list)
    for digest in filter(lambda digest: digest.parts, digests):
        coded = digest.parts.table().with_columns(pl.selectors.string().cast(pl.Categorical))
        for (index,), table in coded.partition_by("group_index", as_dict=True).items():
            tables[digest.groups[index]].append(table)
    for group, parts in tables.items():
        rows = pl.concat(parts).drop_nulls("group_rank")
        if known := found.numbers.get(group):
            rows = rows.filter(~pl.col("number").is_in(known))
            if group in found.derailed:
                rows = rows.filter(pl.col("number") < min(known))
        found.problems += _compared(group, rows, found)


def _compared(group: Group, rows: pl.DataFrame, found: Mismatches) -> Iterator[Problem]:
    pattern = pl.struct("rank", "collective", *_SIZES).hash().sum()
    patterns = rows.group_by("number").agg(pattern=pattern, claims=pl.len() ** 2).sort("number")
    firsts = patterns.group_by("pattern", maintain_order=True).agg(
        pl.col("number", "claims").first(), numbers="number"
    )
    batch = pl.col("claims").cast(pl.Int64).cum_sum() // _MOST_CLAIMS
    seen = set()
    for chosen in firsts.with_columns(batch=batch).partition_by("batch"):
        claims = _claims(rows.join(chosen, on="number", how="semi"))
        disputed = (pl.col("size").min() != pl.col("size").max()).over("number", "source", "target")
        repeats = dict(chosen.select("number", "numbers").iter_rows())
        claims = claims.filter(disputed).sort("number", "source", "target", "rank")
        numbers = chosen.join(claims, on="number", how="semi")["numbers"].explode().drop_nulls()
        found.numbers[group].update(numbers)
        earliest = claims.filter(pl.col("number").rank("dense") <= MOST_CASES)
        for disputes in earliest.partition_by("number"):
            alike = repeats[disputes["number"][0]]
            culprits, sentence = _judged(disputes)
            if culprits not in seen:
                seen.add(culprits)
                sentence = f"At collective {alike[0]} of {group}, {sentence}{times(len(alike))}"
                yield problem(Fault.COUNT_MISMATCH, culprits, sentence)


def _claims(rows: pl.DataFrame) -> pl.DataFrame:
    """What each rank says of the `size` of the part from place `source` to place `target`."""
    own, other, anyone = pl.col("group_rank"), pl.col("other"), pl.lit(_ANYONE, pl.Int64)
    operation = pl.col("collective")
    is_exchange = operation == Operation.ALL_TO_ALL_V.value
    collects = operation.is_in([Operation.ALL_GATHER_V.value, Operation.GATHER_V.value])
    claims = []
    for side, has_own_part in (("send", collects), ("receive", ~collects)):
        listing = rows.with_columns(size=numbers_in(rows[f"{side}_sizes"])).drop_nulls("size")
        listing = listing.select("number", "rank", operation, own, "size")
        listing = listing.with_columns(other=pl.int_ranges(pl.col("size").list.len()))
        near = pl.when(is_exchange).then(own).otherwise(anyone)
        source, target = (near, other) if side == "send" else (other, near)
        listing = listing.explode("size", "other").with_columns(source=source, target=target)
        source, target = (own, anyone) if side == "send" else (anyone, own)
        single = rows.filter(has_own_part, ~is_exchange).with_columns(
            size=f"{side}_bytes", source=source, target=target
        )
        columns = ["number", "rank", "collective", "source", "target", "size"]
        claims += [listing.select(columns), single.select(columns).drop_nulls("size")]
    return pl.concat(claims)


def _judged(disputes: pl.DataFrame) -> tuple[frozenset[int], str]:
    """A rank that is party to every one of several disputes is their cause."""
    camps: dict[tuple[int, int], dict[int, set[int]]] = defaultdict(lambda: defaultdict(set))
    for source, target, size, rank in disputes.select(
        "source", "target", "size", "rank"
    ).iter_rows():
        camps[source, target][size].add(rank)
    suspects = [set(odd_ones(sizes.values())) for sizes in camps.values()]
    counts = Counter(rank for ranks in suspects for rank in ranks)
    common = {rank for rank, count in counts.items() if count == len(suspects)}
    (source, target), sizes = next(iter(camps.items()))
    ends = [
        f"{word} member {place}"
        for word, place in (("from", source), ("to", target))
        if place != _ANYONE
    ]
    ordered = sorted(sizes.items(), key=lambda camp: len(camp[1]))
    views = [f"{size:,} bytes for {named(ranks)}" for size, ranks in (ordered[0], ordered[-1])]
    part = f"the part of {disputes['collective'][0]} {' '.join(ends)}"
    more = f" {len(camps):,} parts differ." if len(camps) > 1 else ""
    return frozenset(common or counts), f"{part} has {' and '.join(views)}.{more}"
