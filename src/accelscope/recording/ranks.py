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
# Not WORLD_SIZE, which clusters also set for the one command that starts a host's ranks.
SIZE_VARIABLES = (
    "LOCAL_WORLD_SIZE",
    "OMPI_COMM_WORLD_SIZE",
    "MV2_COMM_WORLD_SIZE",
    "PMI_SIZE",
    "PALS_LOCAL_SIZE",
    "SLURM_STEP_NUM_TASKS",
)


def rank_in(variables: Mapping[str, str]) -> int | None:
    values = (variables.get(name, "").strip() for name in (*STATED_RANKS, *RANK_VARIABLES))
    return next((int(value) for value in values if value.isdecimal() and len(value) < 19), None)


def is_one_of_several(variables: Mapping[str, str]) -> bool:
    """Whether a launcher has started this process as a rank among others."""
    sizes = (variables.get(name, "").strip() for name in SIZE_VARIABLES)
    has_others = any(size.isdecimal() and size.lstrip("0") not in ("", "1") for size in sizes)
    return has_others and rank_in(variables) is not None
