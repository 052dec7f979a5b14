"""Encodes several batches at once, while earlier ones are written."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Batch = TypeVar("Batch")
Encoded = TypeVar("Encoded")

_AHEAD = 3


def in_parallel(encode: Callable[[Batch], Encoded], batches: Iterable[Batch]) -> Iterator[Encoded]:
    """In order. Unlike an executor's `map`, it takes only a few batches ahead."""
    pending: deque[Future[Encoded]] = deque()
    with ThreadPoolExecutor(_AHEAD) as pool:
        for batch in batches:
            pending.append(pool.submit(encode, batch))
            if len(pending) >= _AHEAD:
                yield pending.popleft().result()
        yield from (each.result() for each in pending)
