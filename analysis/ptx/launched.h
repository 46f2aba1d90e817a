/* The branch analysis of the kernels that a report says were launched. */
#pragma once

#include <jansson.h>

#include "analysis/ptx/divergence.h"

/* The files that have been read, and the results so far. */
struct launched;

struct launched_verdict {
    const json_t *configuration; /* the first of the kernel's with this block */
    struct dim block;
    uint64_t launches; /* with this block, those in graphs included */
    struct branch_verdict about;
};

struct launched_result {
    LIST_OF(struct launched_verdict) verdicts; /* the caller frees the items */
    char not_analysed[320];                    /* why; empty if every block shape was analysed */
};

struct launched *launched_open(void);
void launched_close(struct launched *launched);
/*
 * `kernel` is an element of a report's "kernels", and `folder` is where that report lies. The code
 * is sought where the kernel's "image" says, and then in the library of its "site".
 */
struct launched_result launched_analyse(struct launched *launched, const json_t *kernel,
                                        const char *folder);
