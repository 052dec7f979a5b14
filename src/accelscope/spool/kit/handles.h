/* What a probe knows of a vendor's handles. One file of the probe includes this. */
#include <stdlib.h>

/* `size` bytes that start as zeros and stay for good, so finding them takes no lock. A new object
   at an old address takes them over. NULL for a null handle, or without memory. */
static void *find_handle(const void *handle, size_t size) {
    typedef struct entry { const void *handle; struct entry *next; char known[]; } entry;
    static entry *_Atomic buckets[1 << 16];
    entry *_Atomic *bucket = &buckets[(uint64_t)(uintptr_t)handle * 0x9e3779b97f4a7c15 >> 48];
    for (entry *first = *bucket, *fresh; handle; free(fresh)) {
        for (entry *each = first; each; each = each->next)
            if (each->handle == handle) return each->known;
        if (!(fresh = calloc(1, sizeof *fresh + size))) break;
        *fresh = (entry){handle, first};
        if (atomic_compare_exchange_strong(bucket, &first, fresh)) return fresh->known;
    }
    return NULL;
}
