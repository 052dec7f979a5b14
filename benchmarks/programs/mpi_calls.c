/* Prints the processor time of a call, in nanoseconds, for a few kinds of call. With one rank
   nothing waits, so what a recording adds is all that changes. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

#define TIME(name, calls, ...)                                                                     \
    do {                                                                                           \
        double start = now();                                                                      \
        for (int round = 0; round < rounds; round++) { __VA_ARGS__; }                              \
        printf("%s %g\n", name, (now() - start) / rounds / calls);                                 \
    } while (0)

int main(int argc, char **argv) {
    int rounds = atoi(argv[1]), four = 4, zero = 0;
    double in[4] = {0}, out[4];
    MPI_Comm world = MPI_COMM_WORLD;
    MPI_Request requests[2];
    MPI_Init(&argc, &argv);
    TIME("Allreduce", 1, MPI_Allreduce(in, out, 4, MPI_DOUBLE, MPI_SUM, world));
    TIME("Alltoallv", 1, MPI_Alltoallv(in, &four, &zero, MPI_DOUBLE, out, &four, &zero, MPI_DOUBLE, world));
    TIME("Sendrecv", 1, MPI_Sendrecv(in, 4, MPI_DOUBLE, 0, 0, out, 4, MPI_DOUBLE, 0, 0, world, MPI_STATUS_IGNORE));
    TIME("Irecv, Isend, Waitall", 3, MPI_Irecv(out, 4, MPI_DOUBLE, 0, 0, world, requests),
         MPI_Isend(in, 4, MPI_DOUBLE, 0, 0, world, requests + 1), MPI_Waitall(2, requests, MPI_STATUSES_IGNORE));
    return MPI_Finalize();
}
