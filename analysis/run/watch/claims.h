/*
 * A claim is a line of the program with one way in which it can keep the GPU idle. What it has cost
 * is in the profile, under its number. This holds the places that its finding names.
 */
#pragma once

#include "analysis/run/resource.h"
#include "analysis/run/site.h"
#include "analysis/run/stacks/tree.h"
#include "analysis/time/pace.h"
#include "analysis/time/tally.h"

/* How far a run has got. */
struct point {
    uint64_t at;
    uint64_t kernels;        /* that it has issued */
    uint64_t configurations; /* that it has met; they keep coming during start-up and compilation */
    uint64_t slot_ns;        /* of the polls, which cannot see a line come round more often */
    uint64_t launches;       /* of kernels and graphs */
};

struct claim {
    UT_hash_handle hh;
    struct claim_key {
        const void *where; /* a Python file, a site, a function or a stack; NULL if not known */
        int line;
        enum claim_kind kind;
    } key;
    uint16_t subject;
    const struct site *site; /* the first on its line */

    uint64_t first_at; /* of its occurrences */
    struct point last;
    bool is_routine;  /* the run had launched kernels since the one before, and no new one */
    uint8_t scale;    /* of its latest turn */
    uint64_t returns; /* that were routine */
    struct turn_streak streaks[SCALES]; /* the latest */
    uint64_t turn_lost_ns;              /* in its latest turn */
    uint64_t lost_ns;                   /* ever, which says what it is worth to find out more */

    /* For waits. */
    bool is_the_users;
    int paced_gpu;                /* the first that it waited for */
    struct pace *pace;            /* NULL until it has come round */
    const struct site *next_wait; /* that would block in its place */

    /* For set-up calls and pools. */
    struct made {
        const struct site *site; /* the line's costliest call */
        enum resource resource;  /* that it makes */
        uint64_t count;
        /* Timing events before the first was made, and from then up to the last. */
        uint64_t stamps_before, stamps;
    } made;
    uint64_t pool_bytes;

    /* For what stacks show. */
    struct claim *pool; /* the one for its whole cause; NULL for that itself, and for compilation */
    const struct claim *leader; /* of a pool: the one whose place its warning gave */
    const struct stack *caller; /* of plain code: the user's line that first called its function */

    /* For the host's code, where there are no stacks. */
    const struct site *from;       /* the call before its gaps; may be NULL */
    unsigned from_seen;            /* in a row */
    uint64_t watched_ns, awake_ns; /* within its latest gaps */
    uint64_t traced_at_ns;         /* the loss at which its first call was last looked for */
    uint64_t turn_kernels;         /* in its latest turn */
};

struct claims {
    struct claim *table;
    struct claim *launches; /* the one of CLAIM_LAUNCHES; NULL before it is needed */
    uint64_t dropped;
};

/* Adds the claim if it is new. `site` may be NULL. NULL if memory is short. */
struct claim *claim_at(struct claims *claims, struct site *site, enum claim_kind kind);
/* The one that idle time at this stack belongs to. NULL if memory is short. */
struct claim *claim_of_stack(struct claims *claims, struct stack *stack);
/* The line has come round, and has held the host for `blocked_ns`. `tally` is its own. */
void claim_occur(struct claim *claim, struct tally *tally, struct point now, uint64_t blocked_ns);
/* Whether the two are on one line. Either may be NULL. */
bool is_same_line(const struct site *a, const struct site *b);

static inline bool has_named_cause(const struct claim *claim)
{
    return claim->key.kind == CLAIM_STACK && claim->key.line != CAUSE_CODE;
}

/* NULL unless the same call has come before the line's gaps more than once. */
static inline const struct site *claim_from(const struct claim *claim)
{
    return claim->from_seen > 1 ? claim->from : NULL;
}
