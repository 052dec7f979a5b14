"""What a Python program was doing: its lines, and PyTorch's phases and operators."""

from enum import StrEnum, auto

DETAIL = "ACCELSCOPE_DETAIL"


class Detail(StrEnum):
    PHASES = auto()
    OPERATORS = auto()
