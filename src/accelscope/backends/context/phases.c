/* PyTorch's phases, and the steps that they form. No Python runs here, so the program's
   tracebacks, signals and compiler meet none of ours. */
#include "context.h"

spool_stream spans = {"context-span", sizeof(span)};
torch context_torch;
static __thread bool in_phase;
static _Atomic int backward_passes;
static struct { span *open; int64_t count; uint32_t tid, seen; bool any_module, trains; } step;

span *context_begin(int what, const char *name, int64_t number) {
    if (what == NOTHING || !spool_recording() || context_torch.is_worker) return NULL;
    span *it = context_torch.compiling_tid != spool_tid() || what == COLLECTION ? spool_open(&spans) : NULL;
    if (it) *it = (span){0, 0, spool_string(name), 0, number, spool_tid(), context_frame(), 0, what};
    if (it) it->start = spool_now();
    return it;
}

void context_end(span *it) {
    if (it) it->end = spool_now(), spool_close(&spans, it);
}

/* The last step ends with its last phase. One that trained nothing is none. */
EXPORT void context_last_step(void) {
    if (step.open && step.seen & (step.trains ? 1 << OPTIMIZER : ~(1 << LOADING))) spool_publish(&spans, step.open);
    if (step.open) spool_release(step.open);
    step.open = NULL;
}

/* A step begins after the optimizer has run; or without one, when something runs again. */
static void follow_steps(int what, const void *object) {
    static struct { const void *object; int64_t step; } calls[61];
    typeof(*calls) *last = &calls[(uintptr_t)object % 61];
    bool repeats = last->object == object && last->step == step.count && step.seen & ~(1 << LOADING);
    if (!step.count || (what != OPTIMIZER && (step.trains ? step.seen & 1 << OPTIMIZER : repeats))) {
        context_end(step.open);
        spool_step(step.count);
        step.open = context_begin(STEP, "step", step.count++), step.seen = 0;
    }
    *last = (typeof(*calls)){object, step.count};
    step.trains |= what == OPTIMIZER || (what == BACKWARD && context_torch.has_optimizer);
    step.seen |= 1 << what;
}

span *enter(int what, const char *name, const void *object) {
    if (what > OPTIMIZER) return context_begin(what, name, 0);
    if (!step.tid && (what != LOADING || spool_tid() == getpid())) step.tid = spool_tid();
    if (step.tid == spool_tid() && !context_torch.is_worker) follow_steps(what, object);
    in_phase = true, backward_passes += what == BACKWARD;
    return context_begin(what, name, 0);
}

void leave(int what, span *it) {
    context_end(it);
    if (what > OPTIMIZER) return;
    in_phase = false, backward_passes -= what == BACKWARD;
    if (step.tid == spool_tid() && step.open) step.open->end = spool_now();
}

int as_phase(int what, int otherwise) {
    bool is_nested = in_phase || (what == FORWARD && backward_passes) || context_torch.compiling_tid == spool_tid();
    return is_nested ? otherwise : what;
}

/* The `tp_call` of modules, and of what starts a backward pass. */
EXPORT void *context_call(const char **const *self, void *arguments, void *keywords) {
    bool is_backward = (uint64_t)self == context_torch.backward;
    int what = as_phase(is_backward ? BACKWARD : FORWARD, NOTHING);
    span *phase = enter(what, is_backward ? "backward" : "forward", self);
    span *module = context_begin(context_torch.with_operators && !is_backward ? MODULE : NOTHING, self[1][3], (int64_t)self);
    void *result = ((void *(*)(const void *, void *, void *))context_torch.call)(self, arguments, keywords);
    context_end(module);
    leave(what, phase);
    return result;
}

EXPORT void context_collect(const wchar_t *moment, void *unused) {
    static span *open;
    context_end(open);
    open = moment[2] == 'a' && step.tid ? context_begin(COLLECTION, "Python GC", 0) : NULL; /* "start" */
}
