/* What the parts of the HIP probe share. */
#define _GNU_SOURCE
#include "probe.h"

#define AT(type, base, offset) (*(type *)((const char *)(base) + (offset)))

enum { HIP_CALLS = 5, MARKERS = 7, MARKER_NAMES = 9, CODE_OBJECTS = 10, ENTER = 1 };
/* From version 1.0 on it has a word more, before `kind`. */
typedef struct { uint64_t context, thread, correlation, words[5]; } callback_record;
typedef struct { uint64_t correlation, user_id; bool has_user_id; _Atomic bool is_awaited; } tag;
typedef struct { uint64_t id, name, registers; } symbol;

void on_callback(callback_record record, uint64_t *own, void *kind);
void note_use(void);
extern _Atomic bool asked;        /* by a recording inside the program */
extern _Atomic int64_t awaited;   /* launches since then whose kernels have not come */
tag take_tag(uint64_t correlation);
symbol symbol_of(uint64_t kernel);
