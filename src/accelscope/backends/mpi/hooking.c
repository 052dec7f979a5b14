/* Hooks MPI when it loads. No MPI name is exported, so a program that looks for one finds none. */
#include "mpi_probe.h"

#include <dlfcn.h>
#include <link.h>

#define WITH_TABLES
#include "mpi_generated.h"

binary_interface abi;
uintptr_t abi_number, handles[CONSTANT_COUNT], library_start, library_size;
int (*queries[QUERY_COUNT])(uintptr_t, ...);

static void hook(void *library, const struct link_map *map) {
    while (abi_number < 3 && !dlsym(library, abis[abi_number].symbol)) abi_number++;
    bool is_usable = abi_number < 3;
    for (int at = 0; at < QUERY_COUNT; at++)
        is_usable &= !!(queries[at] = dlsym(library, query_names[at]));
    library_start = map->l_addr, library_size = (uintptr_t)map->l_ld - map->l_addr;
    abi = abis[abi_number % 3];
    for (int at = 0; is_usable && at < CONSTANT_COUNT; at++) {
        const char *symbol = constants[at].symbol; /* the program may hold the copy that counts */
        handles[at] = constants[at].values[abi_number];
        if (!handles[at])
            handles[at] = (uintptr_t)(dlsym(RTLD_DEFAULT, symbol) ?: dlsym(library, symbol));
        if (handles[at]) known(TYPE, handles[at])->text = at + 1;
    }
    spool_fact("mpi", 0, "library", "%s", map->l_name);
    int begun = 0, ended;
    if (!is_usable || !spool_redirect(library, redirections, FUNCTION_COUNT))
        spool_fact("note", 0, "mpi", "MPI's calls could not be followed.");
    else if (!ASK(Initialized, &begun) && begun && !ASK(Finalized, &ended) && !ended)
        meet_world();
}

__attribute__((constructor)) static void start(void) {
    static awaited library = {"/libmpi", "PMPI_Comm_rank", hook};
    spool_await_library(&library);
}
