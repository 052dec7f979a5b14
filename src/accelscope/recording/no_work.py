"""Why a run recorded no device work, and what to try."""

from collections.abc import Sequence

from accelscope.recording.processes import RecordedProcess


def explain_no_work(
    processes: Sequence[RecordedProcess],
    backends: Sequence[str],
    status: int | None,
    *,
    ran_a_model: bool,
) -> str:
    if status is not None and status > 0:
        return f"No device work was recorded: the program failed first, with exit status {status}."
    with_devices = {name for process in processes for name, _, _ in process.subjects("-device")}
    started = [name for name in backends if any("library" in p.facts[name][0] for p in processes)]
    if with_devices:
        return (
            f"No device work was recorded: the program opened a device ({_listed(with_devices)}) "
            "and gave it no work. Check that it does not fall back to the CPU."
        )
    if ran_a_model:
        return "No device work was recorded: PyTorch ran on the CPU."
    if started:
        return (
            f"No device work was recorded: the program started {_listed(started)} and used no "
            "device. `accelscope doctor` lists the devices; check that the program selects one."
        )
    return (
        "No device work was recorded: the program used no device through the backends that were "
        f"on ({_listed(backends)}). `accelscope doctor` shows which can run here. If the program "
        "starts its work in a container, over ssh or with a cleared environment, run "
        "`accelscope record` in there."
    )


def _listed(names: Sequence[str] | set[str]) -> str:
    return ", ".join(sorted(names)) or "none"
