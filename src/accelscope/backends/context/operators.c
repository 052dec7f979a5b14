/* PyTorch's RecordFunction callbacks. Python has measured where its structures keep things. */
#include "context.h"

typedef struct { uint64_t *payload; uint32_t tag; } value;
enum { TENSOR = 1, INTEGER = 5, INLINE_SIZES = 5, LONGEST_LIST = 30, ROOM = 4096 };

/* Six bits to a character, so that it is a text and is kept once. inputs.py reads it. */
static char *put(char *at, const char *end, uint64_t number) {
    for (; number >= 64 && at < end; number >>= 6) *at++ = 64 | number % 64;
    return *at = number, at + (at < end);
}

static char *describe(char *at, const char *end, const value *each, uint64_t count, bool listed) {
    for (at = put(at, end, count); count--; each++) {
        bool is_list = each->tag == context_torch.list_tag && !listed, is_flag = each->tag == context_torch.bool_tag;
        at = put(at, end, is_list ? 62 : is_flag ? 63 : each->tag);
        if (is_flag || (listed && each->tag == INTEGER)) at = put(at, end, is_flag ? *(bool *)each : (uint64_t)each->payload);
        uint64_t length = is_list ? (each->payload[3] - each->payload[2]) / sizeof(value) : 0;
        if (is_list) at = describe(at, end, (value *)each->payload[2], length > LONGEST_LIST ? 0 : length, true);
        if (each->tag != TENSOR) continue;
        const uint64_t *sizes = each->payload + context_torch.sizes_at, rank = *sizes++;
        at = put(put(at, end, (uint16_t)each->payload[context_torch.dtype_at]), end, rank);
        for (uint64_t axis = 0; axis < rank; axis++) at = put(at, end, (rank > INLINE_SIZES ? (uint64_t *)*sizes : sizes)[axis]);
    }
    return at;
}

/* An ObserverContext, whose virtual destructor frees it. */
typedef struct { void (*const *methods)(void *); span *it; int what; } observer;
static void (*const methods[])(void *) = {NULL, free};
#define NAME(function) ((const char *(*)(const void *))context_torch.name_of)(function)

static observer **observe(observer **result, int what, span *it) {
    if ((*result = malloc(sizeof **result))) **result = (observer){methods, it, what};
    return result;
}

EXPORT void context_finish(const void *function, observer *own) { if (own) leave(own->what, own->it); }

/* C++ passes the place for a returned object as a first argument, but on ARM in a register of its own. */
#ifdef __aarch64__
#define CALLBACK(name) __asm__(".text\n.globl " #name "\n.type " #name ", %function\n" #name ": mov x1, x0\nmov x0, x8\nb " #name "_body"); \
    __attribute__((used)) observer **name##_body(observer **result, const uint64_t *function)
#else
#define CALLBACK(name) EXPORT observer **name(observer **result, const uint64_t *function)
#endif

CALLBACK(context_marker) {
    const char *name = NAME(function);
    int what = !strncmp(name, "enumerate(DataLoader)", 21) ? LOADING : !strncmp(name, "Optimizer.step#", 15) ? OPTIMIZER : MARKER;
    what = as_phase(what, MARKER);
    return observe(result, what, enter(what, name, methods));
}

/* Shows that a thread works for another's backward pass, now and then. */
CALLBACK(context_helper) {
    static __thread int64_t said;
    if (as_phase(HELPER, NOTHING) == HELPER && spool_now() - said > 100000000)
        context_end(context_begin(HELPER, "autograd thread", said = spool_now()));
    return *result = NULL, result;
}

CALLBACK(context_operator) {
    const uint64_t *sequence = function + context_torch.sequence_at;
    span *it = context_begin(OPERATOR, NAME(function), *sequence);
    char inputs[ROOM + 1];
    if (it) it->forward_thread = function[context_torch.forward_thread_at];
    if (it) it->inputs = spool_text(inputs, describe(inputs, inputs + ROOM, (value *)sequence[1], sequence[2], false) - inputs);
    return observe(result, OPERATOR, it);
}

EXPORT void context_switch(bool on) { ((void (*)(uint64_t))(on ? context_torch.enable : context_torch.disable))(context_torch.callback); }
