/* Each thread appends to its own mapped file for each stream, so the hot path takes no lock. */
#define _GNU_SOURCE
#include "internal.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* A tenth of the disk, up to this much, is left for the program and the saved trace. */
enum { RESERVE = 64 << 20 };
/* Threads share this, so that a program with many does not grow by more. */
enum { MAPPED_PER_STREAM = 4 << 20 };

lane *lane_of(spool_stream *stream) {
    static _Atomic uint32_t last_index; /* lane 0 holds texts */
    uint32_t index = atomic_load_explicit(&stream->index, memory_order_relaxed);
    if (!index) {
        atomic_compare_exchange_strong(&stream->index, &index, ++last_index);
        index = stream->index;
    }
    writer *own = this_writer();
    return own && index < MAX_STREAMS ? &own->lanes[index] : NULL;
}

/* Returns an errno. A mapping past the blocks that the file owns would die of SIGBUS. */
static int allocate(int file, size_t size) {
    struct statvfs disk;
    if (fstatvfs(file, &disk) == 0 && disk.f_blocks) {
        uint64_t tenth = (uint64_t)disk.f_blocks * disk.f_frsize / 10;
        if ((uint64_t)disk.f_bavail * disk.f_frsize < (tenth < RESERVE ? tenth : RESERVE))
            return ENOSPC;
    }
    int error;
    while ((error = posix_fallocate(file, 0, size)) == EINTR) {}
    return error;
}

/* Sets errno on failure. */
static file_header *create(const char *path, size_t size, size_t needed) {
    struct rlimit limit; /* growing a file past this would raise SIGXFSZ */
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < size) size = limit.rlim_cur;
    errno = EFBIG;
    int file = size < needed ? -1 : open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0) return NULL;
    file_header *header = MAP_FAILED;
    if (!(errno = allocate(file, size)))
        header = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    int error = errno;
    close(file);
    if (header == MAP_FAILED) {
        unlink(path);
        errno = error;
        return NULL;
    }
    madvise(header, size, MADV_DONTFORK);
    madvise(header, size, 23 /* MADV_POPULATE_WRITE: one fault for all pages, where known */);
    header->size = size;
    return header;
}

/* Going on would leave holes that look like idle time. Only a full disk concerns other processes. */
static void stop(int error) {
    atomic_compare_exchange_strong(&root->stopped_by, &(uint32_t){0}, error);
    if (error == ENOSPC || error == EDQUOT) root->disk_is_full = true;
    has_failed = true;
}

/* Each reader gets its own link to a segment, and deletes it when done. */
static file_header *create_for(const char *prefix, bool for_readers, size_t size, size_t needed) {
    static _Atomic uint64_t last_number;
    unsigned long long number = ++last_number;
    char own[PATH_MAX], mirrored[PATH_MAX];
    const char *home = spool_home();
    if (!home) return NULL;
    snprintf(own, sizeof own, "%s/%s.%llu", home, prefix, number);
    if (!for_readers || !mirror_folder(mirrored)) return create(own, size, needed);
    sprintf(mirrored + strlen(mirrored), "/%.32s.%llu", prefix, number);
    file_header *header = create(was_launched ? own : mirrored, size, needed);
    if (header && was_launched && link(own, mirrored) && errno == ENOSPC) stop(errno);
    return header;
}

file_header *map_file(const char *prefix, bool for_readers, size_t wanted, size_t needed) {
    if (!can_write()) return NULL;
    int programs_errno = errno, cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    needed += sizeof(file_header);
    if (wanted > MAPPED_PER_STREAM / writer_count) wanted = MAPPED_PER_STREAM / writer_count;
    if (wanted < FIRST_FILE_SIZE) wanted = FIRST_FILE_SIZE;
    if (wanted > LARGEST_FILE_SIZE) wanted = LARGEST_FILE_SIZE;
    file_header *header = create_for(prefix, for_readers, wanted > needed ? wanted : needed, needed);
    /* A shortage of descriptors passes, and a mirror's folder goes only when its reader has left. */
    bool passing = errno == EMFILE || errno == ENFILE || (errno == ENOENT && !was_launched);
    if (!header && !passing) stop(errno);
    pthread_setcancelstate(cancel_state, NULL);
    errno = programs_errno;
    return header;
}

static bool start_segment(lane *own, spool_stream *stream, bool for_readers, size_t needed) {
    if (own->segment) {
        size_t size = own->segment->size;
        atomic_store_explicit(&own->segment->sealed, 1, memory_order_release);
        munmap(own->segment, size);
    }
    if (for_readers && own->generation != generation) own->segment_size = 0;
    own->generation = generation;
    own->segment = map_file(stream->name, for_readers, own->segment_size * 2, needed);
    if (!own->segment) return false;
    own->segment_size = own->segment->size;
    own->segment->stride = own->segment->record_size = stream->record_size;
    return true;
}

void append(lane *own, spool_stream *stream, bool for_readers, const void *data, size_t size) {
    file_header *segment = own ? own->segment : NULL;
    bool fits = segment && sizeof *segment + segment->used + size <= segment->size &&
                (!for_readers || own->generation == generation);
    if (!own || !can_write() || !(fits || start_segment(own, stream, for_readers, size))) {
        spool_count_dropped(for_readers);
        return;
    }
    segment = own->segment;
    uint64_t used = atomic_load_explicit(&segment->used, memory_order_relaxed);
    memcpy((char *)(segment + 1) + used, data, size);
    atomic_store_explicit(&segment->used, used + size, memory_order_release);
}

void spool_write(spool_stream *stream, const void *record) {
    if (has_reader()) append(lane_of(stream), stream, true, record, stream->record_size);
}
