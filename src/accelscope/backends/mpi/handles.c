/* Types and communicators. MPI is asked only about handles that it has just accepted. */
#include "mpi_probe.h"
#include "handles.h"

static bool has_world;

entry *known(int kind, uint64_t handle) {
    static entry spare;
    return find_handle((void *)(handle << 3 | kind), sizeof spare) ?: &spare;
}

void meet_type(uintptr_t type) {
    int64_t shape[5]; /* size, lower bound, extent, and the true bound and extent */
    entry *own = known(TYPE, type);
    if (own->text && own->text <= CONSTANT_COUNT) return;
    ASK(Type_size_x, type, shape);
    ASK(Type_get_extent_x, type, shape + 1, shape + 2);
    ASK(Type_get_true_extent_x, type, shape + 3, shape + 4);
    own->text = as_text(shape, sizeof shape);
}

/* Every member sees the same parent and members, and has seen that pair as often before. */
uint64_t new_name(const entry *like, uint64_t parent) {
    uint64_t turn = known(FAMILY, parent * 3 + like->members)->count++;
    return as_text(((uint64_t[]){parent, like->members, turn, like->first_size}), 32);
}

void name_communicator(uintptr_t communicator, entry like, uint64_t parent) {
    like.text = new_name(&like, parent), like.count = 0;
    *known(COMMUNICATOR, communicator) = like;
}

/* An intercommunicator counts as one group, in which the half with the lower leader is first. */
bool meet_communicator(uintptr_t communicator, uint64_t parent) {
    if (!has_world || communicator == handles[MPI_COMM_NULL]) return false;
    int is_inter, rank, sizes[2] = {0}, leaders[2] = {0};
    uintptr_t groups[2] = {0}, world_group = 0;
    ASK(Comm_group, handles[MPI_COMM_WORLD], &world_group);
    ASK(Comm_test_inter, communicator, &is_inter);
    ASK(Comm_rank, communicator, &rank);
    for (int half = 0; half <= !!is_inter; half++) {
        queries[half ? ASK_Comm_remote_group : ASK_Comm_group](communicator, &groups[half]);
        ASK(Group_size, groups[half], &sizes[half]);
        ASK(Group_translate_ranks, groups[half], 1, &(int){0}, world_group, &leaders[half]);
    }
    int first = is_inter && leaders[1] < leaders[0], size = sizes[0] + sizes[1];
    int *members = malloc(2 * size * sizeof(int)), *places = members + size;
    for (int at = 0; members && at < size; at++) places[at] = at;
    for (int half = 0; members && half <= !!is_inter; half++) {
        int *ranks = members + (half == first ? 0 : sizes[first]);
        ASK(Group_translate_ranks, groups[half], sizes[half], places, world_group, ranks);
        ASK(Group_free, &groups[half]);
    }
    entry like = {.members = as_text(members, size * sizeof(int)), size, rank + first * sizes[1],
                  is_inter ? sizes[first] : 0};
    name_communicator(communicator, like, parent);
    free(members);
    ASK(Group_free, &world_group);
    return true;
}

void meet_world(void) {
    has_world = true;
    meet_communicator(handles[MPI_COMM_WORLD], 1);
    meet_communicator(handles[MPI_COMM_SELF], 2);
    entry *world = known(COMMUNICATOR, handles[MPI_COMM_WORLD]);
    if (world->size > 1) spool_fact("rank", 0, "mpi rank", "%d", world->rank);
}
