"""The failures that accelscope raises on purpose."""


class AccelscopeError(Exception):
    """Its message names the thing, the cause and the next step."""


class TraceError(AccelscopeError):
    """The input is not a trace that can be read."""


class GraphError(AccelscopeError):
    """A model cannot be run as asked, or a query cannot be read."""


class VendorError(AccelscopeError):
    """A vendor's library refused a call."""

    def __init__(self, backend: str, call: str, code: int, code_name: str) -> None:
        super().__init__(f"{backend}: {call} failed with {code_name} ({code})")
        self.backend = backend
        self.code = code
        self.code_name = code_name


class TooLateError(AccelscopeError):
    """A runtime that must be hooked before it starts has already started."""

    def __init__(self, backend: str, runtime: str) -> None:
        super().__init__(
            f"It is too late to record {runtime}: it must be hooked before it starts, and it has "
            f"started. Call accelscope.init() before the program first uses {runtime}, or run the "
            f"program under `accelscope record`. To go on without it, leave {backend!r} out of "
            f"accelscope.init(backends=[...])."
        )
        self.backend = backend
