#include "context_generated.h"

extern spool_stream spans;
EXPORT extern torch context_torch;
EXPORT uint16_t context_frame(void);
EXPORT span *context_begin(int what, const char *name, int64_t number);
EXPORT void context_end(span *it);
span *enter(int what, const char *name, const void *object);
void leave(int what, span *it);
int as_phase(int what, int otherwise); /* the latter inside another phase */
