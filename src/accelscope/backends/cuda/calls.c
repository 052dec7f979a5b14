/* Which calls are recorded, and the callbacks around those that someone follows. */
#include "probe.h"

typedef struct {
    uint32_t domain, id, number, arguments_size;
    enum { NO_SHAPE, SHAPE_IN_ARGUMENTS, SHAPE_IN_CONFIG } shape;
} function;
#include "cuda_generated.h"

enum { MOST_IDS = 2048 };

static struct call {
    const char *name;
    const function *function;
    bool is_chosen, is_recorded, has_line, calls_back;
} calls[RUNTIME + 1][MOST_IDS];
static _Atomic bool watched[FUNCTION_COUNT], tagging;
static bool every_call;

static void classify(struct call *call, bool in_detail) {
    const char *name = call->name + (strncmp(call->name, "cuda", 4) ? 2 : 4);
    for (typeof(*prefixes) *it = prefixes; it < prefixes + COUNT(prefixes); it++)
        if (!strncmp(name, it->text, strlen(it->text)))
            call->is_chosen = true, call->has_line = it->can_block || in_detail;
}

#define EACH_CALL(domain, id, call)                                                                \
    for (uint32_t domain = DRIVER; domain <= RUNTIME; domain++)                                    \
        for (uint32_t id = 1; id < MOST_IDS; id++)                                                 \
            for (struct call *call = &calls[domain][id]; call; call = NULL)

void list_calls(void) {
    const char *setting = getenv("ACCELSCOPE_CUDA_CALLS"), *detail = getenv("ACCELSCOPE_DETAIL");
    bool in_detail = detail && !strcmp(detail, "operators");
    every_call = setting && !strcasecmp(setting, "all");
    EACH_CALL(domain, id, call) {
        if (cupti.GetCallbackName(domain, id, &call->name)) call->name = NULL;
        if (call->name && !strncmp(call->name, "cu", 2)) classify(call, in_detail);
        call->is_recorded = call->is_chosen || every_call;
    }
    for (const function *each = functions; each < functions + COUNT(functions); each++)
        calls[each->domain][each->id].function = each;
}

/* Once a whole kind has been switched off, its single calls cannot be switched on. So the two
   ways are never mixed. CUPTI records no driver call that a runtime call makes. */
void record_calls(bool on) {
    if (every_call || !cupti.ActivityEnableRuntimeApi || !cupti.ActivityEnableDriverApi) {
        (on ? cupti.ActivityEnable : cupti.ActivityDisable)(KIND_DRIVER);
        (on ? cupti.ActivityEnable : cupti.ActivityDisable)(KIND_RUNTIME);
        return;
    }
    EACH_CALL(domain, id, call) {
        if (call->is_chosen && domain == DRIVER) cupti.ActivityEnableDriverApi(id, on);
        if (call->is_chosen && domain == RUNTIME) cupti.ActivityEnableRuntimeApi(id, on);
    }
}

uintptr_t recorded_name(uint32_t kind, uint32_t id) {
    struct call *call = &calls[kind == KIND_RUNTIME ? RUNTIME : DRIVER][id < MOST_IDS ? id : 0];
    return call->is_recorded ? (uintptr_t)call->name : 0;
}

void watch(uint32_t function, bool wanted) {
    if (function < FUNCTION_COUNT) watched[function] = wanted;
}

bool anything_watched(void) {
    for (size_t number = 0; number < FUNCTION_COUNT; number++)
        if (watched[number]) return true;
    return false;
}

static bool is_followed(const struct call *call) {
    return call->function && (watched[call->function->number] || spool_logging());
}

void choose_callbacks(void *subscriber, bool on, bool collecting, bool correlating) {
    tagging = collecting && (correlating || spool_frame);
    EACH_CALL(domain, id, call) {
        bool is_tagged = correlating ? call->is_recorded : call->has_line;
        bool wanted = on && call->name && (is_followed(call) || (tagging && is_tagged));
        if (wanted != call->calls_back && !cupti.EnableCallback(wanted, subscriber, domain, id))
            call->calls_back = wanted;
    }
}

static void describe_launch(spool_call *seen, const function *function, const callback_data *data) {
    const uint32_t *shape = function->shape == SHAPE_IN_CONFIG
                                ? *(const uint32_t *const *)data->arguments
                                : &AT(uint32_t, data->arguments, SHAPE_OFFSET);
    seen->kernel_name = data->kernel_name;
    for (int axis = 0; shape && axis < 3; axis++) {
        seen->grid[axis] = shape[axis];
        seen->block[axis] = shape[3 + axis];
    }
}

/* The driver call under a runtime call has the same correlation, and is not a second call. */
void on_call(uint32_t domain, uint32_t id, const callback_data *data) {
    static __thread struct frame {
        spool_call seen;
        uint32_t open_id, correlation;
    } frames[RUNTIME + 1];
    static __thread bool in_subscriber;
    struct frame *frame = &frames[domain];
    if (id >= MOST_IDS) return;
    if (tagging && !data->is_exit) remember_scope(data->correlation);
    if (in_subscriber) return;
    in_subscriber = true;
    if (data->is_exit && frame->open_id == id && frame->correlation == data->correlation) {
        frame->open_id = 0;
        frame->seen.result = data->result ? *data->result : 0;
        frame->seen.arguments = data->arguments;
        if (frame->seen.kernel_name) frame->seen.kernel_name = data->kernel_name;
        spool_exit(&frame->seen);
    } else if (!data->is_exit && is_followed(&calls[domain][id]) &&
               !(frames[RUNTIME].open_id && frames[RUNTIME].correlation == data->correlation) &&
               !(frame->open_id && frame->correlation == data->correlation)) {
        const function *function = calls[domain][id].function;
        uint32_t size = data->arguments ? function->arguments_size : 0;
        *frame = (struct frame){{"cuda", function->number, size, data->arguments}, id,
                                data->correlation};
        frame->seen.correlation = widened(data->correlation);
        if (size && function->shape) describe_launch(&frame->seen, function, data);
        spool_enter(&frame->seen);
    }
    in_subscriber = false;
}
