/* When each operation of a context runs, given that a channel is a FIFO whose head blocks while
 * it waits for a dependency. Feed operations in the order in which the host issued them.
 *
 * An operation leaves its channel as it starts, so kernels overlap even on one. It waits for its
 * own stream, for events, and across the legacy barrier. Durations are taken as given, so the
 * contest for SMs is left out, as is the order among launches of one executable graph.
 *
 * Nothing here allocates or keeps a pointer: the caller owns the streams and events. Times are
 * microseconds, from any origin at or before the first operation. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "analysis/gpu/connections.h"
#include "analysis/gpu/gpu_load.h"

enum wait_cause {
    WAIT_NONE,    /* it could start as soon as the host had issued it */
    WAIT_STREAM,  /* earlier work of its own stream */
    WAIT_EVENT,   /* an event that its stream was told to wait for */
    WAIT_BARRIER, /* the barrier between the legacy stream and blocking streams */
};

/* The end of an operation, as something to wait for. An event is one; all zero is no wait. */
struct timeline_mark {
    double time_us;
    uint64_t tag;
    enum wait_cause cause;
};

/* The caller sets the first four fields and zeroes the last. The legacy stream has
 * assignment.legacy set. A per-thread stream is an ordinary blocking one. */
struct timeline_stream {
    int64_t id;
    int priority; /* as in CUDA: lower is more urgent */
    bool blocking;
    struct assignment assignment;
    struct timeline_mark tail;
};

struct timeline_op {
    enum stream_op op;
    struct timeline_stream *stream;
    struct timeline_mark *event; /* for OP_RECORD, OP_STAMP and OP_WAIT; may be NULL */
    double host_us;
    double fill;  /* the share of the GPU's block slots that it fills, 0..1 */
    uint64_t tag; /* the caller's name for it */
};

/* An operation that waits at the head of a FIFO. */
struct timeline_head {
    uint64_t tag;
    enum stream_op op;
    int64_t stream;
    int priority;
    struct timeline_mark waits_for;
};

struct timeline_result {
    int channel;     /* -1 if it uses none */
    double ready_us; /* when it had been issued and its real dependencies were met */
    double start_us, end_us;
    struct timeline_mark waits_for; /* the last of those dependencies, unless WAIT_NONE */
    double barrier_us;              /* how much later the legacy barrier made it ready */
    bool refuted; /* it was seen to end before the hold was over, so no hold is reported */

    double held_us; /* after ready_us, behind a blocked head; the rest is set only if not 0 */
    struct timeline_head head;
    bool had_room; /* by the operations fed so far: see timeline_had_room */
    bool inverted; /* the head's stream has a lower priority */
};

struct timeline_fifo {
    double clear_us; /* when the last blocked head goes */
    double end_us;   /* of the last operation */
    struct timeline_head head;
};

/* For asking what the same work would take in a better world. */
enum supposition {
    SUPPOSE_NOTHING,
    SUPPOSE_NO_SHARING, /* no operation is held behind another stream's */
    SUPPOSE_NO_BARRIER, /* the legacy stream is like any other */
};

struct timeline {
    enum supposition supposition;
    struct connections connections;
    double end_us; /* of all work so far: when a device synchronisation would return */
    struct timeline_mark legacy_tail, blocking_tail, destroyed_tail;
    struct timeline_fifo fifos[MAX_CHANNELS];
    struct gpu_load load;
};

/* Starts with an idle GPU and a copy of `connections`, which is new or a snapshot. */
void timeline_start(struct timeline *timeline, const struct connections *connections);

/* Runs an operation whose duration is known. */
struct timeline_result timeline_run(struct timeline *timeline, const struct timeline_op *op,
                                    double duration_us);

/* The same in two steps, for an operation whose end was observed. The first gives all but end_us.
 * The second must follow before the next operation, and corrects a start that is after the end. */
struct timeline_result timeline_begin(struct timeline *timeline, const struct timeline_op *op);
void timeline_end(struct timeline *timeline, const struct timeline_op *op,
                  struct timeline_result *result, double end_us);

/* Whether a held operation could have run during its hold. Work issued after it may have filled
 * the GPU too, so ask again once that is in; the last GPU_LOAD_SPANS operations are remembered. */
bool timeline_had_room(const struct timeline *timeline, const struct timeline_op *op,
                       const struct timeline_result *result);

/* When a synchronisation with the stream would return. For an event, that is its time_us. */
double timeline_stream_end(const struct timeline *timeline, const struct timeline_stream *stream);

/* A stream was created or destroyed during the timeline. Those from before need neither call. */
void timeline_create(struct timeline *timeline, struct timeline_stream *stream);
void timeline_destroy(struct timeline *timeline, struct timeline_stream *stream);
