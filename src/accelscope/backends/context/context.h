/* What the modules in native/ share. */
#include "context_generated.h"

EXPORT extern lines_state context_lines;
EXPORT extern torch_state context_torch;
extern spool_stream spans, samples;
extern __thread bool in_phase;
extern __thread uint64_t helped_at;
extern void (*const observer_methods[2])(void *);

uint16_t context_frame(void);
span *context_begin(int what, const char *name, int64_t number);
void context_end(span *it);
void context_switch(unsigned char on);
int phase_or(int what, int otherwise);
span *enter(int what, const char *name, uint64_t object);
void leave(int what, span *it);
