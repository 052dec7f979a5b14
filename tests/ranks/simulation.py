"""A job whose ranks compute and communicate in simulated time, each on a clock of its own."""

import json
import random
from collections import Counter

from accelscope.testing import build, call, collective, kernel, marker

US, MS = 1_000, 1_000_000
EPOCH = 1_800_000_000 * 10**9


class Job:
    def __init__(self, ranks, on_device=False, jitter=0.0, seed=0):
        self.ranks = range(ranks)
        self.now = [0] * ranks
        self.events = [[] for _ in self.ranks]
        self.clocks = {}
        self._on_device, self._jitter = on_device, jitter
        self._random = random.Random(seed)
        self._sequences = Counter()
        self._requests = 0

    def work(self, ns, name="compute", extra=None, ranks=None, make=None, **columns):
        """`extra` is the further time of some ranks. With no name, the work is not traced."""
        make = make or (kernel if self._on_device else marker)
        for rank in self.ranks if ranks is None else ranks:
            length = round(ns * (1 + self._jitter * self._random.gauss(0, 1)))
            length += (extra or {}).get(rank, 0)
            if name and length > 0:
                self.add(make, rank, self.now[rank], self.now[rank] + length, name, **columns)
            self.now[rank] += max(length, 0)

    def meet(self, operation="all_reduce", ranks=None, transfer=100 * US, size=1 << 20, **columns):
        ranks = list(self.ranks if ranks is None else ranks)
        end = max(self.now[rank] for rank in ranks) + transfer
        stated = self._described(ranks, operation) | {"bytes": size} | columns
        for rank in ranks:
            left = end + self._random.randrange(1 + round(20 * US * self._jitter))
            self._communicate(rank, self.now[rank], left, operation, **stated)
            self.now[rank] = left

    def reduce(self, root, transfer=100 * US):
        """Only the root waits, as in MPI."""
        stated = self._described(list(self.ranks), "reduce") | {"root": root, "bytes": 800}
        last = max(self.now)
        for rank in self.ranks:
            end = last + transfer if rank == root else self.now[rank] + transfer - rank
            self._communicate(rank, self.now[rank], end, "reduce", **stated)
            self.now[rank] = end

    def send(self, source, target, size=4096, transfer=10 * US):
        """The sender does not wait."""
        sent = self.now[source] + transfer
        for rank, peer, operation in [(source, target, "send"), (target, source, "recv")]:
            end = sent if rank == source else max(sent, self.now[rank] + transfer) + US
            stated = self._message(rank, peer, operation, size)
            self._communicate(rank, self.now[rank], end, operation, **stated)
            self.now[rank] = end

    def exchange_with_neighbours(self):
        """In a ring: non-blocking sends and receives, and one call that waits for all four."""
        posted, count = list(self.now), len(self.ranks)
        for rank in self.ranks:
            peers = [(rank - 1) % count, (rank + 1) % count]
            start = posted[rank] + 4 * US
            end = max(posted[each] for each in [rank, *peers]) + 20 * US
            self.add(call, rank, start, end, "wait_all", role="communicate")
            parts = [(peer, operation) for operation in ("recv", "send") for peer in peers]
            for number, (peer, operation) in enumerate(parts):
                at = posted[rank] + number * US
                stated = self._message(rank, peer, operation, 512)
                self._communicate(rank, at, at + 500, operation, request=number, **stated)
                self.add(call, rank, start, end, "wait_all", request=number)
                self.events[rank][-1].update(kind="sync", role="communicate")
            self.now[rank] = end

    def add(self, make, rank, start, end, name, **columns):
        self.events[rank].append(make(start, end, name, rank=rank, pid=100 + rank, **columns))

    def trace(self, ranks=None):
        return build(*map(self._on_own_clock, self.ranks if ranks is None else ranks))

    def save(self, folder):
        folder.mkdir(exist_ok=True)
        for rank in self.ranks:
            self.trace([rank]).save(folder / f"rank{rank}.parquet")
        return folder

    def _on_own_clock(self, rank):
        offset, ppm = self.clocks.get(rank, (0, 0))
        for event in self.events[rank]:
            times = event["start_ns"], event["start_ns"] + event["duration_ns"]
            start, end = (EPOCH + offset + time + round(time * ppm / 1e6) for time in times)
            yield event | {"start_ns": start, "duration_ns": end - start}

    def _described(self, ranks, operation):
        group = "world" if len(ranks) == len(self.ranks) else "-".join(map(str, ranks))
        self._sequences[group] += 1
        stated = {"group": group, "group_size": len(ranks), "sequence": self._sequences[group]}
        return stated | {"collective": operation, "group_ranks": json.dumps(ranks)}

    def _message(self, rank, peer, operation, size):
        stated = {"group": "messages", "group_rank": rank, "peer_rank": peer, "tag": 0}
        return stated | {"collective": operation, "bytes": size}

    def _communicate(self, rank, start, end, name, **columns):
        make = collective if self._on_device else call
        role = None if self._on_device else "communicate"
        self.add(make, rank, start, end, name, role=role, **columns)


def training(ranks=4, steps=20, extra=None, **options):
    job = Job(ranks, **options)
    for _ in range(steps):
        job.work(10 * MS, extra=extra)
        job.meet()
    return job


def stragglers(trace):
    """By rank."""
    found = trace.findings().filter(rule="straggler").to_dicts()
    return {int(finding["summary"].split()[3]): finding for finding in found}
