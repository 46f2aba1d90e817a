/* The work of a few windows, kept for the timeline: those in which it was delayed the most. */
#pragma once

#include "analysis/base/short_names.h"
#include "analysis/gpu/connections.h"
#include "analysis/run/kernels/catalog.h"

enum {
    KEPT_WINDOWS = 4,
    KEPT_WORK = 128,
};

struct kept_work {
    const struct kernel *kernel; /* may be NULL */
    enum stream_op op;
    int connection;
    uint64_t stream, behind_stream;
    uint64_t started_at, running_at, done_at; /* the first is modelled */
    uint64_t held_ns, barrier_ns;             /* just before it started */
};

struct kept_window {
    int device;
    uint64_t began_at, delay_ns;
    size_t count, left_out;
    struct kept_work work[KEPT_WORK];
};

/* All zero is empty. */
struct kept_windows {
    size_t count;
    struct kept_window *rows[KEPT_WINDOWS];
};

struct work_name {
    char s[4 * SHORT_NAME + 1];
};

struct work_name name_of_work(const struct kept_work *work);
/* Keeps the part round the longest delay, unless it is the least of the windows. */
void kept_windows_offer(struct kept_windows *kept, int device, uint64_t began_at,
                        const struct kept_work *work, size_t count);
