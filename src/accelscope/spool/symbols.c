#define _GNU_SOURCE
#include "symbols.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    redirection *list;
    size_t count;
    int memory;
} patching;

/* Through /proc/self/mem, a read-only page can be written without changing its protection. */
static void overwrite(const patching *job, const void *place, uintptr_t value) {
    (void)!pwrite(job->memory, &value, sizeof value, (uintptr_t)place);
}

static bool is_named(const char *name, const redirection *to) {
    return !strcmp(name, to->name) || (to->alias && !strcmp(name, to->alias));
}

/* A slot that is not bound yet is changed only in objects that cannot be in mid-load. */
static int patch_imports(struct dl_phdr_info *object, size_t size, void *context) {
    const patching *job = context;
    uintptr_t base = object->dlpi_addr, tags[DT_JMPREL + 1] = {0};
    bool settled = !*object->dlpi_name || strstr(object->dlpi_name, "/libpython");
    for (const ElfW(Phdr) *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum;
         part++)
        if (part->p_type == PT_DYNAMIC)
            for (const ElfW(Dyn) *entry = (void *)(base + part->p_vaddr); entry->d_tag; entry++)
                if ((uintptr_t)entry->d_tag <= DT_JMPREL) tags[entry->d_tag] = entry->d_un.d_val;
#define TABLE(tag) ((void *)(tags[tag] < base ? base + tags[tag] : tags[tag]))
    const ElfW(Sym) *symbols = TABLE(DT_SYMTAB);
    const char *names = TABLE(DT_STRTAB);
    for (int lazy = 0; lazy < 2; lazy++) {
        const ElfW(Rela) *each = TABLE(lazy ? DT_JMPREL : DT_RELA);
        size_t count = tags[lazy ? DT_PLTRELSZ : DT_RELASZ] / sizeof *each;
        if (lazy && tags[DT_PLTREL] != DT_RELA) break;
        for (; count; count--, each++) {
            const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(each->r_info)];
            void *const *slot = (void *)(base + each->r_offset);
            bool is_import = symbol->st_shndx == SHN_UNDEF;
            if (symbol == symbols || !(is_import || job->list->importer)) continue;
            for (const redirection *to = job->list; to < job->list + job->count; to++)
                if (to->real &&
                    (to->importer ? strstr(object->dlpi_name, to->importer) != NULL
                                  : *slot == to->real || (lazy && settled && !to->alias)) &&
                    is_named(names + symbol->st_name, to))
                    overwrite(job, slot, (uintptr_t)to->ours);
        }
    }
    return 0;
}

bool spool_redirect(void *library, redirection *list, size_t count) {
    patching job = {list, count, open("/proc/self/mem", O_WRONLY | O_CLOEXEC)};
    if (job.memory < 0) return false;
    for (redirection *to = list; to < list + count; to++) {
        Dl_info found;
        const ElfW(Sym) *symbol = NULL;
        to->real = dlsym(library ? library : RTLD_DEFAULT, to->name);
        for (int names = to->alias ? 2 : 1; library && to->real && names; names--)
            if (dladdr1(to->real, &found, (void **)&symbol, RTLD_DL_SYMENT) && symbol &&
                is_named(found.dli_sname, to))
                overwrite(&job, &symbol->st_value,
                          symbol->st_value + (uintptr_t)to->ours - (uintptr_t)to->real);
    }
    dlerror();
    dl_iterate_phdr(patch_imports, &job);
    return !close(job.memory);
}

static awaited *all_awaited;

static void consider(awaited *wanted, const char *path) {
    struct link_map *map, *owner = NULL;
    bool may_be = wanted->found && strstr(path, wanted->name);
    void *library = may_be ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!library) return;
    dlinfo(library, RTLD_DI_LINKMAP, &map);
    dladdr1(dlsym(library, wanted->symbol), &(Dl_info){0}, (void **)&owner, RTLD_DL_LINKMAP);
    if (owner == map) wanted->found(library, map), wanted->found = NULL;
    else dlclose(library);
    dlerror();
}

void spool_await_library(awaited *wanted) {
    wanted->next = all_awaited, all_awaited = wanted;
    for (struct link_map *map = _r_debug.r_map; map; map = map->l_next)
        consider(wanted, map->l_name);
}

/* Each library's start-up code calls this, if anyone defines it, even before a sanitizer's. */
EXPORT __attribute__((no_sanitize("address", "thread"))) void __gmon_start__(void) {
    int programs_errno = errno;
    Dl_info caller;
    if (all_awaited && dladdr(__builtin_return_address(0), &caller))
        for (awaited *each = all_awaited; each; each = each->next) consider(each, caller.dli_fname);
    errno = programs_errno;
}
