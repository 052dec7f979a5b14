"""An OpenCL program that waits after each kernel, and then leaves the device idle."""

import time

import numpy as np
import pyopencl as cl

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
add = (
    cl.Program(context, "kernel void add(global float *a) { a[get_global_id(0)] += 1; }")
    .build()
    .add
)
values = np.zeros(1024, np.float32)
buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)


def think():
    """It never lets go of the GIL of its own accord."""
    return sum(number * number for number in range(1_000_000))


for _ in range(6):
    add(queue, (1024,), None, buffer)
    queue.finish()
    think()
    add(queue, (512,), None, buffer)
    cl.enqueue_copy(queue, values, buffer)
    time.sleep(0.1)
