from pathlib import Path

import pytest

from tests.mpi.launching import mpi
from tests.support import report

SOURCE = Path(__file__).with_name("programs") / "slow_rank.c"


@pytest.mark.parametrize(
    ("library", "pattern", "slow", "name"),
    [
        ("mpich", "allreduce", 2, "run-{rank}.parquet"),
        ("openmpi", "chain", 0, "run.parquet"),
        ("openmpi", "neighbours", 1, "run.parquet"),
    ],
)
def test_a_slow_mpi_rank_is_found(tmp_path, library, pattern, slow, name):
    library = mpi(library)
    program = library.compile(SOURCE, tmp_path / "slow_rank")
    (traces := tmp_path / "traces").mkdir()
    done = library.record(traces / name, 4, program, pattern, slow)
    assert f"Waiting for rank {slow}" in done.stderr
    result = report(traces)
    assert result["ranks"][0]["rank"] == slow
    assert f"rank {slow} " in result["findings"][0]["summary"]
    assert all(row["matched"] == row["operations"] for row in result["rank_waits"])
