/* The small integers among a configuration's arguments, which the code rules need for its strides
 * and loops. Nothing else of a launch's arguments is kept. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "analysis/base/dim.h"

enum {
    MAX_KEPT_ARGUMENTS = 32,
    /* Configurations beyond this many keep none. */
    MAX_ARGUMENT_RECORDS = 4096,
};

struct launch_integers {
    struct dim grid;
    uint32_t known; /* a bit for each argument */
    int32_t values[MAX_KEPT_ARGUMENTS];
};

enum {
    EXAMPLE_LARGEST, /* the first launch seen with the most blocks */
    EXAMPLE_OTHER,   /* the latest that differed from it */
    EXAMPLES,
};

/* The host's threads write it while the helper reads. Whoever finds it busy goes on without. */
struct argument_record {
    atomic_bool is_busy;
    int count;
    struct launch_integers examples[EXAMPLES];
};

/* Values that are not known must be 0. */
void argument_record_add(struct argument_record *record, const struct launch_integers *launch);
/* Returns how many it copied. It takes NULL. */
int argument_record_copy(struct argument_record *record, struct launch_integers examples[EXAMPLES]);
