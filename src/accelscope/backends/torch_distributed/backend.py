"""Having the program's own Python record torch.distributed."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from importlib import import_module

from accelscope.backends.context.backend import run_inside
from accelscope.backends.kit.probe import ProbeBackend
from accelscope.backends.kit.wrappers import Entry
from accelscope.backends.protocol import Status
from accelscope.trace.kinds import Role

_INSIDE = "accelscope.backends.context.inside"


class TorchDistributed(ProbeBackend):
    name = "torch-distributed"
    kinds = ("api", "sync", "operator")
    domains = ("runtime", "collective")
    # It keeps the compiler from tracing our code.
    beneath = ("context",)

    @cached_property
    def functions(self) -> Sequence[Entry]:
        from accelscope.backends.context.inside.collectives import OPERATORS, OTHERS

        roles = {"init_process_group": Role.JOIN, "destroy_process_group": Role.LEAVE}
        signature = "send_address, receive_address, u64 bytes"
        return [
            *(Entry(f"c10d::{name}", signature, Role.COMMUNICATE) for name in OPERATORS),
            *(Entry(name, role=roles.get(name, Role.COMMUNICATE)) for name in OTHERS),
        ]

    def result_name(self, result: int) -> str:
        return "exception" if result else "done"

    def status(self) -> Status:
        from importlib import metadata

        try:
            return Status(version=metadata.version("torch"))
        except metadata.PackageNotFoundError:
            return Status("PyTorch is not installed here; a program that has it is still recorded")

    def environment(self, current: Mapping[str, str]) -> dict[str, str]:
        return run_inside(current, {"torch": "distributed"})

    def attach(self) -> None:
        super().attach()
        import_module(f"{_INSIDE}.importing").after_import("torch", self._install)

    def _install(self, torch: object) -> None:
        os.environ.setdefault("ACCELSCOPE_LIBRARIES", str(self.probe_path.parent))
        import_module(f"{_INSIDE}.distributed").install(torch)


BACKEND = TorchDistributed()
