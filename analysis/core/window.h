/*
 * A short stretch of one context's work, each piece of it followed by a probe that tells when it
 * ended. That is what the stream rules need, and cannot have for every launch.
 *
 * An event's `probe` is the window's generation and the probe's number from 1.
 */
#pragma once

#include "analysis/core/streams.h"

enum {
    WINDOW_PROBES = 1000,
    PROBE_BITS = 10,
    PROBE_MASK = (1 << PROBE_BITS) - 1,
    GENERATIONS = 1 << (16 - PROBE_BITS),
    MAX_HOLDS = 64,
};

/* The work ended between these times. */
struct sighting {
    uint64_t running_at; /* 0 if it was never seen unfinished */
    uint64_t done_at;    /* 0 if it was never seen finished */
};

/* One stream's waits behind another, over all windows. */
struct hold {
    uint64_t stream, behind_stream;
    int connection;
    uint64_t count, ns;
    const struct kernel *kernel, *behind_kernel; /* may be NULL */
};

struct window {
    unsigned generation;
    struct recording *recording; /* NULL between windows */
    uint64_t watched_ns;
    struct hold holds[MAX_HOLDS];
    size_t hold_count;
};

struct ledger;

/* Call before the operation is given its connection. */
void window_add_work(struct window *window, const struct streams *streams,
                     const struct stream *stream, const struct event *event, enum stream_op op);
/*
 * For the wait within a copy or a memset. Its work was added as of its return, and without this the
 * time before that would seem to be the host's own.
 */
void window_add_slow_copy(struct window *window, const struct event *event);
void window_add_wait(struct window *window, const struct stream *stream, const struct event *event);
/* Judges the window, and moves to the next generation. `name_of` gives a kernel's name for a
 * message. */
void window_finish(struct ledger *ledger, const struct sighting sightings[WINDOW_PROBES],
                   void (*name_of)(struct text *, const struct kernel *));
