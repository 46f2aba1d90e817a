/*
 * A recording holds all that the measuring side has told the linter about time: events, polls, the
 * ends of windows, and the moments of judgement. Played back, it gives the same account and the
 * same findings about time, with no GPU and no clock. Failures, spans, arguments and code are not
 * in it.
 *
 * It is text, with a record on each line. One function describes each kind of record, both for
 * writing and for reading.
 */
#pragma once

#include "analysis/run/run.h"
#include "analysis/run/watch/polls.h"

enum record_kind {
    RECORD_SETUP,
    RECORD_EVENT,
    RECORD_POLL,
    RECORD_FAULTS,
    RECORD_WINDOW,
    RECORD_JUDGE,
    RECORD_COUNTERS,
    RECORD_KINDS,
};

struct record {
    enum record_kind kind;
    union {
        struct run_setup setup;
        struct {
            struct event event;
            unsigned thread;
        };
        struct {
            struct poll poll;
            int ordinal;
        };
        struct {
            uint64_t at, faults; /* of managed memory */
            bool is_over;        /* for a judgement */
        };
        struct {
            struct counters counters;
            int counted_gpu;
        };
        struct work_end *work_ends; /* WINDOW_MARKERS of them */
    };
};

/* All zero is ready to write. */
struct recording {
    struct text lines; /* that have been written, and not yet taken away */
    uint64_t time;     /* each is given as the difference from the one before */
    struct known_object *objects;
    /* For reading. */
    const char *next;
    struct catalog *catalog;
    struct stack_tree stacks;
    struct work_end *work_ends;
    bool is_broken;
};

/* It takes NULL for `recording`. Without memory, the recording's `lines` are cut. */
void recording_write(struct recording *recording, struct record record);
/*
 * Reads the line at `next`, and adds what it names to `catalog`. Returns false at the end, and sets
 * `is_broken` if that is a line which it cannot read.
 */
bool recording_read(struct recording *recording, struct record *record);
