/* The process's place in the spool: its folder, its threads, and what becomes of them at a fork. */
#define _GNU_SOURCE
#include "internal.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static const uint64_t MAGIC = 0x316c6f6f70736361; /* "acspool1" */

root_header *root;
_Atomic uint32_t generation, writer_count;
bool was_launched;
_Atomic bool has_failed;

static char root_path[PATH_MAX - 128], home[PATH_MAX - 64], mirror[PATH_MAX - 64];
static char ancestor[32] = "-"; /* the folder that holds the texts inherited at a fork */
static _Atomic bool has_home, has_mirror;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_key_t writer_key;
static writer *idle_writers;
static __thread writer *own_writer;

bool spool_was_launched(void) { return was_launched; }

bool has_reader(void) { return was_launched || has_mirror; }

bool spool_recording(void) { return has_mirror || (was_launched && window_is_open()); }

bool spool_logging(void) { return root && root->log_calls; }

int64_t spool_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec + (root ? root->epoch_offset : 0);
}

uint64_t spool_correlation(void) {
    static _Atomic uint64_t last;
    return atomic_fetch_add_explicit(&last, 1, memory_order_relaxed) + 1;
}

void spool_count_dropped(uint64_t records) {
    if (root) atomic_fetch_add(&root->dropped, records);
}

/* A writer outlives its thread, so that many short threads do not mean many files. */
static void retire_writer(void *retired) {
    pthread_mutex_lock(&lock);
    ((writer *)retired)->next_idle = idle_writers;
    idle_writers = retired;
    pthread_mutex_unlock(&lock);
    own_writer = NULL;
}

writer *this_writer(void) {
    if (own_writer) return own_writer;
    pthread_mutex_lock(&lock);
    writer *adopted = idle_writers;
    if (adopted) idle_writers = adopted->next_idle;
    pthread_mutex_unlock(&lock);
    if (!adopted && (adopted = calloc(1, sizeof *adopted))) writer_count++;
    if (!adopted) return NULL;
    adopted->tid = syscall(SYS_gettid);
    pthread_setspecific(writer_key, adopted);
    return own_writer = adopted;
}

uint32_t spool_tid(void) {
    writer *own = this_writer();
    return own ? own->tid : 0;
}

/* We may have been loaded after the fork. The kernel knows, until the next exec. */
static bool is_forked(void) {
    enum { PF_FORKNOEXEC = 0x40 };
    unsigned flags = 0;
    FILE *stat = fopen("/proc/self/stat", "re");
    if (stat) (void)!fscanf(stat, "%*[^)]) %*c %*d %*d %*d %*d %*d %u", &flags), fclose(stat);
    return flags & PF_FORKNOEXEC;
}

static void introduce_process(void) {
    spool_fact("process", 0, "name", "%s", program_invocation_short_name);
    spool_fact("process", 0, "started", "%lld", (long long)spool_now());
    if (is_forked()) spool_fact("process", 0, "forked", "%s", ancestor);
    const char *names = getenv("ACCELSCOPE_RANK_VARIABLES");
    char name[64];
    for (int length; names && sscanf(names, "%63s%n", name, &length) == 1; names += length)
        if (getenv(name)) spool_fact("rank", 0, name, "%s", getenv(name));
}

const char *spool_home(void) {
    if (has_home || !root) return has_home ? home : NULL;
    pthread_mutex_lock(&lock);
    bool made = false;
    if (!has_home) {
        snprintf(home, sizeof home, "%s/%d-XXXXXX", root_path, (int)getpid());
        has_home = made = mkdtemp(home) != NULL;
    }
    pthread_mutex_unlock(&lock);
    if (made) introduce_process();
    return has_home ? home : NULL;
}

void spool_mirror(const char *folder) {
    pthread_mutex_lock(&lock);
    if (folder) snprintf(mirror, sizeof mirror, "%s", folder);
    if (folder && !was_launched) root->stopped_by = root->disk_is_full = has_failed = 0; /* there may be room again */
    has_mirror = folder != NULL;
    generation++;
    pthread_mutex_unlock(&lock);
}

bool mirror_folder(char folder[PATH_MAX]) {
    pthread_mutex_lock(&lock);
    bool present = has_mirror;
    strcpy(folder, mirror);
    pthread_mutex_unlock(&lock);
    return present;
}

bool spool_use(const char *path, bool launched) {
    char name[PATH_MAX];
    if (root || strlen(path) >= sizeof root_path) return false;
    snprintf(name, sizeof name, "%s/header", path);
    int file = open(name, O_RDWR | O_CLOEXEC);
    if (file < 0) return false;
    root_header *header = MAP_FAILED;
    if (lseek(file, 0, SEEK_END) >= (off_t)sizeof *header)
        header = mmap(NULL, sizeof *header, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    if (header == MAP_FAILED || header->magic != MAGIC) return false;
    strcpy(root_path, path);
    root = header;
    was_launched = launched;
    write_early_texts();
    return true;
}

/* The child starts its own folder. Without a launcher, nothing would ever read it. */
static void start_afresh(void) {
    pthread_mutex_init(&lock, NULL);
    pthread_setspecific(writer_key, NULL);
    own_writer = idle_writers = NULL;
    if (has_home) strcpy(ancestor, strrchr(home, '/') + 1);
    has_home = has_mirror = has_failed = false;
    forget_slots();
    forget_windows();
    if (root && !was_launched) {
        root = NULL;
        forget_texts();
    }
}

__attribute__((constructor)) static void start(void) {
    int programs_errno = errno;
    const char *path = secure_getenv("ACCELSCOPE_SPOOL");
    pthread_key_create(&writer_key, retire_writer);
    pthread_atfork(NULL, NULL, start_afresh);
    if (path) spool_use(path, true);
    errno = programs_errno;
}

__attribute__((destructor)) static void stop(void) {
    if (has_home && was_launched) spool_fact("process", 0, "exited", "1");
}
