/* Follows each graph from its list to the wait that ends its run, and then copies its rows. */
#include "npu.h"

/* A graph in a list. One with no graph marks its list as immediate. */
typedef struct execution {
    struct execution *next;
    void *list, *graph, *query, *own_pool, *submitter;
    void *queue, *fence, *events[MOST_EVENTS]; /* a wait for any of these ends the run */
    uint32_t event_count, sizes[TASK_LEVEL + 1];
    bool is_running, runs_once;
    run_record *run; /* NULL when not recording */
} execution;
#define EACH(it) for (execution *it = executions; it; it = it->next)

pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static execution *executions;
static spool_stream runs = {"intel-npu-run", sizeof(run_record)};
static __thread struct { probe_call call; void *arguments[2]; bool is_open; } submission;
static bool is_described;

static void leave_to_parent(void) {
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    is_described = false;
    EACH(it) it->run = NULL;
}
__attribute__((constructor)) static void start(void) { pthread_atfork(0, 0, leave_to_parent); }

static bool copy_rows(execution *it, uint32_t level, uint32_t row_size) {
    static spool_stream layers = {"intel-npu-layer", sizeof(row_record)};
    static spool_stream tasks = {"intel-npu-task", sizeof(row_record) + TASK_SIZE - LAYER_SIZE};
    /* Each call decodes everything anew, so the size is asked for once. */
    if (!it->sizes[level]) zeGraphProfilingQueryGetData(it->query, level, &it->sizes[level], NULL);
    uint32_t size = it->sizes[level];
    char *data = size ? malloc(size) : NULL;
    if (!data || zeGraphProfilingQueryGetData(it->query, level, &size, data)) size = 0;
    row_record row = {*it->run};
    for (uint32_t at = 0; at + row_size <= size; at += row_size) {
        char *name = data + at, *type = name + NAME_SIZE;
        row.name = spool_text(name, strnlen(name, NAME_SIZE));
        row.layer_type = spool_text(type, strnlen(type, TYPE_SIZE));
        memcpy(row.numbers, name + NUMBERS_AT, row_size - NUMBERS_AT);
        spool_write(level == TASK_LEVEL ? &tasks : &layers, &row);
    }
    free(data);
    return size;
}

/* A run whose tasks cannot be had is written in their place. */
static void end_run(execution *it, bool is_readable) {
    it->is_running = false;
    if (!it->run) return;
    it->run->waited = spool_now();
    is_readable = is_readable && it->query && copy_rows(it, TASK_LEVEL, TASK_SIZE);
    if (is_readable) copy_rows(it, LAYER_LEVEL, LAYER_SIZE);
    else spool_publish(&runs, it->run), explain_untimed();
    spool_release(it->run);
    it->run = NULL;
}

static void release_pool(execution *it) {
    if (!it->own_pool) return;
    zeGraphProfilingQueryDestroy(it->query);
    zeGraphProfilingPoolDestroy(it->own_pool);
}

void retire(void *handle, int why) {
    LOCKED for (execution **link = &executions, *it; handle && (it = *link);) {
        bool holds = it->list == handle || it->graph == handle || it->query == handle;
        bool ends = holds || it->queue == handle || it->fence == handle;
        for (int at = 0; at < MOST_EVENTS; at++) ends |= it->events[at] == handle;
        if ((ends &= it->is_running)) end_run(it, why != GONE);
        if (why == WAITED ? ends && it->runs_once : holds && (it->graph || why == GONE)) {
            if (why != GONE) release_pool(it);
            *link = it->next;
            free(it);
        } else link = &it->next;
    }
}

static void add(execution new) {
    execution **link = &executions;
    LOCKED {
        while (*link) link = &(*link)->next;
        if ((*link = malloc(sizeof new))) **link = new;
    }
}

void mark_immediate(void *list) { add((execution){.list = list}); }

void signal_follows(void *list, void *event) {
    LOCKED EACH(it) {
        if (event && it->list == list) it->events[it->event_count++ % MOST_EVENTS] = event;
    }
}

static void open_submission(void *queue, void *fence) {
    probe_prepare(&submission.call, ID_graph_submission);
    submission.call.seen.kernel_name = "NPU graph";
    memcpy(submission.arguments, (void *[]){queue, fence}, sizeof submission.arguments);
    probe_begin(&submission.call, submission.arguments, sizeof submission.arguments);
}

void begin_submission(void *queue, uint32_t count, void **lists, void *fence) {
    submission.is_open = false;
    LOCKED EACH(it) for (uint32_t at = 0; lists && at < count; at++)
        if (it->graph && it->list == lists[at]) submission.is_open = (it->submitter = &submission);
    if (submission.is_open) open_submission(queue, fence);
}

void end_submission(int result) {
    static uint32_t serial;
    if (!submission.is_open) return;
    probe_stamp(&submission.call, result);
    call_record *by = submission.call.record;
    LOCKED EACH(it) if (it->submitter == &submission) {
        it->submitter = NULL;
        if (result) continue;
        /* This run overwrites the slot of any that nobody has waited for. */
        EACH(other) if (other == it || (it->query && other->query == it->query)) end_run(other, 0);
        it->is_running = true;
        it->queue = submission.arguments[0];
        it->fence = submission.arguments[1];
        if (by && !is_described) describe_device(), is_described = true;
        if (!by || !(it->run = spool_open(&runs))) continue;
        *it->run = (run_record){by->start, 0, by->correlation, by->user_id, ++serial, by->flags};
    }
    probe_end(&submission.call);
}

int append(void *list, void *graph, void *query, void *signal, uint32_t wait_count, void *waits) {
    execution new = {.list = list, .graph = graph, .query = query};
    if (graph && !query && *profiling_table && !zeGraphProfilingPoolCreate(graph, 1, &new.own_pool))
        zeGraphProfilingQueryCreate(new.own_pool, 0, &new.query);
    LOCKED EACH(it) new.runs_once |= it->list == list && !it->graph;
    if ((submission.is_open = new.runs_once)) open_submission(list, NULL);
    new.submitter = new.runs_once ? &submission : NULL;
    int result = zeAppendGraphExecute(list, graph, new.query, signal, wait_count, waits);
    if (result) release_pool(&new);
    else add(new), signal_follows(list, signal);
    end_submission(result);
    return result;
}
