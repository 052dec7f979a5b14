"""What recorded processes have said of themselves, as a trace's metadata."""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from accelscope.backends.registry import BUILT_IN, built_in
from accelscope.recording.ranks import rank_in
from accelscope.spool.root import is_running, pid_of
from accelscope.spool.texts import Facts
from accelscope.trace.health import Health
from accelscope.trace.metadata import Device, Metadata, Track


@dataclass
class RecordedProcess:
    folder: Path
    facts: Facts
    host: str
    # The trace's number for each of this process's own, by backend.
    device_numbers: dict[str, dict[int, int]] = field(default_factory=dict)

    @property
    def pid(self) -> int:
        return pid_of(self.folder)

    @property
    def rank(self) -> int | None:
        return rank_in(self.facts["rank"][0])

    @property
    def started(self) -> int:
        return int(self.facts["process"][0].get("started", 0))

    def subjects(self, suffix: str) -> Iterator[tuple[str, int, dict[str, str]]]:
        """The backend, id and facts of each thing under a topic such as "opencl-device"."""
        for topic, subjects in sorted(self.facts.items()):
            if topic.endswith(suffix):
                for subject, facts in sorted(subjects.items()):
                    yield topic.removesuffix(suffix), subject, facts


class DeviceNumbers:
    """Gives each physical device one number, which is the program's own where that is free."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[object, ...], int] = {}

    def assign(self, process: RecordedProcess) -> None:
        for backend, own, facts in process.subjects("-device"):
            identity = (backend, facts.get("uuid") or (facts.get("name"), facts.get("place", own)))
            if identity not in self._numbers:
                taken = set(self._numbers.values())
                free = (number for number in (own, *range(len(taken) + 1)) if number not in taken)
                self._numbers[identity] = next(free)
            process.device_numbers.setdefault(backend, {})[own] = self._numbers[identity]


def describe(process: RecordedProcess, metadata: Metadata) -> None:
    where: dict[str, Any] = {"host": process.host, "rank": process.rank}
    for backend, own, facts in process.subjects("-device"):
        device = Device(
            process.device_numbers[backend][own],
            facts.get("name"),
            backend=backend,
            uuid=facts.get("uuid"),
            properties=_properties(facts),
            **where,
        )
        if device not in metadata.devices:
            metadata.devices.append(device)
    names = [
        ("pid", process.pid, process.facts["process"][0]),
        *(("tid", tid, facts) for tid, facts in process.facts["thread"].items()),
        *(("stream", stream, facts) for _, stream, facts in process.subjects("-stream")),
    ]
    for column, id_, facts in names:
        if "name" in facts:
            metadata.tracks.append(Track(column, id_, facts["name"], pid=process.pid, **where))
    for sentence in filter(None, process.facts["note"][0].values()):  # an empty one is withdrawn
        metadata.note(sentence)
    metadata.health.update({name: int(count) for name, count in process.facts["health"][0].items()})


def endings(
    processes: Sequence[RecordedProcess], had_open_records: Container[str], exited: Container[int]
) -> dict[int, Health]:
    """The pids that did not end in the ordinary way. `exited` were seen to end themselves."""
    latest = {process.pid: process for process in processes}  # exec starts a new folder
    unusual = {}
    for pid, process in latest.items():
        own = process.facts["process"][0]
        if "exited" in own:
            continue
        # Forked workers leave by _exit, which looks like a kill. It matters if something is lost.
        looks_ordinary = "forked" in own or pid in exited
        backends = {name for name, _, _ in process.subjects("-device")} & set(BUILT_IN)
        at_risk = any(built_in(name).holds_records_back for name in backends)
        if is_running(pid):
            unusual[pid] = Health.LEFT_RUNNING
        elif not looks_ordinary or at_risk or process.folder.name in had_open_records:
            unusual[pid] = Health.ENDED_EARLY
    return unusual


def _properties(facts: Mapping[str, str]) -> dict[str, Any]:
    properties: dict[str, Any] = {
        key: int(value) if value.isdecimal() else value
        for key, value in facts.items()
        if key not in ("name", "uuid", "place")
    }
    if "clock_mhz" in properties:
        properties["clock_khz"] = properties.pop("clock_mhz") * 1000
    return properties
