"""One rank keeps the others waiting. Unlike the other rules, this judges all ranks together."""

from collections.abc import Iterator
from itertools import pairwise

import polars as pl

from accelscope.analysis.job.digest import Job
from accelscope.analysis.job.instead import Activity, Instead, between_operations, instead
from accelscope.analysis.job.stragglers import Straggler, chain, run_ns, stragglers
from accelscope.analysis.job.unnamed import doubted_ns
from accelscope.analysis.job.waiting import waits
from accelscope.backends.meanings.frameworks import frame_place
from accelscope.findings.protocol import Finding, MissingEvidence
from accelscope.trace.kinds import Role
from accelscope.wording.names import quoted, short_name, short_span
from accelscope.wording.units import counted, duration, percent, spelled

name = "straggler"

_MOST_FINDINGS = 3
_LINKS_SHOWN = 4
_MOST_DOUBTED = 0.02
_ADVICE: dict[str, str] = {
    Role.DATA_LOADING: "Check this rank's shard, storage and loader workers, and load ahead.",
    Role.GARBAGE_COLLECTION: "Turn automatic collection off, and collect on all ranks at the "
    "same step.",
    Role.COMPILE: "Compile before the loop, and pad inputs so that no rank meets a new shape.",
}
_ON_HOST = "Share this work among the ranks, or move it off the path to the next collective."
_MORE_WORK = "Give every rank the same amount of work."
_SLOWER_WORK = (
    "Give every rank inputs of the same size. If they are, check this device's clocks, "
    "temperature and other users."
)
_UNTRACED = (
    "Mark that code (accelscope.range, NVTX) to see which part is slow. If all ranks do the same "
    "there, check this one's CPU binding and neighbours."
)
_AT_START = "If the ranks' recordings start apart, judge a later step (--step)."


def find(job: Job) -> Iterator[Finding]:
    shared = waits(job).select("rank", "ranks", "waiting_ns").filter(pl.col("ranks") > 1)
    found = stragglers(job) if len(shared) else []
    doubted = max(doubted_ns(job), default=0)
    if not found and doubted and doubted > _MOST_DOUBTED * run_ns(job):
        raise MissingEvidence("the trace does not say which ranks shared each collective")
    if shared.is_empty():
        raise MissingEvidence("no operation was seen on two ranks")
    if not found and shared["waiting_ns"].has_nulls():
        raise MissingEvidence("the ranks' clocks disagree, and no collective aligns them")
    late = sorted(straggler.rank for straggler in found)
    peers = [rank for rank in shared["rank"].unique() if rank not in late]
    for straggler in found if len(found) <= _MOST_FINDINGS else found[:1]:
        others = [rank for rank in late if rank != straggler.rank]
        yield _finding(job, straggler, peers, others if len(found) > _MOST_FINDINGS else [])


def _finding(job: Job, straggler: Straggler, peers: list[int], others: list[int]) -> Finding:
    rows, cost = straggler.rows.collect(), straggler.cost_ns
    summary = f"Waiting for rank {straggler.rank} cost the others about {duration(cost)}"
    summary += f" ({percent(cost / run_ns(job), 0)} of the run)"
    cause = instead(job, straggler, peers)
    doing, advice = _doing(job, straggler, peers, cause)
    last = rows.filter("is_last", pl.col("delay_ns") > 0)
    sentences = [f"It came last to {len(last):,} of {counted(len(rows), 'operation')}", doing]
    if path := chain(job, straggler):
        sentences.append(_spread(path))
    if others:
        sentences.append(f"Ranks {spelled(others, 4)} are late too")
    worst = rows.row(rows["own_ns"].arg_max() or 0, named=True)
    return Finding(
        name,
        cost,
        summary,
        ". ".join(sentences),
        advice,
        example_start_ns=worst["blocked_ns"] + worst["ahead_ns"] - worst["own_ns"],
        example_end_ns=worst["end_ns"] + worst["ahead_ns"],
    )


def _doing(job: Job, straggler: Straggler, peers: list[int], cause: Instead) -> tuple[str, str]:
    """What it was doing instead, and the advice that follows from that."""
    opening = "Before the first, " if cause.lead_in else "Meanwhile "
    if cause.device and cause.chief:
        text = f"its device worked for {duration(cause.device.total_ns)}"
        text += f" {_against(cause.device)}, with the most extra in {_named(cause.chief)}"
        text += f" ({duration(cause.chief.total_ns)} against {duration(cause.chief.peers_ns)})"
        does_more = cause.chief.count > 1.05 * cause.chief.peers_count
        return opening + text, _MORE_WORK if does_more else _SLOWER_WORK
    if cause.chief:
        text = f"it spent {duration(cause.chief.total_ns)} in {_named(cause.chief)}"
        if cause.marker and cause.marker != cause.chief.name:
            text += f", under {quoted(cause.marker)},"
        advice = next((_ADVICE[role] for role in cause.roles if role in _ADVICE), _ON_HOST)
        return f"{opening}{text} {_against(cause.chief)}", advice
    if cause.lead_in:
        late = duration(straggler.at_first_ns)
        return f"It was {late} late for the first, and no traced work explains that", _AT_START
    gaps = between_operations(job, straggler, peers)
    text = f"it spent {duration(gaps.total_ns)} between operations {_against(gaps)}"
    return f"{opening}{text}, in untraced code, chiefly before {_named(gaps)}", _UNTRACED


def _against(activity: Activity) -> str:
    if not activity.peers_ns:
        return "while its peers spent none"
    return f"against its peers' {duration(activity.peers_ns)}"


def _named(activity: Activity) -> str:
    return quoted(frame_place(short_span(short_name(activity.name))))


def _spread(path: list[int]) -> str:
    (cause, first), *links = pairwise(path[: _LINKS_SHOWN + 1])
    text = f"The delay spread: rank {first} waited for rank {cause}"
    text += "".join(f", {waiter} for {late}" for late, waiter in links)
    return text + (f", and so on to rank {path[-1]}" if len(path) > _LINKS_SHOWN + 1 else "")
