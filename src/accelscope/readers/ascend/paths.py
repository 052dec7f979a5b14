"""What the profilers' folders and file names say. The content decides a file's format."""

import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from accelscope.readers.source import Source

TORCH_OUTPUT = "ASCEND_PROFILER_OUTPUT"

_INNER_FOLDER = re.compile(r"mindstudio_profiler_output|device_\d+|host|timeline|summary")
_RAW_FOLDER = re.compile(r"PROF_\d+_\w+")
# msprof_0_2_1.json is of device 0, model 2 and iteration 1.
_NUMBERED = re.compile(r"[a-z_]+?_(\d{1,2})_\d+_\d+(?:_slice_\d+)?\.")
_SUMMARIES = re.compile(
    r"(?:profiler_(?:info|metadata)|communication(?:_matrix|_statistic)?|analysis|step_trace_time"
    r"|(?:api|op|acl)_statistic|operator_details|memory_record|npu_(?:module_)?mem|task_time"
    r"|l2_cache|nic|roce|pcie|hccs|data_preprocess)(?:_\d+)*\.(?:json|csv|db)(?:\.gz|\.zst)?"
)


def run_folder(path: Path) -> Path:
    """The folder that the profiler made for the run, or else the file's own."""
    folder = path.absolute().parent
    if folder.name == TORCH_OUTPUT:
        return folder.parent
    outer = next(
        (p for p in (folder, *folder.parents) if not _INNER_FOLDER.fullmatch(p.name)), folder
    )
    return outer if _RAW_FOLDER.fullmatch(outer.name) else folder


def device_in(path: Path) -> int | None:
    if match := _NUMBERED.match(path.name):
        return int(match[1])
    numbers = (re.fullmatch(r"device_(\d{1,4})", name) for name in path.parts[-3:-1])
    return next((int(match[1]) for match in numbers if match), None)


def place_of(path: Path) -> tuple[Path, int | None] | None:
    """Equal for files that are of one run by the profiler's own layout. None if that is unknown."""
    folder = run_folder(path)
    if folder == path.absolute().parent and not _NUMBERED.match(path.name):
        return (folder, None) if _RAW_FOLDER.fullmatch(folder.name) else None
    return folder, device_in(path)


def series_of(path: Path) -> tuple[Path, str, str]:
    """The folder and name that the files of one stream of events share, and this one's turn."""
    folder, name = path.absolute().parent, path.name
    if match := re.match(r"(msmonitor_\d+)_(\d+)_(-?\d+)\.", name):
        return folder, f"{match[1]}_{match[3]}", match[2]
    if match := re.match(r"([a-z_]+?_\d{1,2})_(\d+_\d+(?:_slice_\d+)?)\.", name):
        return folder, match[1], match[2]
    if match := re.match(r"(.+)_slice_(\d+)", name):
        return folder, match[1], match[2]
    return folder, name, ""


def describes_one_rank(folder: Path) -> bool:
    return len(list(folder.glob("profiler_info*.json"))) == 1


def rank_of(path: Path) -> int | None:
    if match := re.match(r"(?:ascend_\w+_profiler|msmonitor_\d+_\d+)_(\d{1,7})\.", path.name):
        return int(match[1])
    folder = run_folder(path)
    described = [
        info
        for place in {folder, folder.parent if _RAW_FOLDER.fullmatch(folder.name) else folder}
        for info in place.glob("profiler_info*.json")
    ]
    if len(described) != 1:
        return None
    try:
        rank = json.loads(described[0].read_bytes())["rank_id"]
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        # The profiler writes the rank in this file's name too.
        named = re.fullmatch(r"profiler_info_(\d{1,7})", described[0].stem)
        return int(named[1]) if named else None
    return rank if type(rank) is int and 0 <= rank < 1 << 31 else None


def repeats(sources: Sequence[Source], everything: Sequence[Source]) -> Iterable[Source]:
    """The summaries beside these files, and the raw data that they were exported from."""
    own = set(sources)
    folders = {run_folder(source.path) for source in sources}
    exported = {
        run_folder(s.path) for s in sources if s.path.absolute().parent.name == TORCH_OUTPUT
    }
    for source in everything:
        path = source.path.absolute()
        for folder in folders.intersection(path.parents):
            top = path.relative_to(folder).parts[0]
            is_raw = top in ("FRAMEWORK", "logs") or _RAW_FOLDER.fullmatch(top)
            is_summary = _SUMMARIES.fullmatch(path.name) and run_folder(path) == folder
            is_unread = source not in own and (is_summary or _RAW_FOLDER.fullmatch(folder.name))
            if is_unread or (is_raw and folder in exported):
                yield source
                break
