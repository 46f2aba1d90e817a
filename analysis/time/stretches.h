/*
 * When something recurs, and what it costs meanwhile. A loop may run for a moment in a long job,
 * or come round once an hour, so stretches are followed at several scales at once: at each, a
 * stretch ends with a pause that is long for that scale.
 */
#pragma once

#include <stdbool.h>

#include "analysis/time/units.h"

enum {
    SCALES = 4
};

/* How far a run has got. */
struct point {
    uint64_t at;
    uint64_t kernels;        /* that it has issued */
    uint64_t configurations; /* that it has met; they keep coming during start-up and compilation */
};

struct stretch {
    struct point first, last;
    uint64_t returns; /* occurrences with kernels since the one before, as in a loop */
    uint64_t lost_ns, polls;
    uint64_t latest_ns, largest_ns; /* lost in one return */
    uint64_t blocked_ns;            /* of the host */
};

/* All zero is empty. */
struct stretches {
    struct stretch current[SCALES];
    struct stretch costliest[SCALES]; /* of those that have ended */
    bool is_routine;                  /* the latest occurrence was no part of start-up */
    uint64_t lost_ns, blocked_ns;     /* in all routine occurrences */
    struct stretches *recent;         /* if set, it follows the same from a later start */
};

void stretches_occur(struct stretches *stretches, struct point now, uint64_t blocked_ns);
/* Charges the latest occurrence, unless that was start-up. `polls` is the evidence for it. */
void stretches_lose(struct stretches *stretches, uint64_t ns, uint64_t polls);

static inline uint64_t stretch_ns(const struct stretch *stretch)
{
    return between(stretch->first.at, stretch->last.at);
}

static inline uint64_t stretch_kernels(const struct stretch *stretch)
{
    return stretch->last.kernels - stretch->first.kernels;
}
