"""All ranks' digests, judged together."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from accelscope.analysis.job.members import missing_ranks
from accelscope.checks.buffers import told
from accelscope.checks.digest import Digest
from accelscope.checks.hangs import Hangs
from accelscope.checks.messages import Messages
from accelscope.checks.mismatches import CallTables, Mismatches, mismatches
from accelscope.checks.parts import compare_parts
from accelscope.checks.problems import Fault, Problem, in_order, listed, named, problem
from accelscope.checks.states import Group, Position, State
from accelscope.checks.waiting import Waits
from accelscope.wording.names import quoted
from accelscope.wording.units import counted


@dataclass(frozen=True)
class Verdict:
    problems: list[Problem]
    # How many ranks, groups, operations, and operations with known buffers were checked.
    checked: dict[str, int]
    # What could not be checked, and why.
    notes: list[str]


def judge(digests: Sequence[Digest]) -> Verdict:
    states = _joined_states(digests)
    groups = {group for digest in digests for group in digest.groups}
    missing = _missing(states, groups)

    tables = CallTables(digests)
    found = mismatches(tables)
    compare_parts(digests, found)
    messages = Messages(digests, states)
    unlike = list(messages.mismatches())
    bad_buffers, notes = told(misuse for digest in digests for misuse in digest.misuses)

    waits = Waits(states, missing, messages)
    excused = _excused(found, waits, states)
    # A library that aborts on a fault stops every other rank wherever it happens to be.
    is_fatal = any(it.is_fatal and it.fault for digest in digests for it in digest.misuses)
    truncated = [it for it in unlike if it.problem == Fault.COUNT_MISMATCH]
    if is_fatal or any(not states[rank].left_by for it in truncated for rank in it.ranks):
        excused.update(states)
    stuck = Hangs(states, waits, tables, messages, excused).problems()
    if not stuck and not excused:
        stuck = [*_skipped(states, waits, tables), *_never_received(messages, states)]

    checked = {
        "ranks": len(states),
        "groups": len(groups),
        "operations": sum(digest.operation_count for digest in digests),
        "buffers": sum(digest.buffer_count for digest in digests),
    }
    notes += _limits(states, missing, found, checked)
    return Verdict(in_order([*found.problems, *unlike, *bad_buffers, *stuck]), checked, notes)


def _joined_states(digests: Sequence[Digest]) -> dict[int, State]:
    """A rank that has several files is judged by the one with the most communication."""
    ordered = sorted(digests, key=lambda digest: digest.operation_count)
    return {rank: state for digest in ordered for rank, state in digest.states.items()}


def _missing(states: Mapping[int, State], groups: set[Group]) -> list[int]:
    listed_ranks = {rank for group in groups for rank in group.members or ()}
    sizes = [it.size or 0 for state in states.values() for it in state.positions.values()]
    count = max([*sizes, max(listed_ranks, default=-1) + 1])
    return missing_ranks(sorted(states), count) if groups else []


def _excused(found: Mismatches, waits: Waits, states: Mapping[int, State]) -> set[int]:
    """The members of groups in which a mismatch was the end of some rank's progress."""
    excused: set[int] = set()
    for group, numbers in found.numbers.items():
        members = [rank for rank in waits.members(group) if rank in states]
        positions = [states[rank].positions.get(group, Position()) for rank in members]
        failed = {position.issued for position in positions if position.is_doubtful}
        held = {it.sequence for rank in members for it in states[rank].pending if it.group == group}
        if group in found.derailed or not numbers.isdisjoint(failed | held):
            excused.update(members)
    return excused


def _skipped(states: Mapping[int, State], waits: Waits, tables: CallTables) -> Iterator[Problem]:
    """A root may finish a broadcast, and leave, with no member there to take it."""
    for group in tables.groups:
        members = [rank for rank in waits.members(group) if rank in states]
        whole = [rank for rank in members if states[rank].has_all_messages and states[rank].left_by]
        positions = {rank: states[rank].positions.get(group, Position()) for rank in whole}
        reached = defaultdict(list)
        for rank, position in positions.items():
            reached[-1 if position.issued is None else position.issued].append(rank)
        if len(reached) > 1:
            first = min(it.first for it in positions.values() if it.first is not None)
            number = max(first, min(reached) + 1)
            absent = reached[min(reached)]
            callers = [rank for rank in whole if rank not in absent]
            call = f"{quoted(tables.operation(group, number))} {number} of {group}"
            sentence = f"{named(callers)} called {call}, and {named(absent)} never did."
            fewer = callers if len(callers) < len(absent) else absent
            yield problem(Fault.MISSING_CALL, fewer, sentence)


def _never_received(messages: Messages, states: Mapping[int, State]) -> Iterator[Problem]:
    for receiver, channels in messages.inboxes.items():
        spare = [it for it in channels if it.spare]
        has_wildcard = any(None in (it.sender, it.tag) for it in channels)
        if spare and not has_wildcard and messages.are_known(receiver) and states[receiver].left_by:
            count = counted(sum(it.spare for it in spare), "message")
            senders = named(it.sender for it in spare if it.sender is not None)
            sentence = (
                f"rank {receiver} never received {count} from {senders}, such as one with tag "
                f"{spare[0].tag} in {spare[0].group}."
            )
            yield problem(Fault.MISSING_CALL, [receiver], sentence)


def _limits(
    states: Mapping[int, State], missing: list[int], found: Mismatches, checked: dict[str, int]
) -> Iterator[str]:
    if not checked["operations"]:
        yield "The trace holds no collectives, sends or receives."
        return
    if not checked["groups"]:
        yield "The trace does not name its operations' groups, so ranks' calls were not compared."
    if missing:
        yield f"There is no trace of {named(missing)}."
    users = Counter(group for it in states.values() if it.is_dump for group in it.positions)
    unlisted = [
        group for group, count in users.items() if not group.members and count < len(states)
    ]
    if unlisted and not any(group.members for group in users):
        yield (
            f"The dumps do not list the members of {listed(list(map(str, unlisted[:3])))}, so a "
            "rank that never used such a group may be missed."
        )
    if found.uncompared:
        yield (
            f"The collectives of {listed([str(group) for group in found.uncompared[:3]])} have no "
            "sequence numbers and do not line up in time, so they were not compared."
        )
    if not any(state.is_final for state in states.values()):
        yield "The trace may end before the job did, so it cannot show a hang."
    elif partial := [rank for rank, state in states.items() if not state.is_whole]:
        yield f"Only part of the run is known for {named(partial)}, which may hide a call."
    if not checked["buffers"]:
        yield "The trace has no buffer addresses, so buffers were not checked."
