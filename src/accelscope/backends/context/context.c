/* What Cython cannot say. The probe's logic is in native/. */
#include "context.h"

#include <stdlib.h>

lines_state context_lines;
torch_state context_torch;
spool_stream spans = {"context-span", sizeof(span)}, samples = {"context-sample", sizeof(span)};
__thread int in_phases;
__thread uint64_t helped_at;
/* A C++ object's two virtual destructors, of which only the deleting one is called. */
void (*const observer_methods[2])(void *) = {NULL, free};

/* PyTorch's start callbacks return an object. C++ passes the place for that as a first argument,
   but on ARM in a register of its own. */
#ifdef __aarch64__
#define THUNK(name) \
    __asm__(".text\n.globl " #name "_arm\n.type " #name "_arm, %function\n" \
            #name "_arm: mov x1, x0\nmov x0, x8\nb " #name);
THUNK(context_marker) THUNK(context_helper) THUNK(context_operator)
#endif
