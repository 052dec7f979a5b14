import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from tests.mpi.launching import mpi
from tests.support import ACCELSCOPE, report

SOURCE = Path(__file__).with_name("programs") / "slow_rank.c"


@pytest.mark.parametrize(
    ("library", "pattern", "slow", "name"),
    [
        ("mpich", "chain", 0, "run-{rank}.parquet"),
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


def test_the_example_names_the_rank_and_its_function(tmp_path):
    library, example = mpi("openmpi"), Path(__file__).parents[2] / "examples/straggler"
    (tmp_path / "solver.py").symlink_to(example / "solver.py")
    launcher = shlex.join(map(str, library.mpiexec(4)))
    path = [Path(ACCELSCOPE).parent, library.prefix / "bin", os.environ["PATH"]]
    commands = re.findall(r"^\$ (.*)", (example / "README.md").read_text(), re.MULTILINE)
    said = [
        subprocess.run(
            command.replace("mpiexec -n 4 python", f"{launcher} {library.python}"),
            shell=True,
            cwd=tmp_path,
            env=os.environ | {"PATH": os.pathsep.join(map(str, path))},
            capture_output=True,
            text=True,
            check=True,
        ).stderr
        for command in commands
    ]
    assert "Waiting for rank 3" in said[0] and " in smooth" in " ".join(said[0].split())
    # A busy machine can make a straggler of any rank.
    assert "Findings on 4 ranks" in said[1]
