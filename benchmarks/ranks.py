"""A report on many ranks, against Holistic Trace Analysis on the same files; and how it scales.

ACCELSCOPE_SAMPLES holds corpus/. ACCELSCOPE_HTA is a Python that has HTA. ACCELSCOPE_RANKS is
RANKSxMB, and the targets are for 64x50, where HTA takes many minutes. ACCELSCOPE_MOST_RANKS is how
far to scale, with small files; the target is for 1024.
"""

import os
import re
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmarks.json_inputs import repeated
from benchmarks.measure import ACCELSCOPE, run, show

STEP_US = 40_000
# What the report says: each device's time, the kernels, the overlap and the stragglers.
HTA = """
import sys
from hta.trace_analysis import TraceAnalysis

if __name__ == "__main__":
    analysis = TraceAnalysis(trace_dir=sys.argv[1])
    analysis.get_temporal_breakdown(visualize=False)
    analysis.get_gpu_kernel_breakdown(visualize=False)
    analysis.get_comm_comp_overlap(visualize=False)
    analysis.get_potential_stragglers(visualize=False)
"""


def job(folder, ranks, size):
    """A real step of eight ranks, repeated in time and across further ranks."""
    samples = Path(os.environ["ACCELSCOPE_SAMPLES"], "corpus/pytorch/multirank/param_dlrm")
    folder.mkdir()
    for first, sample in enumerate(sorted(samples.iterdir())[:ranks]):
        text = repeated(sample, size, folder / f"{first}.json", period_us=STEP_US).read_bytes()
        for rank in range(first, ranks, 8):
            header = re.sub(rb'"rank": ?\d+', b'"rank": %d' % rank, text[:9000], count=1)
            header = re.sub(rb'"world_size": ?\d+', b'"world_size": %d' % ranks, header, count=1)
            (folder / f"{rank}.json").write_bytes(header + text[9000:])
    return folder


def peak_mb(command):
    """Of a process and its children together."""
    child = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    peak = 0
    while child.poll() is None:
        with suppress(psutil.Error):
            family = [child, *child.children(recursive=True)]
            peak = max(peak, sum(each.memory_info().rss for each in family))
        time.sleep(0.02)
    return peak / 1e6


def against_hta(scratch):
    ranks, megabytes = map(int, os.environ.get("ACCELSCOPE_RANKS", "8x10").split("x"))
    folder = job(scratch / "job", ranks, megabytes * 10**6)
    what, command = f"{ranks} ranks of {megabytes} MB", [ACCELSCOPE, "report", folder]
    ours = run(command)
    show(f"{what}: report", ours.seconds, "s")
    show(f"{what}: report, processor time", ours.cpu_seconds, "s")
    show(f"{what}: report as JSON", run([*command, "--format", "json"]).seconds, "s")
    show(f"{what}: memory of all processes", peak_mb(command), "MB", at_most=1500)
    if "ACCELSCOPE_HTA" not in os.environ:
        print("ACCELSCOPE_HTA is not set, so there is no comparison.")
        return
    (scratch / "peer.py").write_text(HTA)
    theirs = run([os.environ["ACCELSCOPE_HTA"], scratch / "peer.py", folder])
    show(f"{what}: HTA", theirs.seconds, "s")
    show(f"{what}: HTA, processor time", theirs.cpu_seconds, "s")
    show(f"{what}: faster than HTA", theirs.seconds / ours.seconds, "x", at_least=30)


def scaling(scratch):
    most = int(os.environ.get("ACCELSCOPE_MOST_RANKS", "256"))
    each = {}
    for ranks in (most // 4, most):
        result = run([ACCELSCOPE, "report", job(scratch / str(ranks), ranks, 1)])
        each[ranks] = result.seconds / ranks
        show(f"{ranks} ranks of one step: report", result.seconds, "s")
    ratio = each[most] / each[most // 4]
    show(f"time for each of {most} ranks, over that of {most // 4}", ratio, "x", at_most=1.1)


if __name__ == "__main__":
    for part in (against_hta, scaling):
        with TemporaryDirectory() as scratch:
            part(Path(scratch))
