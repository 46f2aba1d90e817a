/* The idle time that each line of the program is blamed for. No moment is blamed on two. */
#pragma once

#include "analysis/run/resource.h"
#include "analysis/run/site.h"
#include "analysis/time/pace.h"
#include "analysis/time/stretches.h"

enum {
    MAX_CLAIMS = 2048
};

/* What lies on either side of a gap, which hints at what the host does in it. */
enum gap_shape {
    GAP_BETWEEN_KERNELS,
    GAP_BEFORE_UPLOAD,
    GAP_AFTER_DOWNLOAD,
    GAP_ROUND_TRIP,
    GAP_IN_GLOO,
    GAP_SHAPES,
};

struct copy_totals {
    uint64_t bytes, ns;
    uint64_t pinned_ns; /* the part in which the host's memory was pinned */
};

struct setup_totals {
    const struct site *site; /* the line's costliest call */
    enum resource resource;  /* that it makes */
    uint64_t made, freed, compiling_ns;
    uint64_t stamps_before,
        stamps; /* timing events before the first was made, and up to the last */
};

struct claim {
    UT_hash_handle hh;
    struct claim_key {
        const void *where; /* a Python file, or a site of native code; NULL if it is not known */
        int line;
        enum claim_kind kind;
    } key;
    const struct site *site; /* the first on its line */
    struct stretches stretches;

    /* For waits. */
    bool is_the_users;
    struct pace pace;
    const struct gpu_account *paced_gpu; /* the first that it waited for */
    const struct site *next_wait;        /* that would block in its place */
    uint64_t past_next_ns;               /* the part of its loss that came after that one */
    uint64_t blocked_ns;                 /* start-up too */
    uint64_t shared_out; /* the pipeline's: how much of that the findings here have taken */

    struct copy_totals large_copies;

    struct setup_totals setup;
    uint64_t calls, bytes; /* small copies, a pool's mappings and its size, or page faults */

    /* For the host's code. */
    const struct site *from, *to; /* the calls round its longest gaps; either may be NULL */
    unsigned from_seen;           /* in a row */
    uint64_t to_ns;               /* how far that call leads the others */
    uint64_t shapes_ns[GAP_SHAPES];
    double lengths;              /* of its gaps, each weighted by its idle time */
    uint64_t watched_ns, cpu_ns; /* within them */
    uint64_t traced_at_ns;       /* the loss at which its first call was last looked for */
    uint64_t short_gaps;         /* that ended here, and were blamed on launches */
};

struct claims {
    struct claim *table;
    struct stretches launches; /* gaps between short launches, anywhere */
    uint64_t dropped;
};

/* Adds the claim if it is new. `site` may be NULL. NULL if there is no room. */
struct claim *claim_at(struct claims *claims, struct site *site, enum claim_kind kind);
/* Whether the two are on one line. Either may be NULL. */
bool is_same_line(const struct site *a, const struct site *b);
/* NULL unless the same call has come before the line's gaps more than once. */
static inline const struct site *claim_from(const struct claim *claim)
{
    return claim->from_seen > 1 ? claim->from : NULL;
}

/* Where the gaps between short launches end most often; NULL if that is not known. */
const struct site *claims_busiest_launcher(const struct claims *claims);
