"""Many threads, many children, forks among running threads, and no core to spare."""

import os
import signal
import time

import pytest

import accelscope
from tests.sturdy.support import ended, only_in_full, seeded, size, wait_until


def record_whole(place, ledger, command, *options):
    with place.record(command, *options) as process:
        assert ended(process)[:2] == (0, "done\n")
    trace = accelscope.load(place.trace)
    ledger.check(trace)
    assert trace.health == {}
    assert place.leftovers() == [place.trace.name]
    return trace


@pytest.mark.parametrize("options", size([[]], [[], ["--live"], ["--last", "1h"]]), ids=str)
def test_64_threads_and_200_children(marking, place, ledger, options):
    command = ledger.command(marking, 64, size(10, 200), children=200, pause_us=5000)
    events = record_whole(place, ledger, command, *options).events
    assert (events["pid"].n_unique(), events["tid"].n_unique()) == (201, 264)


@only_in_full
def test_64_threads_launch_on_one_queue(launching, place, ledger):
    events = record_whole(place, ledger, ledger.command(launching, 64, 2000)).events
    assert events.filter(kind="kernel")["correlation"].n_unique() == 64 * 2000


@pytest.mark.parametrize("case", range(size(1, 12)))
def test_forks_among_threads_that_are_writing(request, place, ledger, case):
    random = seeded("forks", case)
    program = request.getfixturevalue("launching" if case % 4 == 3 else "marking")
    threads, pause_us = random.choice([2, 4, 16]), random.choice([1, 20])
    record_whole(place, ledger, ledger.command(program, threads, 1, size(12, 40), pause_us))


@only_in_full
def test_a_program_that_keeps_every_core_busy_does_not_starve_the_decoder(marking, place, ledger):
    def has_been_decoded():
        time.sleep(0.1)
        return any(place.temporary.glob("*/parts/20.json"))

    # 48 bytes each: some more than the idle decoder may fall behind by.
    rounds, threads = 7_000_000, 2 * len(os.sched_getaffinity(0))
    spin = 'for _ in $(seq "$0"); do (while :; do :; done) >&- 2>&- & done; "$@"; wait'
    command = ["sh", "-c", spin, threads, *ledger.command(marking, 1, rounds)]
    with place.record(command) as process:
        wait_until(lambda: ledger.has_finished and has_been_decoded())
        os.killpg(process.pid, signal.SIGTERM)
        ended(process)
    ledger.check(accelscope.load(place.trace))
