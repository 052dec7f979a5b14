"""What a trace says of itself: the contents of its file's footer."""

from array import array
from collections import Counter
from dataclasses import asdict, dataclass, field
from operator import index
from typing import Any, Self, TypeVar

Record = TypeVar("Record")


@dataclass
class Device:
    """The device that events with this host, rank and device number ran on."""

    device: int
    name: str | None = None
    host: str | None = None
    rank: int | None = None
    backend: str | None = None
    uuid: str | None = None
    # Shared keys: multiprocessors, memory_bytes, clock_khz, compute_capability, version.
    properties: dict[str, Any] = field(default_factory=dict)


@dataclass
class Track:
    """The name of one id of a column, such as a thread's, or the text behind a negative id."""

    column: str
    id: int
    name: str
    host: str | None = None
    rank: int | None = None
    pid: int | None = None


@dataclass
class Clock:
    """How a source's times were moved onto the trace's clock."""

    source: str
    offset_ns: int
    uncertainty_ns: int | None = None
    drift_ppm: float = 0.0


@dataclass
class Window:
    """A stretch of a run that was recorded. One with no rank holds for all."""

    start_ns: int
    end_ns: int
    host: str | None = None
    rank: int | None = None

    def __post_init__(self) -> None:
        if max(abs(self.start_ns), abs(self.end_ns)) >= 1 << 63:
            raise ValueError("a window's time does not fit 64 bits")


@dataclass
class Metadata:
    program: str | None = None
    producer: str | None = None
    # How many ranks the job had, where the source says.
    world_size: int | None = None
    devices: list[Device] = field(default_factory=list)
    tracks: list[Track] = field(default_factory=list)
    clocks: list[Clock] = field(default_factory=list)
    # Empty if the whole run was recorded.
    windows: list[Window] = field(default_factory=list)
    health: Counter[str] = field(default_factory=Counter)
    # Sentences that every report shows, such as why nothing was recorded.
    notes: list[str] = field(default_factory=list)

    def note(self, sentence: str) -> None:
        if sentence not in self.notes:
            self.notes.append(sentence)

    def to_dict(self) -> dict[str, Any]:
        return {
            **vars(self),
            "devices": [asdict(device) for device in self.devices],
            "tracks": [asdict(track) for track in self.tracks],
            "clocks": [asdict(clock) for clock in self.clocks],
            "windows": [asdict(window) for window in self.windows],
            "health": {str(name): int(count) for name, count in self.health.items() if count},
        }

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> Self:
        """Keys that a later release has added are passed over."""
        typed: dict[str, Any] = {
            "devices": [_of_known(Device, device) for device in fields["devices"]],
            "tracks": [_of_known(Track, track) for track in fields["tracks"]],
            "clocks": [_of_known(Clock, clock) for clock in fields["clocks"]],
            "windows": [_of_known(Window, window) for window in fields.get("windows", ())],
            "health": Counter({name: index(count) for name, count in fields["health"].items()}),
        }
        metadata = _of_known(cls, fields | typed)
        edges = [edge for each in metadata.windows for edge in (each.start_ns, each.end_ns)]
        array("q", [*edges, metadata.world_size or 0])  # raises unless all are 64-bit integers
        metadata.notes = list(map(str, metadata.notes))
        return metadata


def _of_known(record: type[Record], fields: dict[str, Any]) -> Record:
    return record(**{name: fields[name] for name in record.__annotations__ if name in fields})
