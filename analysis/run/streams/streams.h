/* The contexts and streams of a run, with each stream's modelled connection. */
#pragma once

#include "analysis/gpu/connections.h"
#include "analysis/run/event.h"
#include "analysis/run/streams/trail.h"

enum {
    MAX_LIVE_STREAMS = 4096,
    MAX_ENDED_STREAMS = 256, /* later ones fold into `other` */
};

struct stream {
    UT_hash_handle hh;
    struct stream_key {
        uintptr_t context;
        uintptr_t handle;
    } key;
    struct stream *next_ended;
    uint64_t id; /* from 1, in order of first appearance */
    int device;
    bool creation_seen;
    bool non_blocking;
    int priority;

    struct assignment assignment;
    int connection;       /* of its last compute work; -1 before the first */
    uint32_t connections; /* a bit for each that it has used */
    uint64_t last_issue;  /* number of its last operation in its context */
    uint64_t finished;    /* its operations up to this number are known to have finished */

    uint64_t works, works_seen_done; /* of any kind, and those that a poll found finished */

    struct trail trail;
    /* The watchdog's: its last signs of progress, and since when they have not changed. */
    uint64_t progress, stuck_since;
    bool is_hung;

    uint64_t threads; /* a bit for each thread that has used it */
    uint64_t used_at;

    uint64_t launches, syncs, blocked_ns;
    uint64_t filling_launches; /* of at least a whole wave */
};

struct context {
    const struct gpu *gpu;
    struct connections connections;
    uint64_t issued;
    uint64_t finished;     /* by the last device synchronisation */
    unsigned stream_count; /* live ones, with the legacy stream once it is used */
    uint64_t side_work_at; /* of its last work off the legacy stream; 0 if there was none */
    struct stream_key last_user[MAX_CONNECTIONS];
};

struct streams {
    int connection_count, copy_connection_count;
    const struct gpu *gpus[MAX_GPUS];
    size_t gpu_count;
    struct context *contexts[MAX_CONTEXTS + 1];
    int side_streams[MAX_GPUS]; /* live ones other than legacy streams, by ordinal */
    struct stream *live;
    struct stream *ended;
    struct stream *recent;
    size_t ended_count;
    struct stream other;
    uint64_t seen;
    uint64_t untracked;
    size_t trail_steps;
    uint64_t shared_issues; /* operations that took the connection of a stream that may be busy */
};

void streams_start_context(struct streams *streams, unsigned context, const struct gpu *gpu);
void streams_end_context(struct streams *streams, unsigned context);
/* NULL if there is none. */
struct stream *streams_find(const struct streams *streams, struct stream_key key);
/* Adds a stream on first sight. Returns `other` for one that cannot be tracked. */
struct stream *streams_get(struct streams *streams, unsigned context, uintptr_t handle);
void streams_create(struct streams *streams, const struct event *event);
void streams_destroy(struct streams *streams, unsigned context, uintptr_t handle);
void streams_issue(struct streams *streams, struct stream *stream, enum stream_op op,
                   unsigned thread, uint64_t time);
/* A stream whose creation was not seen is taken not to be. */
bool stream_is_blocking(const struct stream *stream);

/* Whether it has had work since the host last waited for it. */
bool stream_may_be_busy(const struct streams *streams, const struct stream *stream);

/* The streams that have had work since they were last waited for. */
struct busy_streams {
    unsigned own, foreign; /* by whether the thread has ever used them */
    uint64_t an_id;        /* of one of its own */
    bool fills_the_gpu;    /* most of that one's kernels do */
};

struct busy_streams streams_busy(const struct streams *streams, unsigned context, unsigned thread);
/* For each context, how many of its streams have had work from `since` on. */
void streams_count_used(const struct streams *streams, uint64_t since,
                        unsigned counts[MAX_CONTEXTS]);
/* Which contexts had work off the legacy stream within `span` of the last one that had any. */
void streams_mark_at_work(const struct streams *streams, uint64_t span, bool at_work[MAX_CONTEXTS]);
/* How many created streams of one GPU ran mostly kernels that fill it alone. */
size_t streams_filling(const struct streams *streams);
