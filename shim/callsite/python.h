/*
 * The Python line that the calling thread is running, in CPython 3.10 to 3.15 and in free-threaded
 * 3.13 and 3.14. With any other, each call is counted as a gap. It needs no GIL: a thread's own
 * frames cannot change while that thread is in a C call, and no count is touched.
 */
#pragma once

#include <stdint.h>

#include "analysis/base/text.h"

struct python_line {
    const void *file; /* a str object, alive until the call returns; NULL outside Python */
    int line;
    int package_depth;
    uint64_t key; /* tells lines apart, and places within a package that one line leads to */
};

/* The innermost line of the program's own; failing that, the innermost. */
struct python_line python_find_line(void);
void python_add_file(struct text *out, const void *file);
