/* An NCCL whose ranks never meet. As in the real one, an operation launches one kernel during its
   call, a group launches one at its end, and a child that does not block gets its handle later. */
#include <cuda.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { INVALID_ARGUMENT = 4, INVALID_USAGE = 5, IN_PROGRESS = 7 };
typedef struct { char bytes[128]; } unique_id;
typedef struct { int size, rank; } communicator;

static int depth;
static const char *queued;
static communicator **late_place, *late_child;

static int launch(const char *kernel) {
    CUlaunchConfig config = {4, 1, 1, 512, 1, 1};
    uint64_t nanoseconds = 50000;
    while (getenv("STANDIN_HANGS")) pause(); /* as when a peer never connects */
    return cuLaunchKernelEx(&config, (CUfunction)kernel, (void *[]){&nanoseconds}, NULL);
}

static int enqueue(const char *kernel, communicator *comm) {
    if (!comm) return INVALID_ARGUMENT;
    if (!depth) return launch(kernel);
    queued = queued ?: kernel;
    return 0;
}

int ncclGroupStart(void) { return depth++, 0; }

int ncclGroupEnd(void) {
    if (!depth) return INVALID_USAGE;
    if (--depth || !queued) return 0;
    const char *kernel = queued;
    queued = NULL;
    return launch(kernel);
}

static communicator *made(int size, int rank) {
    return memcpy(malloc(sizeof(communicator)), &(communicator){size, rank}, sizeof(communicator));
}

int ncclCommInitRank(communicator **comm, int size, unique_id id, int rank) {
    if (id.bytes[127] != 'z') return INVALID_ARGUMENT;
    return *comm = made(size, rank), 0;
}

/* All ranks give the same color. Any configuration means not to block. */
int ncclCommSplit(communicator *comm, int color, int key, communicator **child, void *config) {
    *child = NULL;
    if (!config) return *child = made(comm->size, key), 0;
    late_place = child, late_child = made(comm->size, key);
    return IN_PROGRESS;
}

int ncclCommGetAsyncError(communicator *comm, int *state) { return *late_place = late_child, *state = 0; }
int ncclCommDestroy(communicator *comm) { return free(comm), 0; }
int ncclCommCount(communicator *comm, int *size) { return *size = comm->size, 0; }
int ncclCommUserRank(communicator *comm, int *rank) { return *rank = comm->rank, 0; }

#define BUFFERS const void *send, void *receive, size_t count, int type
#define PLACE communicator *comm, void *stream
#define KERNEL(name) enqueue("ncclDevKernel_" name "(ncclDevKernelArgsStorage<4096ul>)", comm)

int ncclAllReduce(BUFFERS, int op, PLACE) { return KERNEL("AllReduce_Sum_f32_RING_LL"); }
int ncclAllGather(BUFFERS, PLACE) { return KERNEL("AllGather_RING_LL"); }
int ncclReduceScatter(BUFFERS, int op, PLACE) { return KERNEL("ReduceScatter_Sum_f32_RING_LL"); }
int ncclBroadcast(BUFFERS, int root, PLACE) { return KERNEL("Broadcast_RING_LL"); }
int ncclSend(void *buffer, size_t count, int type, int peer, PLACE) { return KERNEL("SendRecv"); }
int ncclRecv(void *buffer, size_t count, int type, int peer, PLACE) { return KERNEL("SendRecv"); }

int ncclBcast(void *buffer, size_t count, int type, int root, PLACE) {
    return ncclBroadcast(buffer, buffer, count, type, root, comm, stream);
}
