"""Where tasks run: in threads, in processes or on a Dask cluster, each behind an executor."""

import multiprocessing
import os
import signal
import sys
import time
from collections.abc import Callable, Sequence
from concurrent import futures
from dataclasses import dataclass
from typing import Any, TypeVar

from accelscope.trace.errors import AccelscopeError
from accelscope.worker import start_worker

Task = TypeVar("Task")
Result = TypeVar("Result")

# Starting processes pays once there is about this much to read. A file costs as much as some.
_WORTH_PROCESSES = 200 << 20
_COST_OF_A_FILE = 6 << 20
_MEMORY_BUDGET = 1100 << 20
_IDLE_PROCESS = 150 << 20
_WITHOUT_WORKERS_S = 30
# A worker reads one file after another. Memory that it gave back would be faulted in again.
_KEEPING_MEMORY = {
    "MALLOC_TRIM_THRESHOLD_": str(128 << 20),
    "MALLOC_MMAP_THRESHOLD_": str(16 << 20),
    "_RJEM_MALLOC_CONF": "dirty_decay_ms:3000",
}


@dataclass(frozen=True)
class Failed:
    reason: str


_DIED = Failed("killed each process that read it, perhaps for lack of memory")


class Pool:
    """Threads of this process."""

    # What a task raises when its worker is gone.
    deaths: tuple[type[BaseException], ...] = (MemoryError,)

    def __init__(self, executor: futures.Executor) -> None:
        self.executor = executor
        self.submitted = 0
        self.finished = 0

    def map(self, work: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result | Failed]:
        self.submitted += len(tasks)
        running = [self.executor.submit(work, task) for task in tasks]
        return [self._outcome(future) for future in running]

    def close(self) -> None:
        self.executor.shutdown(cancel_futures=True)

    def _wait(self, future: futures.Future[Result]) -> Result:
        return future.result()

    def _outcome(self, future: futures.Future[Result]) -> Result | Failed:
        try:
            return self._wait(future)
        except _NoWorkers:
            raise
        except AccelscopeError as error:
            return Failed(str(error))
        except self.deaths:
            return _DIED
        finally:
            self.finished += 1


class _Processes(Pool):
    deaths = (MemoryError, futures.BrokenExecutor)

    def __init__(self, count: int, threads: int) -> None:
        self._count, self._threads = count, threads
        super().__init__(self._start())

    def map(self, work: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result | Failed]:
        """A death fails every waiting task, so the first is tried alone before it is blamed."""
        outcomes = self._attempt(work, tasks)
        lost = [index for index, outcome in enumerate(outcomes) if outcome is _DIED]
        while lost:
            first, *rest = lost
            (outcomes[first],) = self._attempt(work, [tasks[first]])
            again = self._attempt(work, [tasks[index] for index in rest])
            for index, outcome in zip(rest, again, strict=True):
                outcomes[index] = outcome
            lost = [index for index in rest if outcomes[index] is _DIED]
        return outcomes

    def _attempt(
        self, work: Callable[[Task], Result], tasks: Sequence[Task]
    ) -> list[Result | Failed]:
        try:
            outcomes = super().map(work, tasks)
        except futures.BrokenExecutor:
            outcomes = [_DIED] * len(tasks)
        if any(outcome is _DIED for outcome in outcomes):
            self.close()
            self.executor = self._start()
        return outcomes

    def _start(self) -> futures.Executor:
        # Polars' threads do not survive a fork.
        context = multiprocessing.get_context("spawn")
        # It removes what an interrupted run leaves, which needs no warning.
        sys.warnoptions.append("ignore:resource_tracker")
        # Allocators read these as a process starts.
        os.environ.update(_KEEPING_MEMORY)
        return _Workers(self._count, context, start_worker, (self._threads,))


class _Workers(futures.ProcessPoolExecutor):
    def submit(self, *task: Any, **named: Any) -> futures.Future[Any]:
        """A worker that starts here never sees Ctrl-C. It ends when we do."""
        if os.name != "posix":
            return super().submit(*task, **named)
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            return super().submit(*task, **named)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)


class _NoWorkers(AccelscopeError):
    pass


class _Cluster(Pool):
    """The scheduler itself gives a dead worker's tasks to the others."""

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client, KilledWorker
        except ImportError as error:
            message = "--scheduler needs Dask. Run: pip install 'accelscope[cluster]'"
            raise AccelscopeError(message) from error
        self._address = address
        self.deaths = (MemoryError, KilledWorker)
        try:
            self._client: Any = Client(address, set_as_default=False)  # type: ignore[no-untyped-call]
        except (OSError, ValueError, TypeError) as error:
            cause = str(error).partition("\n")[0]
            raise AccelscopeError(f"Cannot reach a Dask scheduler at {address}: {cause}") from error
        super().__init__(self._client.get_executor(pure=False))  # type: ignore[no-untyped-call]

    def close(self) -> None:
        self._client.close()

    def _wait(self, future: futures.Future[Result]) -> Result:
        staffed = time.monotonic()
        while not (futures.wait([future], timeout=1).done or future.cancelled()):
            if self._client.status == "running" and self._client.nthreads():
                staffed = time.monotonic()
            elif time.monotonic() - staffed > _WITHOUT_WORKERS_S:
                raise _NoWorkers(f"The Dask scheduler at {self._address} has no workers.")
        try:
            return future.result()
        except futures.CancelledError as error:
            raise _NoWorkers(f"The Dask scheduler at {self._address} went away.") from error
        except ImportError as error:
            raise _NoWorkers(f"A Dask worker lacks this version of accelscope: {error}") from error


def pool_for(sizes: Sequence[int], scheduler: str | None, spawn: bool) -> Pool:
    """`sizes` are the bytes that each task reads."""
    if scheduler is not None:
        return _Cluster(scheduler)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    cores = cores or 1
    fitting = _MEMORY_BUDGET // (_IDLE_PROCESS + max(sizes, default=0))
    count = max(1, min(cores, len(sizes), fitting))
    if spawn and count > 1 and sum(sizes) + _COST_OF_A_FILE * len(sizes) > _WORTH_PROCESSES:
        return _Processes(count, cores // count)
    return Pool(futures.ThreadPoolExecutor(min(count, 2)))
