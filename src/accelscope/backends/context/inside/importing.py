"""Tells when the program has imported a module, without ever importing it."""

from __future__ import annotations

import sys

TYPE_CHECKING = False  # importing `typing` would slow the start of every Python
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Action = Callable[[Any], object]

_waiting: dict[str, list[Action]] = {}


def after_import(name: str, action: Action) -> None:
    """Calls `action(module)` once the module has run. A failure becomes a note in the trace."""
    if name in sys.modules:
        _attempt(action, name)
        return
    _waiting.setdefault(name, []).append(action)
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)


def _attempt(action: Action, name: str) -> None:
    try:
        action(sys.modules[name])
    except Exception as error:
        try:
            from .spool import fact
        except Exception:
            return
        sentence = f"Context was not recorded from {name}, because of {type(error).__name__}."
        fact("note", 0, f"context-{name}", sentence)


class _Finder:
    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> Any:
        # Another tool's finder may ask all the others in turn, as this one does.
        actions = _waiting.pop(name, None)
        if actions is None:
            return None
        try:
            finders: list[Any] = sys.meta_path
            for finder in finders:
                spec = (
                    finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
                )
                if spec is not None:
                    if hasattr(spec.loader, "exec_module"):
                        spec.loader = _Loader(spec)
                    return spec
            return None
        finally:
            _waiting[name] = actions


class _Loader:
    """Stands in for a module's loader until the module is about to run."""

    def __init__(self, spec: Any) -> None:
        self._spec, self._loader = spec, spec.loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = self._spec.loader = self._loader
        self._loader.exec_module(module)
        if self._spec.name in sys.modules:
            for action in _waiting.pop(self._spec.name, ()):
                _attempt(action, self._spec.name)
