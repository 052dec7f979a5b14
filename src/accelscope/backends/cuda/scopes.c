/* Keeps the scope of each call until its records, and those of its device work, come back. */
#include "probe.h"

enum { REMEMBERED = 1 << 19 };

/* Only the pages that are written take memory. */
static struct tag {
    uint64_t user_id;
    uint32_t correlation, task : 31, has_user_id : 1;
} tags[REMEMBERED];
static _Atomic bool any_tags;
static struct { uint16_t frame, round; } frames[REMEMBERED];

void remember_scope(uint32_t correlation) {
    if (spool_frame)
        frames[correlation % REMEMBERED] = (typeof(*frames)){spool_frame(), correlation / REMEMBERED};
    spool_scope scope = spool_current_scope();
    if (!scope.has_user_id && !scope.task) return;
    tags[correlation % REMEMBERED] =
        (struct tag){scope.user_id, correlation, scope.task, scope.has_user_id};
    if (!any_tags) any_tags = true;
}

uint16_t frame_of(uint32_t correlation) {
    typeof(*frames) kept = frames[correlation % REMEMBERED];
    return kept.round == correlation / REMEMBERED ? kept.frame : 0;
}

spool_scope scope_of(uint64_t correlation) {
    static _Atomic bool said;
    struct tag tag = any_tags ? tags[correlation % REMEMBERED] : (struct tag){0};
    if (tag.correlation == (uint32_t)correlation)
        return (spool_scope){tag.user_id, tag.task, tag.has_user_id};
    bool overtaken = tag.correlation && (int32_t)(tag.correlation - correlation) > 0;
    if (overtaken && correlation && !atomic_exchange(&said, true))
        spool_fact("note", 0, "cuda-tags",
                   "Some CUDA work may lack its user_id: it was reported over %d calls later.",
                   REMEMBERED);
    return (spool_scope){0};
}
