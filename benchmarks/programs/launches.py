"""Batches of 100 tiny OpenCL launches. Prints the time a launch, its peak memory and its end."""

import json
import resource
import sys
import time

import pyopencl as cl

BATCH = 100


def main(batches: int, profiling: bool) -> None:
    context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
    queue = cl.CommandQueue(context, None, cl.command_queue_properties.PROFILING_ENABLE * profiling)
    source = "__kernel void tiny(__global int *x) { x[0] += 1; }"
    kernel = cl.Kernel(cl.Program(context, source).build(), "tiny")
    buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE, 4)
    kernel.set_args(buffer)
    cl.enqueue_nd_range_kernel(queue, kernel, (1,), (1,)).wait()
    started = time.perf_counter()
    for _ in range(batches):
        for _ in range(BATCH):
            cl.enqueue_nd_range_kernel(queue, kernel, (1,), (1,))
        queue.finish()
    launch_us = (time.perf_counter() - started) / batches / BATCH * 1e6
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(json.dumps({"launch_us": launch_us, "peak_mb": peak_mb, "ended": time.time()}))


if __name__ == "__main__":
    main(int(sys.argv[1]), "profiling" in sys.argv)
