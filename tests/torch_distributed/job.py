"""Two ranks on gloo. In the end rank 1 stays away from an all-reduce of DDP's."""

import time

import torch
import torch.distributed as dist

dist.init_process_group("gloo")
rank = dist.get_rank()
data = torch.ones(6)

dist.all_reduce(data, dist.ReduceOp.MAX)
dist.broadcast(data, 1)
dist.all_gather([torch.empty(6), torch.empty(6)], data)
dist.reduce_scatter(torch.empty(3), list(data.chunk(2)))
dist.gather(data, [torch.empty(6), torch.empty(6)] if rank == 0 else None, 0)
dist.all_to_all_single(torch.empty(4 + 4 * rank), data, [2 + 2 * rank] * 2, [2, 4])
dist.send(data, 1, tag=5) if rank == 0 else dist.recv(data, tag=5)
dist.barrier(dist.new_group([0, 1]))

work = dist.all_reduce(torch.ones(7), async_op=True)
while not work.is_completed():
    time.sleep(0.001)
work.wait()
dist.all_reduce(torch.ones(8), async_op=True).get_future().wait()

try:
    dist.broadcast(data, group_src=9)
except RuntimeError as error:
    print(f"refused: {error}", flush=True)

model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(10, 1))
for step in range(3):
    if step == 2:
        print(f"gradient: {model.module.weight.grad[0, 0]}", flush=True)
        if rank == 1:
            with torch.profiler.record_function("napping"):
                time.sleep(600)
    loss = model(torch.full((1, 10), float(rank))).sum()
    with torch.profiler.record_function(f"backward {step}"):
        loss.backward()
