"""Sends and receives, paired in order, between ranks whose traces are whole."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import polars as pl

from accelscope.checks.problems import Fault, Problem, problem
from accelscope.checks.states import Group, State
from accelscope.trace.kinds import Operation
from accelscope.wording.names import quoted
from accelscope.wording.units import counted

if TYPE_CHECKING:
    from accelscope.checks.digest import Digest

# The ends are places in the group.
_CHANNEL = ["group_index", "source", "target", "tag"]
_ALIKE = ["size", "element_type"]


class Channel(NamedTuple):
    """The messages to one rank from one sender with one tag. None is a receive's "any"."""

    group: Group
    sender: int | None
    tag: int | None
    sent: int
    asked_for: int

    @property
    def spare(self) -> int:
        return max(self.sent - self.asked_for, 0)


def message_runs(messages: pl.DataFrame) -> pl.DataFrame:
    """Each stretch of like messages at one end of a channel: its `first` place and its `count`."""
    if messages.is_empty():
        return messages
    sends = pl.col("collective") == Operation.SEND.value
    own, peer = pl.col("group_rank"), pl.col("peer_rank")
    posted = messages.drop_nulls("group_index").filter(~sends | pl.col("error").is_null())
    rows = posted.filter(pl.col("status").ne_missing("cancelled")).select(
        *("rank", "group_index", "tag", "element_type"),
        sends=sends,
        source=pl.when(sends).then(own).otherwise(peer),
        target=pl.when(sends).then(peer).otherwise(own),
        size=pl.when(sends).then("send_bytes").otherwise("receive_bytes"),
    )
    end = [*_CHANNEL, "sends", "rank"]
    rows = rows.sort(end, maintain_order=True).with_columns(run=pl.struct(*end, *_ALIKE).rle_id())
    runs = rows.group_by("run", maintain_order=True).agg(
        pl.col(*end, *_ALIKE).first(), count=pl.len()
    )
    count = pl.col("count").cast(pl.Int64)
    return runs.with_columns(count, first=(count.cum_sum() - count).over(end)).drop("run")


class Messages:
    def __init__(self, digests: Sequence["Digest"], states: Mapping[int, State]) -> None:
        self._states = states
        numbers: dict[Group, int] = {}
        tables = []
        for digest in filter(lambda digest: digest.messages, digests):
            shared = pl.Series([numbers.setdefault(group, len(numbers)) for group in digest.groups])
            table = digest.messages.table()
            tables.append(table.with_columns(group_index=shared.gather(table["group_index"])))
        self._groups = list(numbers)
        self._runs = pl.concat(tables) if tables else None

    def are_known(self, *ranks: int) -> bool:
        return all(rank in self._states and self._states[rank].has_all_messages for rank in ranks)

    @cached_property
    def inboxes(self) -> Mapping[int, list[Channel]]:
        """The channels to each rank that has one with more sends than receives, or fewer."""
        found: dict[int, list[Channel]] = defaultdict(list)
        if self._runs is None:
            return found
        count, sends = pl.col("count"), pl.col("sends")
        totals = self._runs.group_by(_CHANNEL).agg(
            sent=count.filter(sends).sum(), asked_for=count.filter(~sends).sum()
        )
        is_uneven = (pl.col("sent") != pl.col("asked_for")).any().over("group_index", "target")
        for index, source, target, *rest in totals.filter(is_uneven).sort(_CHANNEL).iter_rows():
            group = self._groups[index]
            if (receiver := group.rank_at(target)) is not None:
                found[receiver].append(Channel(group, group.rank_at(source), *rest))
        return found

    def sent_to(self, rank: int, group: Group, tag: int | None) -> Counter[int | None]:
        """How many messages each rank sent."""
        counts: Counter[int | None] = Counter()
        for channel in self.inboxes[rank]:
            if channel.group == group and tag in (None, channel.tag):
                counts[channel.sender] += channel.sent
        return counts

    def mismatches(self) -> Iterator[Problem]:
        if self._runs is None:
            return
        runs, sends = self._runs.drop_nulls(_CHANNEL).sort("first"), pl.col("sends")
        # A pair can change only where a run starts, at either end.
        pairs = runs.select(*_CHANNEL, at="first")
        for side, suffix in ((sends, "_sent"), (~sends, "_taken")):
            own = pl.col("rank", "first", "count", *_ALIKE).name.suffix(suffix)
            first, count = pl.col(f"first{suffix}"), pl.col(f"count{suffix}")
            pairs = pairs.join_asof(
                runs.filter(side).select(*_CHANNEL, own),
                left_on="at",
                right_on=first,
                by=_CHANNEL,
                check_sortedness=False,
            ).filter(pl.col("at") < first + count)
        sent = pl.col("size_sent")
        is_retyped = (pl.col("element_type_sent") != pl.col("element_type_taken")) & (sent > 0)
        pairs = pairs.with_columns(is_retyped=is_retyped)
        wrong = pairs.filter(pl.col("is_retyped") | (sent > pl.col("size_taken")))
        ends = ["rank_sent", "rank_taken"]
        firsts = wrong.sort(*ends, "at", "tag").unique(ends, keep="first", maintain_order=True)
        yield from map(self._worded, firsts.iter_rows(named=True))

    def _worded(self, pair: dict[str, Any]) -> Problem:
        sender, receiver = ends = pair["rank_sent"], pair["rank_taken"]
        opening = (
            f"In {self._groups[pair['group_index']]} with tag {pair['tag']}, rank {sender} sent"
        )
        if pair["is_retyped"]:
            sent, taken = quoted(pair["element_type_sent"]), quoted(pair["element_type_taken"])
            sentence = f"{opening} {sent}, which rank {receiver} received as {taken}."
            return problem(Fault.TYPE_MISMATCH, ends, sentence)
        size, room = counted(pair["size_sent"], "byte"), pair["size_taken"]
        sentence = f"{opening} {size}, and rank {receiver} had room for {room:,}."
        return problem(Fault.COUNT_MISMATCH, ends, sentence)
