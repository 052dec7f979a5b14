"""The ranks at the end of every chain of waiting."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from accelscope.checks.cycles import Graph, reach
from accelscope.checks.messages import Messages
from accelscope.checks.mismatches import CallTables
from accelscope.checks.problems import Fault, Problem, listed, named, odd_ones, problem
from accelscope.checks.states import State
from accelscope.checks.waiting import Wait, Waits
from accelscope.trace.kinds import Operation
from accelscope.wording.names import quoted
from accelscope.wording.units import counted

_EXAMPLES = 3


class Hangs:
    """`excused` ranks are in a mismatch, which explains wherever they stopped."""

    def __init__(
        self,
        states: Mapping[int, State],
        waits: Waits,
        tables: CallTables,
        messages: Messages,
        excused: set[int],
    ) -> None:
        self._states, self._tables, self._messages = states, tables, messages
        self._waits, self._rank_at, self._excused = waits.of, waits.rank_at, excused
        self._graph: Graph[int | Wait] = Graph()
        for rank, held in waits.of.items():
            # Its queue is stopped at something that needs nobody else.
            is_stalled = held and held[0].done and not held[0].lacks and not states[rank].has_joined
            unmet = [] if is_stalled or rank in excused else [wait for wait in held if wait.lacks]
            self._graph[rank] = unmet
            for wait in unmet:
                self._graph[wait] = wait.lacks
        self._sources = self._graph.reversed()
        self._untraced = [it for it in self._sources if isinstance(it, int) and it not in states]
        self._graph.update(dict.fromkeys(self._untraced, ()))

    def problems(self) -> list[Problem]:
        ends = [rank for rank in self._waits if not self._graph[rank] and rank not in self._excused]
        idle = [rank for rank in ends if not self._waits[rank] and rank in self._sources]
        held = [rank for rank in ends if self._waits[rank]]
        held = [rank for rank in held if not self._waits[rank][0].what.is_inferred]
        stalled = [rank for rank in held if any(wait.done for wait in self._waits[rank])]
        found = [*self._deadlocks(), *self._absences(idle), *self._stalls(stalled)]
        # Either may only be waiting for a cause that is already known.
        if not found and not self._excused:
            found += [*self._absences(self._untraced), *self._inside(held)]
        return found

    def _absences(self, ranks: list[int]) -> Iterator[Problem]:
        by_wait = defaultdict(list)
        for rank in ranks:
            waits = [wait for wait in self._sources[rank] if isinstance(wait, Wait)]
            by_wait[max(waits, key=lambda it: (not it.is_for_anyone, len(it.waiters)))].append(rank)
        for wait, absent in by_wait.items():
            waiters = named(wait.waiters)
            if wait.is_for_anyone:
                sentence = f"{named(absent)} did not answer {waiters}, held in {self._what(wait)}."
            elif wait.what.sequence is None:
                missed = "sent to" if wait.what.operation == Operation.RECV else "received from"
                sentence = f"{named(absent)} never {missed} {waiters}, held in {self._what(wait)}."
                sentence += self._other_tags(absent[0], wait.waiters[0])
            else:
                sentence = f"{named(absent)} never joined {self._what(wait)}."
            yield problem(
                Fault.HANG, absent, f"{sentence} {self._doing(absent)}{self._cost(absent)}"
            )

    def _stalls(self, ranks: list[int]) -> Iterator[Problem]:
        waits = dict.fromkeys(wait for rank in ranks for wait in self._waits[rank][:1])
        if waits:
            sentence = (
                f"{named(ranks)} never finished what other members completed: "
                f"{_some(map(self._what, waits))}. Suspect a failed device or link, or a crash."
            )
            yield problem(Fault.HANG, ranks, sentence + self._cost(ranks))

    def _inside(self, ranks: list[int]) -> Iterator[Problem]:
        waits = dict.fromkeys(wait for rank in ranks for wait in self._waits[rank][:1])
        if unequal := [it for wait in waits if (it := self._too_long(wait))]:
            yield from unequal
        elif waits:
            sentence = (
                f"Every rank needed had begun {_some(map(self._what, waits))}, which had not "
                f"finished on {named(ranks)} when the trace ended. No rank is to blame: if the "
                "job was stuck, suspect the network or the library."
            )
            yield problem(Fault.HANG, [], sentence)

    def _too_long(self, wait: Wait) -> Problem | None:
        sent, room = wait.what, wait.counterpart and wait.counterpart.bytes
        if not (sent.operation == Operation.SEND and sent.group and room and sent.bytes):
            return None
        sentence = (
            f"{named(wait.waiters)} is held in {self._what(wait)}, of "
            f"{counted(sent.bytes, 'byte')}; the receiver has room for {room:,}."
        )
        ends = [*wait.waiters, self._rank_at(sent.group, sent.peer) or 0]
        return problem(Fault.COUNT_MISMATCH, ends, sentence) if sent.bytes > room else None

    def _deadlocks(self) -> Iterator[Problem]:
        for knot in self._graph.knots():
            ranks = sorted(node for node in knot if isinstance(node, int))
            camps = defaultdict(list)
            for rank in ranks:
                camps[next(wait for wait in self._graph[rank] if wait in knot)].append(rank)
            held = [
                f"{named(camp)} in {self._what(wait)}"
                for wait, camp in sorted(camps.items(), key=lambda item: len(item[1]))
                if isinstance(wait, Wait)
            ]
            sentence = f"{named(ranks)} wait for each other: {_some(held)}."
            if len(ranks) == 1:
                sentence = f"{named(ranks)} waits for itself: {held[0]}."
            yield problem(Fault.DEADLOCK, odd_ones(camps.values()), sentence)

    def _what(self, wait: Wait) -> str:
        group, sequence, operation, name, peer, tag, *_ = wait.what
        if group and sequence is not None:
            operation = operation or self._tables.operation(group, sequence)
            return f"{quoted(operation)} {sequence} of {group}"
        words = quoted(name or "a call")
        if operation in (Operation.SEND, Operation.RECV):
            rank = self._rank_at(group, peer) if group else None
            end = (
                f"rank {rank}"
                if rank is not None
                else "any rank"
                if peer is None
                else f"member {peer}"
            )
            words = f"a send to {end}" if operation == Operation.SEND else f"a receive from {end}"
            words += "" if tag is None else f" with tag {tag}"
        return f"{words} in {group}" if group else words

    def _other_tags(self, sender: int, receiver: int) -> str:
        for it in self._messages.inboxes[receiver]:
            if it.sender == sender and it.spare:
                return f" It did send with tag {it.tag} in {it.group}, which nothing received."
        return ""

    def _doing(self, ranks: list[int]) -> str:
        by_doing = defaultdict(list)
        for rank in ranks:
            by_doing[_doing(self._states.get(rank))].append(rank)
        clauses = [f"{named(who)} {doing}" for doing, who in by_doing.items()]
        return f"At the end, {_some(clauses)}."

    def _cost(self, ranks: list[int]) -> str:
        behind = {node for node in reach(self._sources, ranks) if isinstance(node, int)}
        waiting = behind.difference(ranks)
        return f" Held up: {named(waiting)}." if waiting else ""


def _doing(state: State | None) -> str:
    if state is None:
        return "left no trace"
    if state.left_by:
        return f"had gone on to {quoted(state.left_by)}"
    if state.inside:
        return f"had not returned from {quoted(state.inside)}"
    return "had no communication under way: look for a stall or an exit on the host"


def _some(phrases: Iterable[str]) -> str:
    phrases = list(phrases)
    more = [f"{len(phrases) - _EXAMPLES:,} more"] if len(phrases) > _EXAMPLES else []
    return listed(phrases[:_EXAMPLES] + more)
