/* preloading LIBRARY COMMAND... puts a sanitizer's runtime before the probes that are preloaded.
   It is linked statically, since those cannot be loaded without it. */
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <sys/personality.h>
#include <unistd.h>

int main(int count, char **words) {
    char *libraries;
    if (asprintf(&libraries, "%s:%s", words[1], getenv("LD_PRELOAD") ?: "") < 0) return 1;
    setenv("LD_PRELOAD", libraries, 1);
    personality(ADDR_NO_RANDOMIZE); /* the thread sanitizer needs its layout of memory */
    return execvp(words[2], words + 2);
}
