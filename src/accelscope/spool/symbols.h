/* Points a program's symbols at our functions, without exporting any that it could come across. */
#include "spool.h"

typedef struct {
    const char *name;
    void *ours, *real;
    const char *importer; /* if set, only objects so named are changed, and their own calls too */
    const char *alias;    /* the library's second name for it, which a tool may stand in front of */
} redirection;

/* Fills in `real`. With a library, its own symbol table changes too, for dlsym and for what is
   bound later. False if the process may not change itself. */
EXPORT bool spool_redirect(void *library, redirection *list, size_t count);

/* A library that defines `symbol` and has `name` in its path. Only the first is `found`. */
struct link_map;
typedef struct awaited {
    const char *name, *symbol;
    void (*found)(void *library, const struct link_map *map);
    struct awaited *next;
} awaited;
/* For a probe's constructor. Later libraries are seen if the probe is preloaded or global. */
EXPORT void spool_await_library(awaited *wanted);
