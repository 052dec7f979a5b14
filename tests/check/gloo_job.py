"""Three ranks under gloo, which dump their flight recorders twice. Rank 1 misses a collective."""

import os
import signal
import sys
import time
from pathlib import Path

import torch
import torch.distributed as dist

folder, children = Path(sys.argv[1]), []
# Forking spares two imports of PyTorch.
for rank in range(3):
    if rank == 2 or not (child := os.fork()):
        break
    children.append(child)
signal.alarm(170)


def dump(moment):
    recorder = torch._C._distributed_c10d
    forms = {"pickle": recorder._dump_fr_trace, "json": recorder._dump_fr_trace_json}
    for form, content in forms.items():
        (folder / moment / form).mkdir(parents=True, exist_ok=True)
        (folder / moment / form / f"trace_{rank}").write_bytes(content())


def wait_until(is_true):
    while not is_true():
        time.sleep(0.02)


def all_retired():
    return b'"retired":false' not in torch._C._distributed_c10d._dump_fr_trace_json()


dist.init_process_group("gloo", init_method=f"file://{folder}/store", rank=rank, world_size=3)
pair, data = dist.new_group([0, 2]), torch.ones(6)
dist.all_reduce(data)
dist.broadcast(data, 1)
dist.all_gather([torch.ones(6) for _ in range(3)], data)
dist.gather(data, [torch.ones(6) for _ in range(3)] if rank == 0 else None)
dist.all_to_all_single(torch.ones(3 * (rank + 1)), data, [rank + 1] * 3, [1, 2, 3])
if rank != 1:
    dist.all_reduce(data, group=pair)
dist.barrier()
wait_until(all_retired)
dump("healthy")
if rank == 1:
    dump("hung")
    dump("failed")
    wait_until(lambda: len(list(folder.glob("hung/json/*"))) == 3)
else:
    dist.all_reduce(data, async_op=True)
    dump("hung")
    wait_until(all_retired)  # which fails once rank 1 has gone
    dump("failed")
os._exit(rank == 2 and any(os.waitpid(child, 0)[1] for child in children))
