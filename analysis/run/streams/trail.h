/* The launches of one stream that are not known to have finished. */
#pragma once

#include "analysis/run/kernels/catalog.h"

enum {
    /* The driver's queue holds about half as many, so any older launch has finished. */
    LONGEST_TRAIL = 2048,
    MOST_TRAIL_STEPS = 64 * LONGEST_TRAIL, /* of all streams together */
};

struct trail_step {
    const struct configuration *configuration; /* NULL for a graph, or if it was not analysed */
    uint64_t grid_or_graph;                    /* 0 in the last case */
};

/* All zero is empty. */
struct trail {
    struct trail_step *steps; /* a ring */
    uint64_t room, count, done;
    uint64_t lost;     /* the steps before this one that are not done are not in the ring */
    uint64_t usual_ns; /* that one of its launches is expected to take */
    /* The thread that used the stream last, and the one before with where its work ended. */
    unsigned thread, thread_before;
    uint64_t handed_over_at;
};

/* `spent` counts the steps that all trails have room for. */
void trail_make_room(struct trail *trail, size_t *spent);
void trail_free(struct trail *trail, size_t *spent);
/* The thread has waited for the stream. Another may have launched meanwhile. */
void trail_note_wait(struct trail *trail, unsigned thread);

static inline void trail_note_thread(struct trail *trail, unsigned thread)
{
    if (trail->thread == thread)
        return;
    trail->thread_before = trail->thread;
    trail->thread = thread;
    trail->handed_over_at = trail->count;
}

/* After trail_note_thread. */
static inline void trail_add(struct trail *trail, struct trail_step step, uint64_t expected_ns,
                             size_t *spent)
{
    bool is_full = trail->count - trail->done >= trail->room;
    if (is_full && trail->room == LONGEST_TRAIL)
        trail->done++;
    else if (is_full)
        trail_make_room(trail, spent);
    if (trail->room)
        trail->steps[trail->count & (trail->room - 1)] = step;
    trail->count++;
    trail->usual_ns += expected_ns / 16 - trail->usual_ns / 16;
}

static inline void trail_finish(struct trail *trail, uint64_t count)
{
    trail->done = longer(trail->done, count);
}
