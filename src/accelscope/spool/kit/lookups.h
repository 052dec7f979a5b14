/* Hears of each dlsym, for programs that open a vendor's library themselves.
   One file of a preloaded probe includes this, and defines on_lookup. Several probes chain. */
#include <dlfcn.h>

/* Returns what the program gets in place of the library's symbol, or NULL. */
static void *on_lookup(void *library, const char *name);

/* The last call must be a jump: glibc finds RTLD_NEXT from the return address. */
EXPORT __attribute__((optimize("O2"), no_sanitize("address", "thread")))
void *dlsym(void *library, const char *name) {
    static void *(*next)(void *, const char *);
    static const char *versions[] = {"GLIBC_2.34", "GLIBC_2.17", "GLIBC_2.2.5"};
    for (int at = 0; !next && at < 3; at++) {
        void *(*system)(void *, const char *) = dlvsym(RTLD_NEXT, "dlsym", versions[at]);
        if (system) next = system(RTLD_NEXT, "dlsym") ?: (void *)system;
    }
#if __SANITIZE_ADDRESS__ || __SANITIZE_THREAD__ /* it looks things up before it can check us */
    if (library == RTLD_NEXT || library == RTLD_DEFAULT) return next(library, name);
#endif
    void *instead = on_lookup(library, name);
    if (instead) return instead;
    return next(library, name);
}
