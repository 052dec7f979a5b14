"""Imports an inference engine with its telemetry off."""

import os
import sys
from importlib import import_module
from typing import Any

_QUIET = {"ORT_DISABLE_TELEMETRY": "1", "OPENVINO_TELEMETRY_OPTOUT": "1"}
# Importing OpenVINO reports the import, and older releases have no setting against that. Without
# this package it uses a stub.
_REPORTER = "openvino_telemetry"


def import_quietly(package: str) -> Any:
    os.environ.update(_QUIET)
    hides_reporter = _REPORTER not in sys.modules
    if hides_reporter:
        sys.modules[_REPORTER] = None  # type: ignore[assignment]
    try:
        return import_module(package)
    finally:
        if hides_reporter:
            del sys.modules[_REPORTER]
