"""The named counts of what a trace lacks, or had to have mended."""

from enum import StrEnum, auto


class Health(StrEnum):
    DROPPED = auto()
    REPAIRED = auto()
    UNTIMED = auto()
    UNLINKED = auto()
    UNFINISHED = auto()
    UNPAIRED = auto()
    CUT_OFF = auto()
    ENDED_EARLY = auto()
    LEFT_RUNNING = auto()
    DISPLACED = auto()
    SKIPPED_FILES = auto()


MEANINGS: dict[str, str] = {
    Health.DROPPED: "events were lost",
    Health.REPAIRED: "faults in the source were mended",
    Health.UNTIMED: "events have no usable time",
    Health.UNLINKED: "pieces of device work have no known launch; their time still counts",
    Health.UNFINISHED: "calls, ranges or pieces of device work began and were not seen to end",
    Health.UNPAIRED: "timestamps have no partner, so they make no span",
    Health.CUT_OFF: "files end in mid-stream",
    Health.ENDED_EARLY: "processes ended early; their last second may be missing",
    Health.LEFT_RUNNING: "processes were still running when the recording ended",
    Health.DISPLACED: "processes ran their own profiler, which took over the device's records",
    Health.SKIPPED_FILES: "files were passed over",
}
