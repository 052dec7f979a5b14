/* What the modules in native/ share. */
#include "context_generated.h"

EXPORT extern lines_state context_lines;
EXPORT extern torch_state context_torch;
extern spool_stream spans, samples;
extern __thread int in_phases;
extern __thread uint64_t helped_at;
extern void (*const observer_methods[2])(void *);
