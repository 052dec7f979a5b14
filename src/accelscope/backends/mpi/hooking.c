/* Finds MPI when it is loaded. No MPI name is exported, so a program that looks for one sees no change. */
#include "mpi_probe.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>

#define WITH_TABLES
#include "mpi_generated.h"

binary_interface abi;
uintptr_t abi_number, handles[CONSTANT_COUNT], library_start, library_size;
int (*queries[QUERY_COUNT])(uintptr_t, ...);
static bool is_looking;

static void hook(void *library, const struct link_map *map) {
    while (abi_number < 3 && !dlsym(library, abis[abi_number].symbol)) abi_number++;
    bool is_usable = abi_number < 3;
    for (int at = 0; at < QUERY_COUNT; at++) is_usable &= !!(queries[at] = dlsym(library, query_names[at]));
    library_start = map->l_addr, library_size = (uintptr_t)map->l_ld - map->l_addr;
    abi = abis[abi_number % 3];
    for (int at = 0; is_usable && at < CONSTANT_COUNT; at++) {
        const char *symbol = constants[at].symbol; /* the program may hold the copy that counts */
        handles[at] = constants[at].values[abi_number] ?: (uintptr_t)(dlsym(RTLD_DEFAULT, symbol) ?: dlsym(library, symbol));
        if (handles[at]) known(TYPE, handles[at], true)->text = at + 1;
    }
    spool_fact("mpi", 0, "library", "%s", map->l_name);
    int has_begun = 0, has_ended;
    if (!is_usable || !spool_redirect(library, redirections, FUNCTION_COUNT))
        spool_fact("note", 0, "mpi", "MPI was not recorded: %s could not be followed.", basename(map->l_name));
    else if (!ASK(Initialized, &has_begun) && has_begun && !ASK(Finalized, &has_ended) && !has_ended)
        meet_world();
}

static void consider(const char *path) {
    struct link_map *map, *owner = NULL;
    void *library = !library_size && strstr(path, "/libmpi") ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!library) return;
    dlinfo(library, RTLD_DI_LINKMAP, &map);
    dladdr1(dlsym(library, "PMPI_Comm_rank"), &(Dl_info){0}, (void **)&owner, RTLD_DL_LINKMAP);
    owner == map ? hook(library, map) : (void)dlclose(library);
    dlerror();
}

/* Each library's start-up code calls this, if anyone defines it. */
EXPORT void __gmon_start__(void) {
    int programs_errno = errno;
    Dl_info caller;
    if (is_looking && !library_size && dladdr(__builtin_return_address(0), &caller)) consider(caller.dli_fname);
    errno = programs_errno;
}

__attribute__((constructor)) static void start_looking(void) {
    is_looking = true;
    for (struct link_map *map = _r_debug.r_map; map; map = map->l_next) consider(map->l_name);
}
