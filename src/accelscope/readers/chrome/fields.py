"""Which of an event's keys and arguments become columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from accelscope.readers.chrome.scanner import Action, Plan
from accelscope.trace.schema import COLUMNS

_EVENT_LABELS = ["ph", "cat", "name", "pid", "tid"]
_EVENT_INTEGERS = {"start_ns": pl.Int64(), "duration_ns": pl.Int64(), "id": pl.UInt64()}
_TRACK_LABELS = {"arg_name": ["name"], "arg_labels": ["labels"]}
_MOST_LABELS, _MOST_INTEGERS = 90, 32


@dataclass(frozen=True)
class Fields:
    """Each column's name, and the keys in `args` that may hold it."""

    # Values that repeat, as text in the forms. Strings are decoded, and the rest is JSON.
    labels: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # Values that differ from event to event, in the rows. They may be quoted, or hexadecimal.
    # A column is Int64, unless the trace's column of that name is UInt64.
    integers: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # Those integers that reach the trace as they are, and so need not stay in `args` too.
    moved: Sequence[str] = ()
    flows: bool = True

    @property
    def label_columns(self) -> list[str]:
        return [*_EVENT_LABELS, *_TRACK_LABELS, *self.labels]

    @property
    def integer_columns(self) -> dict[str, pl.DataType]:
        unsigned = {name for name in self.integers if COLUMNS.get(name) == pl.UInt64}
        own = {name: pl.UInt64() if name in unsigned else pl.Int64() for name in self.integers}
        return {**_EVENT_INTEGERS, **own}

    def event_plan(self) -> Plan:
        labels = {key: (Action.LABEL, slot, False) for slot, key in enumerate(_EVENT_LABELS)}
        return labels | {
            "ph": (Action.PHASE, 0, False),
            "ts": (Action.TIME, 0, False),
            "dur": (Action.TIME, 1, False),
            "id": (Action.IDENTITY, 2, True),
            "id2": (Action.IDENTITY, 2, True),
            "args": (Action.ARGS, 0, False),
        }

    def args_plan(self) -> Plan:
        labels, integers = self.label_columns, self.integer_columns
        assert len(labels) <= _MOST_LABELS and len(integers) <= _MOST_INTEGERS
        plan: Plan = {}
        for column, keys in {**_TRACK_LABELS, **self.labels}.items():
            plan |= dict.fromkeys(keys, (Action.LABEL, labels.index(column), True))
        for column, keys in self.integers.items():
            action = Action.UNSIGNED if integers[column] == pl.UInt64 else Action.SIGNED
            slot = list(integers).index(column)
            plan |= dict.fromkeys(keys, (action, slot, column not in self.moved))
        return plan
