#include "spool.h"

#include <limits.h>

enum { MAX_STREAMS = 64, FIRST_FILE_SIZE = 16 << 10, LARGEST_FILE_SIZE = 1 << 20 };

/* One for the whole spool, made before the program starts, so that a loss can always be counted. */
typedef struct {
    uint64_t magic;
    int64_t epoch_offset;
    _Atomic uint64_t dropped;
    _Atomic uint32_t stopped_by; /* the errno that first stopped a process's recording */
    _Atomic uint16_t disk_is_full;
    uint16_t log_calls;
    int64_t first_step, end_step;  /* the steps to record, if they differ */
    _Atomic uint32_t inside_steps, past_steps; /* how many processes are */
    _Atomic uint32_t paused;                   /* by the launcher */
    uint32_t has_windows;
} root_header;

/* The start of each file of records. */
typedef struct file_header {
    _Atomic uint64_t used;       /* bytes of whole records after this header */
    _Atomic uint32_t sealed;
    uint32_t stride, record_size, size;
    struct file_header *next_page, *next_of_any_stream;
    char padding[40 - 2 * sizeof(void *)];
} file_header;

/* One thread's share of one stream. */
typedef struct {
    file_header *segment;
    uint32_t segment_size, generation;
    struct slot *free_slots;
    struct slot *_Atomic returned_slots; /* released by other threads */
    uint32_t slot_page_size;
} lane;

typedef struct writer {
    lane lanes[MAX_STREAMS];
    uint32_t tid;
    struct writer *next_idle;
} writer;

extern root_header *root;
extern _Atomic uint32_t generation; /* changes when the readers do */
extern _Atomic uint32_t writer_count;
extern bool was_launched;
extern _Atomic bool has_failed;

static inline bool can_write(void) { return root && !root->disk_is_full && !has_failed; }

writer *this_writer(void);
lane *lane_of(spool_stream *stream);
/* Makes and maps a file in the process's folder, or one for each reader if `for_readers`. */
file_header *map_file(const char *prefix, bool for_readers, size_t wanted, size_t needed);
void append(lane *own, spool_stream *stream, bool for_readers, const void *data, size_t size);
bool mirror_folder(char folder[PATH_MAX]);
bool has_reader(void);
bool window_is_open(void);
void forget_windows(void);
void forget_slots(void);
void forget_texts(void);
void write_early_texts(void);
