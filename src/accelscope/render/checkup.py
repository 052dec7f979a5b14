"""What `doctor` prints."""

import platform
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field, replace
from importlib.metadata import version
from typing import TYPE_CHECKING, Any, Self

from accelscope.backends.protocol import Status
from accelscope.backends.registry import all_backends
from accelscope.backends.status import status_of
from accelscope.render.text import paragraph
from accelscope.spool.libraries import built_file

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class SelfTest:
    passed: bool
    summary: str

    def __str__(self) -> str:
        return f"{'passed' if self.passed else 'FAILED'}: {self.summary}"


@dataclass(frozen=True)
class Checkup:
    versions: dict[str, str | None]
    statuses: dict[str, Status]
    self_tests: dict[str, SelfTest] = field(default_factory=dict)

    @classmethod
    def of_this_machine(cls) -> Self:
        commit = built_file("commit.txt")
        versions = {
            "version": version("accelscope"),
            "commit": commit.read_text() or None if commit else None,
            "python": platform.python_version(),
            "polars": version("polars"),
            "system": f"{platform.system()} {platform.machine()}",
        }
        names = list(all_backends())
        with ThreadPoolExecutor() as pool:
            return cls(versions, dict(zip(names, pool.map(status_of, names), strict=True)))

    def tested(self, test: Callable[[str], SelfTest | None]) -> Self:
        results = ((name, test(name)) for name, it in self.statuses.items() if it.reason is None)
        return replace(self, self_tests={name: result for name, result in results if result})

    def to_dict(self) -> dict[str, Any]:
        backends = [
            {"name": name, "usable": status.reason is None, **asdict(status)}
            | {"self_test": asdict(test) if (test := self.self_tests.get(name)) else None}
            for name, status in self.statuses.items()
        ]
        return {**self.versions, "backends": backends}

    def to_frame(self) -> "pl.DataFrame":
        import polars as pl

        rows = self.to_dict()["backends"]
        for row in rows:
            row["devices"] = "; ".join(row["devices"])
            row["self_test"] = str(self.self_tests.get(row["name"], ""))
        return pl.DataFrame(rows)

    def to_text(self) -> str:
        title = "accelscope {version} (commit {commit}), Python {python}, Polars {polars}, {system}"
        lines = [title.format_map({key: it or "unknown" for key, it in self.versions.items()})]
        for name, status in self.statuses.items():
            verdict = "usable" if status.reason is None else f"not usable: {status.reason}"
            lines += ["", *paragraph(verdict, f"{name:<11} ")]
            details = [("version", status.version), ("library", status.library)]
            details += [("device", device) for device in status.devices]
            details.append(("self-test", str(self.self_tests.get(name, ""))))
            for label, text in details:
                lines += paragraph(text, f"  {label:<10}") if text else []
        return "\n".join(lines)
