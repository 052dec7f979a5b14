"""PyTorch above NCCL. Its CPU build has no NCCL, so the test's operator calls the stand-in."""

import subprocess
import sys
from importlib.util import find_spec

import pytest

import accelscope
from accelscope.analysis.job.operations import operations
from accelscope.loading import load
from tests.nccl.building import build
from tests.support import run

pytestmark = pytest.mark.skipif(not find_spec("torch"), reason="PyTorch is not installed")

START = """
import os, torch, torch.distributed as dist
os.environ["GLOO_SOCKET_IFNAME"] = "lo"
dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
"""
ABOVE_NCCL = f"""{START}
from job import all_reduce, join, nccl
world = join(b"a")

def through_nccl(tensors, *_):
    all_reduce(world, tensors[0].numel())
    return tensors, dist.group.WORLD.barrier().boxed()

library = torch.library.Library("c10d", "IMPL")
library.impl("allreduce_", through_nccl, "CPU")
dist.all_reduce(torch.ones(5))

# As PyTorch's own NCCL backend, whose batches launch only after its operators have returned.
dist.ProcessGroupGloo.name = lambda _: "nccl"
nccl.ncclGroupStart()
dist.all_reduce(torch.ones(6))
nccl.ncclGroupEnd()
"""
INSIDE = f"""{START}
import accelscope
from torch.utils._python_dispatch import TorchDispatchMode

class Passing(TorchDispatchMode):
    def __torch_dispatch__(self, function, types, arguments, keywords=None):
        return function(*arguments, **keywords or {{}})

heard = []
with accelscope.record() as recording, accelscope.subscribe(heard.append, ["c10d::allreduce_"]):
    with Passing(), torch.inference_mode():
        dist.all_reduce(torch.ones(5))
events = recording.trace.events.drop_nulls("collective")
print([call.arguments["bytes"] for call in heard], events.select("collective", "bytes").rows())
"""


def test_a_collective_that_nccl_carries_counts_once(tmp_path):
    path = tmp_path / "run.parquet"
    run(
        "record",
        "-o",
        path,
        "--",
        sys.executable,
        "-c",
        ABOVE_NCCL,
        env=build(tmp_path) | {"RANK": "0"},
    )
    seen = accelscope.load(path).events.filter(collective="all_reduce")
    assert sorted(seen["backend"]) == ["nccl", "nccl", "torch-distributed", "torch-distributed"]
    counted = operations(load(path)).filter(collective="all_reduce")
    assert counted.select("elements", "on_device").rows() == [(5, True), (6, True)]


def test_a_program_that_has_a_group_can_record_and_subscribe():
    printed = subprocess.check_output([sys.executable, "-c", INSIDE], text=True)
    assert printed == "[20, 20] [('all_reduce', 20)]\n"
