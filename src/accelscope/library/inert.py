"""Markers where nothing can be recorded, so that a marked program runs on any system."""

from contextlib import ContextDecorator
from typing import Self


class Range(ContextDecorator):
    def __init__(self, name: str, domain: str | None = None) -> None:
        self.name = name
        self.domain = domain

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        pass

    def start(self) -> Self:
        return self

    def end(self) -> None:
        pass

    def make_step(self, number: int) -> None:
        pass


def mark(name: str, domain: str | None = None) -> None:
    pass


def counter(name: str, value: float, domain: str | None = None) -> None:
    pass


def begin_step(number: int) -> None:
    pass


def switch_domain(name: str | None, on: bool) -> bool:
    return True
