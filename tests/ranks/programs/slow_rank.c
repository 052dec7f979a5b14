/* slow_rank PATTERN RANK: every rank sleeps between its operations, and that one for longer. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv) {
    int rank, size, slow = atoi(argv[2]);
    double mine[256] = {0}, theirs[2][256];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Barrier(MPI_COMM_WORLD);
    for (int step = 0; step < 8; step++) {
        usleep(rank == slow ? 150000 : 20000);
        if (!strcmp(argv[1], "chain")) {
            if (rank > 0)
                MPI_Recv(theirs[0], 256, MPI_DOUBLE, rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            if (rank < size - 1) MPI_Send(mine, 256, MPI_DOUBLE, rank + 1, 0, MPI_COMM_WORLD);
        } else {
            MPI_Request requests[4];
            MPI_Status statuses[4];
            for (int side = 0; side < 2; side++) {
                int peer = (rank + (side ? 1 : size - 1)) % size;
                MPI_Irecv(theirs[side], 256, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, &requests[side]);
                MPI_Isend(mine, 256, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, &requests[2 + side]);
            }
            MPI_Waitall(4, requests, statuses);
        }
    }
    MPI_Finalize();
    return 0;
}
