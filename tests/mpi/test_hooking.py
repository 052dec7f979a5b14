"""The probe is in every recorded process, and must show only where MPI is."""

import os
import subprocess
import sys

import accelscope
from tests.mpi import launching
from tests.support import run

PROBING = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
int MPI_Init() __attribute__((weak)), ncclAllReduce() __attribute__((weak));
int main(void) {
    const char *error = dlerror();
    void *found = dlsym(RTLD_DEFAULT, "MPI_Send");
    printf("%d %d %d %d\n", !!error, !!MPI_Init, !!ncclAllReduce, !!found);
}
"""
# It has a tool of its own, and makes a mistake that it has asked to survive.
OWN_TOOL = r"""
#include <mpi.h>
#include <stdio.h>
int MPI_Barrier(MPI_Comm comm) { return puts("tool"), PMPI_Barrier(comm); }
int main(void) {
    MPI_Comm own;
    MPI_Init(NULL, NULL);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Comm_dup(MPI_COMM_WORLD, &own);
    MPI_Comm_set_errhandler(own, MPI_ERRORS_RETURN);
    puts(MPI_Send(&own, 1, MPI_DATATYPE_NULL, 0, 0, own) ? "refused" : "sent");
    return MPI_Finalize();
}
"""
INSIDE = """
from array import array
from mpi4py import MPI
import accelscope
heard, data = [], array("i", [1, 2, 3])
with accelscope.record() as recording, accelscope.subscribe(heard.append, domains=["collective"]):
    MPI.COMM_WORLD.Allreduce(MPI.IN_PLACE, data)
print([(call.site, call.arguments["count"]) for call in heard])
events = recording.trace.events.filter(backend="mpi")
print(events.select("collective", "bytes", "group_size").rows())
"""


def test_a_program_that_looks_for_mpi_finds_none(tmp_path):
    program = tmp_path / "program"
    subprocess.run(["cc", "-xc", "-", "-o", program, "-ldl"], input=PROBING.encode(), check=True)
    assert run("record", "-o", tmp_path / "run.parquet", "--", program).stdout == "0 0 0 0\n"


def test_a_program_with_address_sanitizer_still_starts(tmp_path):
    program, source = tmp_path / "program", b"int main(void) { return 7; }"
    subprocess.run(
        ["cc", "-xc", "-fsanitize=address", "-", "-o", program], input=source, check=True
    )
    run("record", "-o", tmp_path / "run.parquet", "--", program, expect=7)


def test_a_program_s_own_tool_and_errors_are_left_alone(mpi, tmp_path):
    (tmp_path / "tool.c").write_text(OWN_TOOL)
    program = mpi.compile(tmp_path / "tool.c", tmp_path / "tool")
    path = tmp_path / "run.parquet"
    done = run("record", "-o", path, "--log", "calls", "--", *mpi.mpiexec(1), program)
    assert done.stdout == "tool\nrefused\n"
    assert "MPI_Barrier(comm=0x" in done.stderr
    events = accelscope.load(path).events
    assert len(events.filter(name="MPI_Barrier")) == 1
    assert events.drop_nulls("error")["name"].to_list() == ["MPI_Send"]


def test_a_program_that_has_started_mpi_can_record_and_subscribe(tmp_path):
    mpich = launching.mpi("mpich")
    (tmp_path / "mpi4py").symlink_to(next(mpich.prefix.glob("lib/python*/site-packages/mpi4py")))
    env = os.environ | {"PYTHONPATH": str(tmp_path), "LD_LIBRARY_PATH": str(mpich.prefix / "lib")}
    printed = subprocess.check_output([sys.executable, "-c", INSIDE], env=env, text=True)
    assert printed == "[('enter', 3), ('exit', 3)]\n[('all_reduce', 12, 1)]\n"


def test_the_status_is_that_of_the_mpiexec_on_the_path(mpi, monkeypatch):
    monkeypatch.setenv("PATH", str(mpi.prefix / "bin"))
    backend = accelscope.backend("mpi")
    assert backend.usable
    assert backend.version.lower().replace(" ", "").startswith(mpi.name)
