"""What the PyTorch profiler says of the whole run: its rank, its runtime and its devices."""

from typing import Any

import polars as pl

from accelscope.readers.chrome.naming import NAME, is_kind, matching
from accelscope.readers.chrome.scanning import Scan
from accelscope.trace.kinds import Kind
from accelscope.trace.metadata import Device

# Matched against calls' categories and names, then devices' names. ROCm's category is CUDA's.
_BACKENDS = {
    r"^mlu_| cn(rt|nl)?[A-Z]|\bMLU": "cambricon",
    r"^xpu_|\bIntel": "sycl",
    r"^mtia_": "mtia",
    r" hip[A-Z]|\bAMD\b": "rocm",
    r"^(cuda_\w+|Runtime) |\b(NVIDIA|Tesla|Quadro|GeForce)\b": "cuda",
}
_PROPERTIES = {
    "numSms": "multiprocessors",
    "multiProcessorCount": "multiprocessors",
    "maxComputeUnits": "multiprocessors",
    "totalGlobalMem": "memory_bytes",
}


def described(scan: Scan, forms: pl.DataFrame) -> pl.DataFrame:
    """Fills in the scan's metadata, and gives the forms their host, rank and backend."""
    listed = scan.header.get("deviceProperties") or scan.header.get("computeProperties")
    listed = [entry for entry in _typed(listed, list) or [] if isinstance(entry, dict)]
    host = _typed(scan.header.get("host_name"), str)
    job = _typed(scan.header.get("distributedInfo"), dict) or {}
    rank, scan.metadata.world_size = _count(job.get("rank")), _count(job.get("world_size"))
    backend = _backend(forms, [str(entry.get("name")) for entry in listed])
    # ROCm numbers its devices after the host's processors, so the list may lack the number.
    names = {str(entry.get("name")) for entry in listed}
    alike = listed[0] if len(names) == 1 and backend == "rocm" else {}
    events = forms.filter(pl.col("ph").ne_missing("M"))
    for number in events["device"].drop_nulls().unique().sort():
        entry: dict[str, Any] = next((one for one in listed if _count(one.get("id")) == number), {})
        name = _typed((entry or alike).get("name"), str) or None
        uuid = _typed(entry.get("uuid"), str)
        scan.metadata.devices.append(
            Device(number, name, host, rank, backend, uuid, _properties(entry or alike))
        )
    programs = events.filter(~is_kind(Kind.OTHER))["process_name"].drop_nulls()
    scan.metadata.program = programs[0] if len(programs) else None
    scan.metadata.producer = "PyTorch profiler"
    if _count(job.get("pg_count")) == 1 and "collective" in forms.columns:
        # Its ranges name no group, but the job has only one.
        everyone = pl.when(pl.col("collective").is_not_null()).then(scan.metadata.world_size)
        forms = forms.with_columns(pl.col("group_size").fill_null(everyone))
    return forms.with_columns(
        host=pl.lit(host, pl.String),
        rank=pl.lit(rank, pl.Int64),
        backend=pl.lit(backend, pl.String),
    )


def _backend(forms: pl.DataFrame, device_names: list[str]) -> str | None:
    if forms["kernel_type"].is_not_null().any():
        return "cambricon"
    calls = forms.filter(is_kind(Kind.API)).select(text=pl.col("cat") + " " + NAME)
    devices = pl.DataFrame({"text": device_names}, {"text": pl.String})
    texts = pl.concat([calls, devices])
    found = set(texts.select(matching(pl.col("text"), _BACKENDS)).to_series())
    return next((backend for backend in _BACKENDS.values() if backend in found), None)


def _properties(entry: dict[str, Any]) -> dict[str, Any]:
    properties = {key: value for key, value in entry.items() if key not in ("id", "name")}
    for key, shared in _PROPERTIES.items():
        if count := _count(properties.pop(key, None)):
            properties[shared] = count
    if mebibytes := _count(entry.get("totalMem(MiB)")):
        properties["memory_bytes"] = mebibytes << 20
    major = _count(entry.get("computeMajor", entry.get("major")))
    minor = _count(entry.get("computeMinor", entry.get("minor")))
    if major is not None and minor is not None:
        properties["compute_capability"] = f"{major}.{minor}"
    return properties


def _typed(value: object, expected: type) -> Any:
    return value if isinstance(value, expected) else None


def _count(value: object) -> int | None:
    digits = str(value).removesuffix(".0")
    return int(digits) if digits.isdecimal() and len(digits) < 19 else None
