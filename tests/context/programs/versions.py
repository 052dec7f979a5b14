"""Drives CUDA's stand-in from any Python 3, and prints its pid."""

import os
import threading
import time

import gpu


def wait():
    gpu.synchronize()  # in the parent


def elsewhere():
    gpu.synchronize()  # on a thread


for _ in range(3):
    gpu.launch()
    wait()
    time.sleep(0.1)
gpu.launch()
thread = threading.Thread(target=elsewhere)
thread.start()
thread.join()
for name in ("prögram", "程序", "🚀"):
    exec(compile("\n" * 300 + "gpu.synchronize()", name + ".py", "exec"))
print(os.getpid())
