"""Runs each module of ours as soon as the program has imported the one that it is for."""

import os
import sys

from .importing import after_import


def _start(imported: str, ours: str) -> None:
    def install(module: object) -> None:
        __import__(f"{__package__}.{ours}", fromlist=["install"]).install(module)

    after_import(imported, install)


if sys.implementation.name == "cpython":
    for _pair in os.environ["ACCELSCOPE_INSIDE"].split():
        _start(*_pair.split("="))
