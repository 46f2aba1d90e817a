/*
 * A short stretch of one context's work, each piece of it followed by a marker that tells when it
 * ended. That is what the stream rules need, and cannot have for every launch.
 *
 * An event's `marker` is the window's generation and the marker's number from 1.
 */
#pragma once

#include "analysis/gpu/script.h"
#include "analysis/gpu/timeline.h"
#include "analysis/run/history/windows.h"
#include "analysis/run/streams/streams.h"

enum {
    WINDOW_MARKERS = 1000,
    MARKER_BITS = 10,
    MARKER_MASK = (1 << MARKER_BITS) - 1,
    GENERATIONS = 1 << (16 - MARKER_BITS),
    MAX_HOLDS = 64,
    WINDOW_CALLS = 4096,
    WINDOW_STREAMS = 256,
    WINDOW_EVENTS = 1024,
};

/*
 * Work that the model does not know, such as a host function, comes as a wait for one of these
 * events. It may delay anything after it, so the rest of a window is not judged.
 */
#define UNMODELLED_IN_STREAM UINTPTR_MAX
#define UNMODELLED_IN_CONTEXT (UINTPTR_MAX - 1)

/* A context's unmodelled work that may not have ended, and so also spoils a window that follows. */
struct unmodelled {
    uint64_t issued_at; /* of the latest; 0 if there is none */
    uint64_t stream;    /* 0 if it is in several */
};

/* The work ended between these times. */
struct work_end {
    uint64_t running_at; /* 0 if it was never seen unfinished */
    uint64_t done_at;    /* 0 if it was never seen finished */
};

/* One stream's waits behind another, over all windows. */
struct hold {
    uint64_t stream, behind_stream;
    int connection;
    uint64_t count, ns;
    const struct kernel *kernel, *behind_kernel; /* may be NULL */
    bool is_past;                                /* one of the streams has been destroyed */
};

struct recorded_call {
    enum script_call call;
    enum stream_op op;
    uint16_t stream, event; /* indices into the tables of struct window_calls */
    uint16_t marker;        /* from 1; 0 for none */
    bool is_guess;          /* a wait that counts only if the GPU did finish just then */
    float fill;
    uint64_t made_at, returned_at;
    const struct configuration *configuration;
};

struct window_calls {
    unsigned context;
    struct connections connections; /* as they were at the start */
    size_t call_count, stream_count, event_count;
    size_t judged_count;   /* up to the last call that has a marker */
    size_t modelled_count; /* the calls before any unmodelled work */
    bool full;
    struct timeline_stream streams[WINDOW_STREAMS];
    uint64_t events[WINDOW_EVENTS];
    struct recorded_call calls[WINDOW_CALLS];
};

struct window {
    unsigned generation;
    struct window_calls *noted; /* NULL between windows */
    uint64_t watched_ns;
    struct hold holds[MAX_HOLDS];
    size_t hold_count;
    struct kept_windows kept;
    struct unmodelled unmodelled[MAX_CONTEXTS + 1];
};

/* Call before the operation is given its connection. */
void window_add_work(struct window *window, const struct streams *streams,
                     const struct stream *stream, const struct event *event, enum stream_op op);
/*
 * For the wait within a copy or a memset. Its work was added as of its return, and without this the
 * time before that would seem to be the host's own.
 */
void window_add_slow_copy(struct window *window, const struct event *event);
void window_add_wait(struct window *window, const struct stream *stream, const struct event *event);
