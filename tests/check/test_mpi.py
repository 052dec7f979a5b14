"""Real MPI programs, faulty and correct."""

import subprocess
from pathlib import Path

import pytest

import accelscope
from tests.check.support import blamed, checked
from tests.mpi.launching import NAMES, inside, mpi
from tests.support import ACCELSCOPE, run

SOURCE = Path(__file__).with_name("faulty.c")


@pytest.fixture(scope="module")
def mpich(tmp_path_factory):
    library = mpi("mpich")
    return library, library.compile(SOURCE, tmp_path_factory.mktemp("faulty") / "faulty")


def check_of(mpich, folder, case):
    library, program = mpich
    job = [ACCELSCOPE, "record", "-o", folder / "job.parquet", "--", *library.mpiexec(4)]
    # The status of a job that aborts depends on which rank the launcher sees first.
    subprocess.run(list(map(str, [*job, program, case])), capture_output=True)
    return accelscope.load(folder / "job.parquet").check()


@pytest.mark.parametrize(
    ("case", "calls", "expected", "words"),
    [
        ("absent", "Allreduce " * 3 + "Finalize", ("hang", [2]), "gone on to MPI_Finalize"),
        ("chain", "Barrier Barrier Recv Finalize", ("hang", [3]), "did send with tag 8"),
        ("ring", "Ssend Ssend Ssend Barrier", ("deadlock", [0, 1, 2]), "a send to rank 1"),
        ("crossed", "Barrier " * 4, ("deadlock", [1]), "Ranks 0-3 wait for each other"),
        ("several", "Waitall" + " Finalize" * 3, ("hang", [2]), "never sent to rank 0"),
        ("anyone", "Recv" + " Finalize" * 3, ("hang", [3]), "from any rank"),
        ("operation", "Barrier" + " Allreduce" * 3, ("operation_mismatch", [1]), "called barrier"),
    ],
)
def test_a_hang_names_only_its_cause(mpich, tmp_path, case, calls, expected, words):
    library, program = mpich
    until = inside(*(f"MPI_{call}" for call in calls.split()))
    library.record_hang(tmp_path / "job.parquet", 4, program, case, until=until)
    check = accelscope.load(tmp_path / "job.parquet").check()
    assert blamed(check) == [expected]
    assert words in check.problems[0].summary


def test_mismatches_that_the_library_lets_pass(mpich, tmp_path):
    library, program = mpich
    library.record(tmp_path / "rank{rank}.parquet", 4, program, "mismatches")
    files = sorted(tmp_path.glob("*.parquet"))
    result = checked(*files)
    assert blamed(result) == [
        ("order_mismatch", [2]),
        ("root_mismatch", [1]),
        ("type_mismatch", [3]),
        ("count_mismatch", [0, 3]),
        ("count_mismatch", [1]),
        ("count_mismatch", [2]),
        ("reduction_mismatch", [0]),
    ]
    assert accelscope.load(*files).check().to_dict()["problems"] == result["problems"]


def test_calls_that_nobody_waited_for(mpich, tmp_path):
    check = check_of(mpich, tmp_path, "forgetful")
    assert blamed(check) == [("missing_call", [1]), ("missing_call", [3])]


def test_bad_buffers(mpich, tmp_path):
    check = check_of(mpich, tmp_path, "buffers")
    assert blamed(check) == [
        ("out_of_bounds", [0]),
        ("use_after_free", [1]),
        *[("overlap", [rank]) for rank in (1, 2, 3)],
    ]
    assert "reaches 4 outside its allocation of 60" in check.problems[0].summary
    assert "share 8 bytes" in check.problems[3].summary


@pytest.mark.parametrize("name", NAMES)
def test_a_correct_program_gets_no_report(name, tmp_path):
    library = mpi(name)
    program = library.compile(SOURCE, tmp_path / "faulty")
    library.record(tmp_path / "job.parquet", 4, program, "correct")
    assert run("check", tmp_path / "job.parquet").stdout.startswith("No problems in ")
    assert not accelscope.load(tmp_path / "job.parquet").check().notes
