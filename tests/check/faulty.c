// Faulty MPI programs for four ranks, chosen by the first argument, and one correct one.
#include <malloc.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE
static int rank, in[64], out[64];
static MPI_Request requests[4];

static MPI_Comm another(void) {
    MPI_Comm comm;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    return comm;
}

static void sum(int count, MPI_Comm comm) { MPI_Allreduce(in, out, count, MPI_INT, MPI_SUM, comm); }

static void absent(void) {
    sum(4, WORLD);
    if (rank != 2) sum(4, WORLD);
}

// Ranks 0 and 1 wait for rank 2, which waits for rank 3.
static void chain(void) {
    MPI_Comm three;
    MPI_Comm_split(WORLD, rank == 3, rank, &three);
    if (rank == 2) MPI_Recv(out, 1, MPI_INT, 3, 7, WORLD, IGNORE);
    if (rank == 3) MPI_Send(in, 1, MPI_INT, 2, 8, WORLD);
    else MPI_Barrier(three);
}

static void ring(void) {
    if (rank < 3) MPI_Ssend(in, 1, MPI_INT, (rank + 1) % 3, 0, WORLD);
    MPI_Barrier(WORLD);
}

static void crossed(void) {
    MPI_Comm first = another(), second = another();
    MPI_Barrier(rank == 1 ? second : first);
    MPI_Barrier(rank == 1 ? first : second);
}

// Rank 0 waits for three messages, of which two have come.
static void several(void) {
    for (int peer = 1; peer < 4 && rank == 0; peer++)
        MPI_Irecv(out + peer, 1, MPI_INT, peer, 0, WORLD, requests + peer - 1);
    if (rank == 0) MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
    else if (rank != 2) MPI_Send(in, 1, MPI_INT, 0, 0, WORLD);
}

static void anyone(void) {
    for (int peer = 1; peer < 4 && rank == 0; peer++)
        MPI_Recv(out, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, IGNORE);
    if (rank == 1 || rank == 2) MPI_Send(in, 1, MPI_INT, 0, 0, WORLD);
}

static void operation(void) {
    if (rank == 1) MPI_Barrier(WORLD);
    else sum(4, WORLD);
}

// These do not stop the program. Each has a communicator of its own.
static void mismatches(void) {
    MPI_Allreduce(in, out, 4, rank == 3 ? MPI_FLOAT : MPI_INT, MPI_SUM, another());
    MPI_Allreduce(in, out, 4, MPI_INT, rank == 0 ? MPI_MAX : MPI_SUM, another());
    MPI_Scatter(in, 4, MPI_INT, out, rank == 2 ? 8 : 4, MPI_INT, 0, another());
    MPI_Bcast(out, 0, MPI_INT, rank == 1, another());

    MPI_Comm comm = another();
    if (rank == 2) MPI_Reduce(in, out, 0, MPI_INT, MPI_SUM, 0, comm);
    MPI_Bcast(out, 0, MPI_INT, 0, comm);
    if (rank != 2) MPI_Reduce(in, out, 0, MPI_INT, MPI_SUM, 0, comm);

    int counts[4] = {2, 2, 2, 2}, roomy[4] = {3, 2, 3, 3}, places[4] = {0, 4, 8, 12};
    MPI_Alltoallv(in, counts, places, MPI_INT, out, rank == 1 ? roomy : counts, places, MPI_INT,
                  another());

    comm = another();
    if (rank == 0) MPI_Send(in, 4, MPI_INT, 3, 5, comm);
    if (rank == 3) MPI_Recv(out, 2, MPI_INT, 0, 5, comm, IGNORE);
}

static void forgetful(void) {
    MPI_Comm comm = another();
    if (rank != 3) MPI_Bcast(out, 0, MPI_INT, 0, comm);
    if (rank == 0) MPI_Send(in, 1, MPI_INT, 1, 9, WORLD);
}

static void buffers(void) {
    int *block, *gone, counts[4] = {2, 2, 2, 2}, apart[4] = {0, 2, 4, 6}, close[4] = {0, 1, 4, 6};
    MPI_Alloc_mem(rank == 0 ? 60 : 64, MPI_INFO_NULL, &block);
    MPI_Allgather(in, 4, MPI_INT, block, 4, MPI_INT, WORLD);

    MPI_Alloc_mem(64, MPI_INFO_NULL, &gone);
    MPI_Free_mem(gone);
    MPI_Bcast(rank == 1 ? gone : in, 4, MPI_INT, 1, WORLD);

    MPI_Alltoallv(in, counts, apart, MPI_INT, out, counts, rank == 3 ? close : apart, MPI_INT, WORLD);

    MPI_Iallreduce(in, out, 4, MPI_INT, MPI_SUM, WORLD, requests);
    MPI_Iscan(rank == 1 ? out + 3 : in, out + 8, 4, MPI_INT, MPI_SUM, WORLD, requests + 1);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);

    // MPICH aborts on this one.
    MPI_Barrier(WORLD);
    MPI_Allreduce(in, rank == 2 ? in + 2 : out, 4, MPI_INT, MPI_SUM, WORLD);
}

// What looks like a fault, and is not.
static void correct(void) {
    int *block, next = (rank + 1) % 4, before = (rank + 3) % 4;
    MPI_Allreduce(MPI_IN_PLACE, out, 4, MPI_INT, MPI_SUM, WORLD);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, out, 4, MPI_INT, WORLD);
    MPI_Reduce(in, in + 4, 4, MPI_INT, MPI_SUM, 0, WORLD);
    MPI_Gather(in, 2, MPI_INT, rank ? in : out, 2, MPI_INT, 0, WORLD);
    int ones[4] = {1, 1, 1, 1}, places[4] = {3, 2, 1, 0};
    MPI_Datatype of_root = rank ? MPI_BYTE : MPI_INT;
    MPI_Gatherv(in, 1, MPI_INT, out, ones, places, of_root, 0, WORLD);
    MPI_Scatterv(in, ones, places, of_root, out, 1, MPI_INT, 0, WORLD);
    MPI_Sendrecv_replace(out, 4, MPI_INT, next, 0, before, 0, WORLD, IGNORE);
    MPI_Bcast(out, rank ? 2 : 4, rank ? MPI_2INT : MPI_INT, 0, WORLD);

    MPI_Datatype evens;
    MPI_Type_vector(4, 1, 2, MPI_INT, &evens);
    MPI_Type_commit(&evens);
    MPI_Sendrecv(out, 1, evens, next, 1, out + 1, 1, evens, before, 1, WORLD, IGNORE);

    MPI_Irecv(out, 8, MPI_INT, before, 2, WORLD, requests);
    MPI_Irecv(out + 8, 8, MPI_INT, MPI_ANY_SOURCE, 3, WORLD, requests + 1);
    MPI_Isend(in, 4, MPI_INT, next, 2, WORLD, requests + 2);
    MPI_Isend(in, 4, MPI_INT, before, 3, WORLD, requests + 3);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);

    MPI_Irecv(out, 1, MPI_CHAR, before, 4, WORLD, requests);
    MPI_Cancel(requests);
    MPI_Wait(requests, IGNORE);
    MPI_Barrier(WORLD);
    MPI_Sendrecv(in, 4, MPI_INT, next, 4, out, 4, MPI_INT, before, 4, WORLD, IGNORE);

    MPI_Irecv(out, 4, MPI_INT, before, 5, WORLD, requests);
    MPI_Send(in, 4, MPI_INT, next, 5, WORLD);
    for (int done = 0; !done;) MPI_Request_get_status(*requests, &done, IGNORE);
    sum(4, WORLD);
    MPI_Wait(requests, IGNORE);

    // More requests than the probe keeps on its stack.
    MPI_Request many[32];
    for (int at = 0; at < 16; at++) {
        MPI_Irecv(out + at, 1, MPI_INT, before, 6, WORLD, many + at);
        MPI_Isend(in, 1, MPI_INT, next, 6, WORLD, many + 16 + at);
    }
    MPI_Waitall(32, many, MPI_STATUSES_IGNORE);

    // A large block goes back to MPI at once.
    MPI_Alloc_mem(100000, MPI_INFO_NULL, &block);
    size_t used = mallinfo2().uordblks + mallinfo2().hblkhd;
    MPI_Free_mem(block);
    if (mallinfo2().uordblks + mallinfo2().hblkhd > used - 50000) MPI_Abort(WORLD, 1);
    MPI_Bcast(malloc(200000), 50000, MPI_INT, 0, WORLD);

    for (int round = 0; round < 100; round++) {
        MPI_Alloc_mem(16, MPI_INFO_NULL, &block);
        MPI_Allreduce(in, block, 4, MPI_INT, MPI_SUM, MPI_COMM_SELF);
        MPI_Free_mem(block);
        block = malloc(24);
        MPI_Allreduce(in, block, 6, MPI_INT, MPI_SUM, MPI_COMM_SELF);
        if (round % 2) free(block);
    }
}

#define CASE(name) if (!strcmp(argv[1], #name)) name()

int main(int argc, char **argv) {
    alarm(170);  // no rank outlives a failed test
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    CASE(absent);
    CASE(chain);
    CASE(ring);
    CASE(crossed);
    CASE(several);
    CASE(anyone);
    CASE(operation);
    CASE(mismatches);
    CASE(forgetful);
    CASE(buffers);
    CASE(correct);
    MPI_Finalize();
}
