"""Small programs for a real GPU, each with one cause of slowness, or none.

    python planted.py NAME [TORCH_TRACE]

With a file, torch.profiler records the steps. A comment marks the line of each cause.
"""

import contextlib
import sys
import time

import torch

WARM_UP, STEPS = 3, 20


def square(size, dtype=torch.bfloat16):
    return torch.randn(size, size, device="cuda", dtype=dtype)


def compute_bound():
    values = square(8192)

    def step(number):
        for _ in range(8):
            values @ values
        torch.cuda.synchronize()

    return step


def copying(source):
    values = square(2048)

    def step(number):
        source.to("cuda", non_blocking=True)  # cause: pageable_copy
        values @ values

    return step


def pageable_copy():
    return copying(torch.ones(16 << 20))


def pinned_copy():
    return copying(torch.ones(16 << 20).pin_memory())


def sync_in_loop():
    values = square(4096)

    def step(number):
        for _ in range(20):
            total = (values @ values).sum()
            total.item()  # cause: sync_in_loop

    return step


def tiny_kernels():
    values = torch.ones(256, device="cuda")

    def step(number):
        for _ in range(800):
            values.add_(1)  # cause: tiny_kernels

    return step


def tiny_kernels_graphed():
    step, graph = tiny_kernels(), torch.cuda.CUDAGraph()
    step(0)
    with torch.cuda.graph(graph), torch.profiler.record_function("captured"):
        step(0)
    return lambda number: graph.replay()


class Slow(torch.utils.data.Dataset):
    def __len__(self):
        return 10_000

    def __getitem__(self, index):
        time.sleep(0.002)
        return torch.ones(1024)


def slow_loader():
    batches = iter(torch.utils.data.DataLoader(Slow(), 8))
    model = torch.nn.Linear(1024, 1024).cuda()

    def step(number):
        batch = next(batches)  # cause: slow_loader
        model(batch.cuda())

    return step


def alloc_churn():
    def step(number):
        for _ in range(4):
            torch.ones(64 << 20, device="cuda").sum()  # cause: alloc_churn
            torch.cuda.empty_cache()  # cause: alloc_churn

    return step


def fp32_matmul():
    values = square(8192, torch.float32)

    def step(number):
        values @ values  # cause: fp32_matmul
        torch.cuda.synchronize()

    return step


def recompile():
    layer = torch.compile(torch.nn.Sequential(torch.nn.GELU(), torch.nn.Softmax(1)), dynamic=False)

    def step(number):
        values = square(8192 + 8 * (number >= STEPS - 2))
        layer(values)  # cause: recompile
        values @ values
        torch.cuda.synchronize()

    return step


def main(name, torch_trace=None):
    step = globals()[name]()
    for _ in range(WARM_UP):
        step(0)
    torch.cuda.synchronize()
    schedule = torch.profiler.schedule(wait=0, warmup=0, active=STEPS + 1)
    profiler = torch.profiler.profile(record_shapes=True, schedule=schedule)
    with profiler if torch_trace else contextlib.nullcontext():
        for number in range(STEPS):
            step(number)
            if torch_trace:
                profiler.step()
        torch.cuda.synchronize()
    if torch_trace:
        profiler.export_chrome_trace(torch_trace)


if __name__ == "__main__":
    main(*sys.argv[1:])
