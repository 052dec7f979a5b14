"""The program, and accelscope, are killed at random moments."""

import os
import signal
import time

import polars as pl
import pytest

import accelscope
from accelscope.spool.files import look_at
from accelscope.spool.layout import FILE_HEADER_BYTES, SLOT_OPEN
from accelscope.trace.kinds import Kind
from tests.sturdy.support import ended, seeded, size, wait_until

DEATHS = [signal.SIGKILL, signal.SIGKILL, signal.SIGTERM, signal.SIGINT]


@pytest.mark.parametrize("case", range(size(2, 100)))
def test_a_killed_program_loses_and_repeats_nothing(request, place, ledger, case):
    random, uses_opencl, keeps_the_end = seeded("program", case), case % 4 == 1, case % 10 == 6
    program = request.getfixturevalue("launching" if uses_opencl else "marking")
    death, rounds = random.choice(DEATHS), 10 ** random.uniform(0, 4 if uses_opencl else 5.5)
    command = ledger.command(program, threads=random.choice([1, 2, 8]))
    with place.record(command, *["--last", "10ms"] * keeps_the_end) as process:
        wait_until(lambda: ledger.begun >= rounds)
        os.kill(ledger.pid, death)
        assert ended(process)[0] == -death
    assert place.leftovers() == [place.trace.name]
    trace = accelscope.load(place.trace)
    ledger.check(trace, is_whole=not keeps_the_end)
    assert trace.health.keys() <= {"ended_early", "unfinished"}
    assert trace.health.get("ended_early") == 1
    if not keeps_the_end:
        assert trace.health.get("unfinished", 0) >= trace.events["duration_ns"].null_count()
    if uses_opencl:
        kernels = trace.of_kind(Kind.KERNEL).select(pl.len(), pl.col("correlation").n_unique())
        count, distinct = kernels.collect().row(0)
        assert ledger.done <= count == distinct <= ledger.begun


@pytest.mark.parametrize("case", range(size(2, 100)))
def test_a_killed_accelscope_leaves_a_whole_trace_or_a_whole_spool(marking, place, ledger, case):
    """Even cases kill it while the program runs, and odd ones while it saves."""
    random = seeded("accelscope", case)
    options = random.choice([[], [], ["--live"], ["--last", "1h"]])
    with place.record(ledger.command(marking, threads=4, pause_us=10), *options) as process:
        wait_until(lambda: ledger.begun)
        if case % 2:
            wait_until(lambda: ledger.begun > 20_000)
            ledger.stop()
        time.sleep(random.uniform(0, 0.6 if case % 2 else 2))
        process.kill()
        time.sleep(0.02)
        ledger.stop()
        assert ended(process)[1] == "done\n"
    assert set(place.out.iterdir()) <= {place.trace}
    trace = accelscope.load(place.trace if place.trace.exists() else place.spools()[0])
    ledger.check(trace)
    assert trace.health == {}


def test_a_kill_between_two_stores_neither_repeats_a_record_nor_makes_one_up(
    marking, place, ledger
):
    """Random kills seldom hit these few instructions, so the spool is put in those states."""
    with place.record(ledger.command(marking, threads=1, pause_us=1000)) as process:
        wait_until(lambda: ledger.done)
        process.kill()
        ledger.stop()
        ended(process)
    (page,) = place.temporary.glob("*/*/open.nvtx-marker.*")
    content = bytearray(page.read_bytes())
    # The first slot still holds the last range that was written, and the second is blank.
    content[FILE_HEADER_BYTES] = content[FILE_HEADER_BYTES + look_at(page).stride] = SLOT_OPEN
    page.write_bytes(content)
    trace = accelscope.load(*place.spools())
    assert (len(trace.events), trace.health) == (ledger.done, {})
