"""What a worker process does first. It lies here so that it runs before Polars is imported."""

import multiprocessing
import os
import threading

from accelscope.trace.scratch import remove_scratch


def start_worker(threads: int) -> None:
    os.environ["POLARS_MAX_THREADS"] = str(threads)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        remove_scratch()
        os._exit(1)
