"""Having the probe stand in front of whichever MPI the program loads."""

from accelscope.backends.kit.redirecting import RedirectingBackend
from accelscope.backends.protocol import Status


class MPI(RedirectingBackend):
    name = "mpi"
    kinds = ("api", "sync", "memory")
    domains = ("runtime", "collective")

    def result_name(self, result: int) -> str:
        """Each library has its own codes."""
        return f"MPI error {result}" if result else "MPI_SUCCESS"

    def status(self) -> Status:
        from accelscope.backends.mpi.discovery import look

        return look()


BACKEND = MPI()
