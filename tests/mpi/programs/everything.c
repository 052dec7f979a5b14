/* A correct program for three ranks. It prints its buffers' addresses and what it computed. */
#include <mpi.h>
#include <stdio.h>

static int rank;
static double in[64], out[64];
static const int counts[] = {1, 2, 3}, offsets[] = {0, 10, 20};
/* What MPI must ignore may be anything. */
#define GARBAGE ((void *)8)
#define WORLD MPI_COMM_WORLD

static void collectives(void) {
    int own[] = {rank + 1, rank + 1, rank + 1};
    MPI_Allreduce(in, out, 5, MPI_DOUBLE, MPI_SUM, WORLD);
    printf("%d %p %p %g\n", rank, (void *)in, (void *)out, out[0]);
    MPI_Bcast(in, 6, MPI_INT, 1, WORLD);
    MPI_Reduce(in, rank == 2 ? out : GARBAGE, 7, MPI_FLOAT, MPI_MAX, 2, WORLD);
    MPI_Gather(in, 2, MPI_DOUBLE, out, 2, rank ? MPI_DATATYPE_NULL : MPI_DOUBLE, 0, WORLD);
    MPI_Scatter(in, 2, MPI_DOUBLE, rank ? out : MPI_IN_PLACE, rank ? 2 : -1, MPI_DOUBLE, 0, WORLD);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, out, 4, MPI_INT, WORLD);
    MPI_Alltoall(in, 3, MPI_INT, out, 3, MPI_INT, WORLD);
    MPI_Reduce_scatter_block(in, out, 2, MPI_DOUBLE, MPI_SUM, WORLD);
    MPI_Reduce_scatter(in, out, counts, MPI_DOUBLE, MPI_SUM, WORLD);
    MPI_Gatherv(in, rank + 1, MPI_INT, out, rank ? GARBAGE : counts, rank ? GARBAGE : offsets,
                MPI_INT, 0, WORLD);
    MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, out, counts, offsets, MPI_INT, WORLD);
    MPI_Alltoallv(in, counts, offsets, MPI_INT, out, own, offsets, MPI_INT, WORLD);
    MPI_Datatype types[] = {MPI_CHAR, MPI_SHORT, MPI_INT};
    MPI_Datatype own_types[] = {types[rank], types[rank], types[rank]};
    const int byte_offsets[] = {0, 16, 32};
    MPI_Alltoallw(in, counts, byte_offsets, types, out, own, byte_offsets, own_types, WORLD);
    MPI_Exscan(in, out, 1, MPI_DOUBLE, MPI_PROD, WORLD);
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, out, 9, MPI_DOUBLE, MPI_MIN, WORLD, &request);
    for (int done = 0; !done;) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    MPI_Bcast_init(out, 3, MPI_INT, 0, WORLD, MPI_INFO_NULL, &request);
    for (int round = 0; round < 2; round++) {
        MPI_Start(&request);
        MPI_Waitsome(1, &request, own, own + 1, MPI_STATUSES_IGNORE);
    }
    MPI_Request_free(&request);
}

static void messages(void) {
    MPI_Request requests[3] = {MPI_REQUEST_NULL};
    MPI_Datatype column;
    MPI_Type_vector(4, 1, 3, MPI_DOUBLE, &column);
    MPI_Type_commit(&column);
    if (rank == 2) MPI_Send(in, 1, column, 0, 11, WORLD);
    if (rank == 0) MPI_Recv(out, 50, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
    MPI_Irecv(out, 50, MPI_INT, MPI_ANY_SOURCE, 12, WORLD, &requests[1]);
    MPI_Issend(in, rank + 1, MPI_INT, (rank + 1) % 3, 12, WORLD, &requests[2]);
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
    MPI_Sendrecv(in, 2, MPI_INT, rank < 2 ? rank + 1 : MPI_PROC_NULL, 13, out, 8, MPI_INT,
                 rank ? rank - 1 : MPI_PROC_NULL, 13, WORLD, MPI_STATUS_IGNORE);
    MPI_Recv_init(out, 3, MPI_SHORT, (rank + 2) % 3, 14, WORLD, &requests[0]);
    MPI_Send_init(in, 3, MPI_SHORT, (rank + 1) % 3, 14, WORLD, &requests[1]);
    for (int round = 0, which; round < 2; round++) {
        MPI_Startall(2, requests);
        for (int left = 2; left; left--) MPI_Waitany(2, requests, &which, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
    MPI_Irecv(out, 1, MPI_INT, MPI_ANY_SOURCE, 15, WORLD, &requests[0]);
    MPI_Cancel(&requests[0]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
}

/* Each communicator gets one MPI_Scan, whose count says which it is. */
static void communicators(void) {
    MPI_Comm made[6], half, between;
    MPI_Request request;
    MPI_Comm_dup(WORLD, &made[0]);
    MPI_Comm_dup(WORLD, &made[1]);
    MPI_Comm_split(WORLD, rank == 1 ? MPI_UNDEFINED : 0, -rank, &made[2]);
    MPI_Comm_idup(made[0], &made[3], &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Comm_split(WORLD, rank == 1, 0, &half);
    MPI_Intercomm_create(half, 0, WORLD, rank == 1 ? 0 : 1, 7, &between);
    if (rank == 1) MPI_Send(in, 1, MPI_INT, 1, 16, between);
    if (rank == 2) MPI_Irecv(out, 1, MPI_INT, MPI_ANY_SOURCE, 16, between, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Intercomm_merge(between, rank == 1, &made[4]);
    for (int at = 0; at < 6; at++) {
        if (at == 5) MPI_Comm_dup(WORLD, &made[5]);
        if (made[at] == MPI_COMM_NULL) continue;
        MPI_Scan(in, out, at + 1, MPI_INT, MPI_BOR, made[at]);
        MPI_Comm_free(&made[at]);
    }
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    in[0] = rank + 1;
    collectives();
    messages();
    communicators();
    void *block;
    MPI_Alloc_mem(4096, MPI_INFO_NULL, &block);
    MPI_Free_mem(block);
    return MPI_Finalize();
}
