"""Traces in the formats of other viewers. Light to import."""

from pathlib import Path
from typing import TYPE_CHECKING

from accelscope.trace.output import atomic_output

if TYPE_CHECKING:
    from accelscope.trace.data import TraceData

PERFETTO = (".pftrace", ".perfetto-trace")
CHROME = (".json", ".json.gz")


def is_export(path: Path) -> bool:
    return path.name.lower().endswith(PERFETTO + CHROME)


def export(trace: "TraceData", path: Path, *, force: bool) -> None:
    """In the format that the name's ending asks for."""
    from isal.igzip import IGzipFile

    from accelscope.render.export import chrome, perfetto
    from accelscope.render.export.layout import Layout

    name = path.name.lower()
    write = perfetto.write if name.endswith(PERFETTO) else chrome.write
    with atomic_output(path, force=force) as draft:
        layout = Layout(trace)
        with draft.open("wb") as file:
            if name.endswith(".gz"):
                # With no name, so that the draft's is not stored in it.
                with IGzipFile("", "wb", 1, file) as compressed:  # type: ignore[no-untyped-call]
                    write(layout, compressed)  # type: ignore[arg-type]
            else:
                write(layout, file)
