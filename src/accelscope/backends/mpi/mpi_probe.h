/* What the generated wrappers are made of. records.py holds the same records. */
#define _GNU_SOURCE
#include "probe.h"
#include "symbols.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mpi_generated.h"

typedef struct {
    const char *symbol;
    int handle_size, in_place, ignore, status_size, source_at;
} binary_interface;
extern binary_interface abi;
extern uintptr_t abi_number, handles[CONSTANT_COUNT], library_start, library_size;
extern int (*queries[QUERY_COUNT])(uintptr_t, ...);
extern redirection redirections[FUNCTION_COUNT];

#define ASK(name, first, ...) queries[ASK_##name]((uintptr_t)(first), ##__VA_ARGS__)
#define HANDLE(value) (abi.handle_size == 4 ? (uint32_t)(uintptr_t)(value) : (uintptr_t)(value))
#define handle_at(of, at) (abi.handle_size == 4 ? ((uint32_t *)of)[at] : ((uintptr_t *)of)[at])
#define as_text(data, size) spool_text((size) != 0 ? (const char *)(data) : NULL, size)
#define INT(pointer) (*(int *)(pointer))

typedef struct { int32_t peer, tag; } envelope;
/* A vector's counts, offsets and types are texts. */
typedef struct { uint64_t address, count, type; union { uint64_t offsets; envelope to; }; } side;
typedef struct {
    call_record call;
    uint64_t communicator;
    union { uint64_t request; int64_t received; };
    uint32_t sequence, rank, root, reduction;
    side send, receive;
} operation;
typedef struct { call_record call; uint64_t request; envelope from; int64_t received; } completion;

/* What is known of a handle. Reductions are kept with the types. */
enum { TYPE = 1, COMMUNICATOR, REQUEST, FAMILY, BLOCK };
typedef struct {
    uint64_t text, members;
    int size, rank, first_size; /* the last is that of an intercommunicator's first group */
    _Atomic uint32_t count;
    operation *persistent;
} entry;
entry *known(int kind, uint64_t handle);
void meet_type(uintptr_t type);
bool meet_communicator(uintptr_t communicator, uint64_t parent);
uint64_t new_name(const entry *like, uint64_t parent);
void name_communicator(uintptr_t communicator, entry like, uint64_t parent);
void meet_world(void);
