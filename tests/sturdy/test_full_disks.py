"""Small file systems fill up under the spool, under outputs, and under temporary files."""

import gzip
import subprocess

import pytest

import accelscope
from tests.sturdy.support import ended, seeded, size
from tests.sturdy.traces import varied


def on_a_small_disk(folder, kilobytes, inodes=10_000, used=0):
    """Words to put before a command. What it leaves on the disk is copied to FOLDER.left."""
    script = f"""
        mount -t tmpfs -o size={kilobytes}k,nr_inodes={inodes} none "$0" || exit
        head -c {used}k /dev/zero > "$0/filler"
        "$@"; status=$?
        rm "$0/filler"; cp -a "$0" "$0.left"; exit $status
    """
    if subprocess.run(["unshare", "-rm", "true"]).returncode:
        pytest.skip("needs a mount namespace")
    return ["unshare", "-rm", "sh", "-c", script, folder]


def left_on(folder):
    return list(folder.with_suffix(".left").iterdir())


@pytest.mark.parametrize("case", range(size(1, 30)))
def test_the_spools_disk_fills(marking, place, ledger, case):
    """Out of blocks, or of inodes. Each range is then saved, or counted as dropped."""
    random = seeded("spool", case)
    inodes = random.randint(6, 40) if case % 3 == 2 else 10_000
    disk = on_a_small_disk(place.temporary, int(2 ** random.uniform(3, 13)), inodes)
    command = ledger.command(marking, 4, 60_000, children=random.choice([0, 6]))
    options = random.choice([[], [], ["--live"], ["--last", "1h"]])
    with place.record(command, *options, before=disk) as process:
        status, printed, said = ended(process)
    assert (status, printed, left_on(place.temporary)) == (0, "done\n", []), said
    trace = accelscope.load(place.trace)
    assert len(trace.events) + trace.health.get("dropped", 0) == ledger.done
    assert trace.events["name"].null_count() == 0
    assert "dropped" not in trace.health or "No space left" in " ".join(said.split())


def test_no_room_for_a_spool_in_tmpdir_puts_it_elsewhere(marking, place, ledger):
    disk = on_a_small_disk(place.temporary, 8, used=8)
    with place.record(ledger.command(marking, 1, 100), before=disk) as process:
        assert (ended(process)[0], left_on(place.temporary)) == (0, [])
    ledger.check(accelscope.load(place.trace))


def test_a_recording_that_does_not_fit_is_kept(marking, place, ledger):
    disk = on_a_small_disk(place.out, 16)
    with place.record(ledger.command(marking, 2, 20_000), before=disk) as process:
        status, printed, said = ended(process)
    assert (status, printed, left_on(place.out)) == (2, "done\n", [])
    assert "No space left" in said and str(*place.spools()) in said
    ledger.check(accelscope.load(*place.spools()))


WRITERS = [
    "convert TRACE -o x.json.gz",
    "report TRACE -o x.html",
    "convert TRACE -o x.parquet",
    "convert TRACE -o x.pftrace",
    "convert TRACE -o x.json",
    "report TRACE -o x.json",
    "diff TRACE TRACE -o x.html",
    "check TRACE -o x.json",
    "query TRACE FROM/**/events -o x.csv",
]


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    return varied(tmp_path_factory.mktemp("trace") / "trace.parquet", 3000)


@pytest.mark.parametrize("used", size([4], [4, 8]))
@pytest.mark.parametrize("verb", WRITERS[: size(1, None)])
def test_the_outputs_disk_fills(trace, place, verb, used):
    *words, name = [trace if word == "TRACE" else word for word in verb.split()]
    disk = on_a_small_disk(place.out, 8, used=8 if verb.startswith("check") else used)
    with place.start(*words, place.out / name, before=disk) as process:
        status, _, said = ended(process)
    assert (status, left_on(place.out), said.count("\n")) == (2, [], 1), said
    assert "No space left" in said and name in said


@pytest.mark.parametrize("verb", size(["report"], ["report", "check", "query"]))
def test_temporary_files_do_not_fit(trace, tmp_path, place, verb):
    (packed := tmp_path / "trace.parquet.gz").write_bytes(gzip.compress(trace.read_bytes()))
    disk = on_a_small_disk(place.temporary, 8)
    with place.start(verb, packed, *["FROM events"] * (verb == "query"), before=disk) as process:
        status, _, said = ended(process)
    assert (status, left_on(place.temporary), said.count("\n")) == (2, [], 1), said
    assert "No space left" in said


def test_stdout_is_full(trace, place):
    redirected = ["sh", "-c", 'exec "$@" > /dev/full', "sh"]
    with place.start("report", trace, before=redirected) as process:
        status, _, said = ended(process)
    assert (status, said) == (2, "accelscope: Cannot write the result: No space left on device.\n")
