"""What a rule is. A module with a `name` and a `find` is one."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable


@dataclass(frozen=True)
class Finding:
    rule: str
    # What mending the cause could save.
    at_stake_ns: int
    # One line that says what to gain; what was seen; and the next step.
    summary: str
    evidence: str
    advice: str
    # The place in the user's code, or else the marker, where it happens.
    where: str | None = None
    # A stretch of time in which it can be seen.
    example_start_ns: int | None = None
    example_end_ns: int | None = None


class MissingEvidence(Exception):
    """A rule raises this when the trace cannot tell. Its message says what the trace lacks."""


@runtime_checkable
class Rule(Protocol):
    name: str

    def find(self, trace: Any) -> Iterable[Finding]:
        """The findings in an `accelscope.Trace`. A healthy one has none."""
