"""A process's rank, from the variables that launchers set."""

from collections.abc import Mapping

# What a library has told its probe, which comes before what any launcher says.
STATED_RANKS = ("torch rank", "mpi rank")
# The innermost launcher comes first: torchrun may run under mpiexec, and either under Slurm.
RANK_VARIABLES = (
    "RANK",
    "RANK_ID",
    "OMPI_COMM_WORLD_RANK",
    "MV2_COMM_WORLD_RANK",
    "PMI_RANK",
    "PMIX_RANK",
    "PALS_RANKID",
    "SLURM_PROCID",
)


def rank_in(variables: Mapping[str, str]) -> int | None:
    values = (variables.get(name, "").strip() for name in (*STATED_RANKS, *RANK_VARIABLES))
    return next((int(value) for value in values if value.isdecimal() and len(value) < 19), None)
