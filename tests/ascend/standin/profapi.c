#include "mspti.h"

#include <time.h>

reporter *prof_reporter;

u64 prof_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * 1000000000ull + now.tv_nsec;
}
