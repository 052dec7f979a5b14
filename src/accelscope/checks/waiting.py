"""Who waits for whom, when the traces end."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from accelscope.checks.messages import Messages
from accelscope.checks.states import Group, Pending, Position, State
from accelscope.trace.kinds import Operation

# No member finishes one of these before all have begun it.
_SYMMETRIC = {
    *(Operation.ALL_REDUCE, Operation.ALL_GATHER, Operation.REDUCE_SCATTER),
    *(Operation.ALL_TO_ALL, Operation.BARRIER),
}
_MESSAGES = {Operation.SEND, Operation.RECV}


@dataclass(eq=False)
class Wait:
    """An operation that ranks are held in."""

    what: Pending
    waiters: list[int] = field(default_factory=list)
    # The ranks that it lacks. One with no trace counts only if all the others are there.
    lacks: list[int] = field(default_factory=list)
    # Whether any one of them would do.
    is_for_anyone: bool = False
    # The members that have finished it.
    done: list[int] = field(default_factory=list)
    # The other end of a message, where that has begun too.
    counterpart: Pending | None = None


class Waits:
    def __init__(self, states: Mapping[int, State], missing: list[int], messages: Messages) -> None:
        self._states, self._missing, self._messages = states, missing, messages
        self._seen: dict[Group, list[int]] = defaultdict(list)
        self._places: dict[tuple[Group, int | None], int] = {}
        self._pending: dict[tuple[int, Group | None, int], Pending] = {}
        for rank, state in sorted(states.items()):
            for group, position in state.positions.items():
                self._seen[group].append(rank)
                self._places[group, position.place] = rank
            for it in state.pending:
                if it.sequence is not None:
                    self._pending.setdefault((rank, it.group, it.sequence), it)
        self._shared: dict[object, Wait] = {}
        self._last_of_all = {group: self._last_common(group) for group in self._seen}
        self.of = {rank: list(self._waits(rank, state)) for rank, state in sorted(states.items())}
        for wait in self._shared.values():
            if wait.what.group and wait.what.sequence is not None:
                self._sort_members(wait, wait.what.group, wait.what.sequence)

    def members(self, group: Group) -> list[int]:
        return list(group.members or self._seen[group])

    def rank_at(self, group: Group, place: int | None) -> int | None:
        if group.members or place is None:
            return group.rank_at(place)
        return self._places.get((group, place))

    def _lacks_members(self, group: Group) -> bool | None:
        """Whether a group that is not listed has more members than were seen, if that is known."""
        if group.members:
            return False
        sizes = [self._states[rank].positions[group].size for rank in self._seen[group]]
        size = next(filter(None, sizes), None)
        return None if size is None else size > len(self._seen[group])

    def _last_common(self, group: Group) -> int | None:
        """The number of the last collective that every whole trace in the group has."""
        if self._lacks_members(group) and not self._missing:
            return -1
        states = [self._states[rank] for rank in self.members(group) if rank in self._states]
        known = [it.positions.get(group, Position()).issued for it in states if it.is_whole]
        return min((-1 if issued is None else issued for issued in known), default=None)

    def _waits(self, rank: int, state: State) -> Iterator[Wait]:
        held = [it for it in state.pending if it.blocks] if state.is_final else []
        for it in held or self._doubted(state):
            if it.operation in _MESSAGES and it.group:
                yield self._message(rank, it, it.group)
                continue
            is_collective = it.group is not None and it.sequence is not None
            wait = self._shared.get(key := (it.group, it.sequence)) or Wait(it)
            if not wait.waiters and not is_collective:
                wait.is_for_anyone = True
                wait.lacks = self.members(it.group) if it.group else list(self._states)
            wait.waiters.append(rank)
            self._shared[key] = wait
            yield wait

    def _doubted(self, state: State) -> Iterator[Pending]:
        """What seems to have finished did not, if a member never began it."""
        for group, (first, issued, is_doubtful, *_) in state.positions.items():
            common = self._last_of_all[group]
            if not (state.is_whole and is_doubtful) or first is None or issued is None:
                continue
            if common is not None and common < issued:
                yield Pending(group, max(first, common + 1))

    def _message(self, rank: int, message: Pending, group: Group) -> Wait:
        peer = self.rank_at(group, message.peer)
        if peer is None and message.peer is not None:
            strangers = [it for it in self._states if it not in self._seen[group]]
            return Wait(message, [rank], strangers or self._missing, is_for_anyone=True)
        if peer is None:
            return self._from_anyone(rank, message, group)
        others = self._states[peer].pending if peer in self._states else []
        place = self._states[rank].positions.get(group, Position()).place
        counterpart = next((it for it in others if _answers(it, message, place)), None)
        is_met = counterpart is not None
        if group.members and self._messages.are_known(rank, peer):
            # One call may wait for several messages, of which some have long since arrived.
            if message.operation == Operation.SEND:
                is_open = counterpart is not None and None in (counterpart.peer, counterpart.tag)
                is_met = is_open or not self._spare(peer, group, rank, message.tag)
            else:
                is_met = self._spare(rank, group, peer, message.tag, net=True) >= message.only_looks
        if not is_met:
            return Wait(message, [rank], [peer])
        return Wait(message, [rank], done=[] if counterpart else [peer], counterpart=counterpart)

    def _spare(
        self, receiver: int, group: Group, sender: int | None, tag: int | None, net: bool = False
    ) -> int:
        """The messages like this that were not asked for; with `net`, less those still wanted."""
        return sum(
            it.sent - it.asked_for if net and (it.sender, it.tag) == (sender, tag) else it.spare
            for it in self._messages.inboxes[receiver]
            if it.group == group and sender in (None, it.sender) and tag in (None, it.tag)
        )

    def _from_anyone(self, rank: int, message: Pending, group: Group) -> Wait:
        """Those that have sent the fewest are the likeliest to owe one."""
        others = [member for member in self.members(group) if member != rank]
        if group.members and self._messages.are_known(rank, *others):
            sent = self._messages.sent_to(rank, group, message.tag)
            if self._spare(rank, group, None, message.tag, net=True) >= message.only_looks:
                return Wait(message, [rank], done=[it for it in others if sent[it]])
            fewest = min((sent[it] for it in others), default=0)
            others = [it for it in others if sent[it] == fewest]
        return Wait(message, [rank], others or [rank], is_for_anyone=True)

    def _sort_members(self, wait: Wait, group: Group, sequence: int) -> None:
        absent, queued, untraced = [], [], []
        members, waiters = self.members(group), set(wait.waiters)
        for rank in members:
            if rank not in self._states:
                untraced.append(rank)
            elif pending := self._pending.get((rank, group, sequence)):
                queued += [] if pending.has_begun else [rank]
            elif rank in waiters:
                continue
            elif self._has_passed(rank, group, sequence, 2 * len(waiters) > len(members)):
                wait.done.append(rank)
            else:
                absent.append(rank)
        if wait.done and not absent and wait.what.operation in _SYMMETRIC:
            return
        wait.lacks = absent + queued or untraced
        if not (wait.lacks or wait.done) and self._lacks_members(group) is not False:
            # The trace does not list the group, so a member that never used it is not known.
            strangers = [rank for rank in self._states if rank not in waiters and not self.of[rank]]
            wait.lacks = [rank for rank in strangers if rank not in members] or self._missing

    def _has_passed(self, rank: int, group: Group, sequence: int, most_wait: bool) -> bool:
        state = self._states[rank]
        issued = state.positions.get(group, Position()).issued
        if issued is not None:
            return issued >= sequence
        # A dump with no entry in the group has its count, among others, but not under its name.
        could_have = any(count >= sequence for count in state.unnamed)
        return could_have and sequence - 1 not in state.unnamed and not most_wait


def _answers(theirs: Pending, ours: Pending, place: int | None) -> bool:
    """Whether a peer has begun the other end of this rank's message."""
    if not (theirs.has_begun and theirs.group and theirs.group == ours.group):
        return False
    is_for_us = theirs.peer in (None, place)
    has_tag = theirs.tag == ours.tag or None in (theirs.tag, ours.tag)
    return {theirs.operation, ours.operation} == _MESSAGES and is_for_us and has_tag
