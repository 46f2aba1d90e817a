/* What is counted beside the time: how often a line of the program came round, and what it did. */
#pragma once

#include "analysis/gpu/gpu.h"
#include "analysis/time/units.h"

/*
 * A loop may run for a moment in a long job, or come round once an hour. So the time from one of a
 * line's occurrences to the next, a turn, is counted under one of these scales, by its length.
 */
enum {
    SCALES = 4
};

static inline unsigned scale_of(uint64_t turn_ns)
{
    return (unsigned)((turn_ns > 20 * MILLISECOND) + (turn_ns > 500 * MILLISECOND) +
                      (turn_ns > 12 * SECOND));
}

struct turns {
    uint64_t returns; /* those with kernels in them, as in a loop */
    uint64_t ns, kernels;
    uint64_t blocked_ns; /* of the host, in the line's calls */
    uint64_t launches;   /* of kernels and graphs: a graph is one, however many kernels it has */
};

/* Turns in a row, with no new kernel or turn of a larger scale among them. */
struct turn_streak {
    uint64_t returns, ns, kernels;
};

struct copy_totals {
    uint64_t count, bytes, ns;
    uint64_t pinned_ns; /* the part in which the host's memory was pinned */
};

enum {
    /* Polls see only some of the shorter gaps, so each one that is seen stands for a fraction more.
     */
    PARTS_OF_A_GAP = 1000
};

/* The counts of one subject: a line, a GPU or a region. Every member is a uint64_t. */
struct tally {
    struct turns turns[SCALES]; /* in which no new kernel appeared, as they do during start-up */
    uint64_t blocked_ns;        /* start-up too */
    uint64_t calls, bytes;      /* small copies, a pool's mappings, or page faults */
    struct copy_totals large_copies; /* for a GPU, those outside loops */
    uint64_t past_next_ns;           /* idle time that a wait took although another came after it */
    struct {
        uint64_t made, freed, compiling_ns;
    } setup;
    struct {
        uint64_t ns;
        uint64_t parts;      /* their number, in PARTS_OF_A_GAP */
        uint64_t short_ones; /* that ended here, and were blamed on launches */
    } gaps;
    uint64_t longest_copies_ns; /* what a GPU's copies take at the most */
    struct region_time {
        uint64_t wall_ns, busy_ns;
    } region;

    /* These are not added up: the largest value stands. */
    struct peaks {
        struct turn_streak streaks[SCALES];
        uint64_t lost_ns[SCALES]; /* in one turn */
    } peaks;
};

/* A tally's number in the profile. Each GPU and each region has one, and the lines come after. */
enum {
    NO_SUBJECT,
    MAX_REGIONS = 64,
    FIRST_GPU = 1,
    FIRST_REGION = FIRST_GPU + MAX_GPUS,
    FIRST_LINE = FIRST_REGION + MAX_REGIONS,
    LAST_SUBJECT = UINT16_MAX,
};
