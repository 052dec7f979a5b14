"""Brightens 12 frames, each with its own gain.

The fault: the gain is written into the kernel's source, so every frame builds a program.
With --mended the program is built once, and the gain is an argument.
"""

import sys

import numpy as np
import pyopencl as cl

SOURCE = """
__kernel void brighten(__global float *pixels, float gain) {
    int at = get_global_id(0);
    for (int pass = 0; pass < 20; pass++)
        pixels[at] = sqrt(pixels[at] * GAIN);
}
"""


def build(context, gain):
    return cl.Program(context, SOURCE.replace("GAIN", gain)).build().brighten


def main(mended):
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    frame = np.full(1 << 16, 0.5, np.float32)
    pixels = cl.Buffer(context, cl.mem_flags.READ_WRITE, frame.nbytes)
    kernel = build(context, "gain") if mended else None
    for number in range(12):
        gain = np.float32(1 + number % 2 / 10)
        if not mended:
            kernel = build(context, f"{gain}f")
        cl.enqueue_copy(queue, pixels, frame, is_blocking=False)
        kernel(queue, frame.shape, None, pixels, gain)
        cl.enqueue_copy(queue, frame, pixels)
    print(f"The mean brightness is {frame.mean():.3f}.")


if __name__ == "__main__":
    main(mended="--mended" in sys.argv)
