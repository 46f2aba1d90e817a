/*
 * Which hardware queue (connection, or channel) the driver gives each operation of a stream, as
 * inferred from CUPTI's channelID on an H200 with driver 580.
 *
 * There are three pools: compute, which also has memsets, graphs and timing events; copies in; and
 * copies out. A channel is blocked while it holds work that has not started.
 * 1. The legacy stream always uses its pool's first channel.
 * 2. A stream keeps its channel, blocked or not, until another stream has used it.
 * 3. Otherwise one more compute channel comes into service, if any is left. Of the even and the odd
 *    ones, the half with more unblocked channels is chosen, or in a tie the half that the latest
 *    operation did not use. The stream gets the least recently used unblocked channel there, or if
 *    all are blocked, the least recently used of the pool. The copy pools have no halves.
 * Creation order and priority play no part. The result depends on how far the GPU has got, so two
 * runs of one random script agree on only 60% of their channels. Where the GPU's progress is not
 * known, no channel is taken to be blocked.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define MAX_CONNECTIONS 32
#define DEFAULT_CONNECTIONS 8
#define DEFAULT_COPY_CONNECTIONS 4

enum stream_op {
    OP_KERNEL,
    OP_COPY_IN,
    OP_COPY_OUT,
    OP_COPY_DEVICE,
    OP_MEMSET,
    OP_GRAPH,
    OP_RECORD, /* of an event without timing */
    OP_STAMP,  /* record of a timing event */
    OP_WAIT,
};

enum pool_kind {
    POOL_COMPUTE,
    POOL_COPY_IN,
    POOL_COPY_OUT,
    POOL_KINDS,
    POOL_NONE = POOL_KINDS,
};

#define MAX_CHANNELS (POOL_KINDS * MAX_CONNECTIONS)

/* "a kernel", "a copy" */
const char *stream_op_words(enum stream_op op);

/* The channels first..first+count-1. Fields and masks index them from 0. */
struct channel_pool {
    int first, count;
    int open;   /* how many of them are in service */
    int latest; /* the one used last */
    uint64_t last_use[MAX_CONNECTIONS];
};

/* One a context. Holds no pointer, so a copy is a snapshot. */
struct connections {
    int count, copy_count;
    uint64_t clock;
    struct channel_pool pools[POOL_KINDS];
};

/* One a stream. All zero is a stream that has not been used. */
struct assignment {
    uint64_t last_use[POOL_KINDS];
    uint8_t index[POOL_KINDS];
    bool legacy; /* set by the caller: the legacy stream is never assigned another channel */
};

/* The value of CUDA_DEVICE_MAX_CONNECTIONS that is in effect: MPS has a default of its own. */
const char *connections_setting(const char *value, bool under_mps);

/* CUDA_DEVICE_MAX_CONNECTIONS as the driver reads it; NULL is unset. */
int connections_parse(const char *value);

/* Copy channels a direction, from CUDA_DEVICE_MAX_CONNECTIONS and
 * CUDA_DEVICE_MAX_COPY_CONNECTIONS. Setting the first to 8 is not the same as leaving it unset. */
int connections_parse_copies(const char *value, const char *copy_value);

/* A copy_count of 0 is the driver's default, with a count of 8 taken to mean "unset". */
void connections_start(struct connections *connections, int count, int copy_count);

enum pool_kind connections_pool(enum stream_op op);

/* The operation's channel: compute ones from 0, copy ones after those; -1 if it uses none.
 * `blocked` has a bit for each channel of the operation's pool that holds work not yet started. */
int connections_use_knowing(struct connections *connections, struct assignment *assignment,
                            enum stream_op op, uint32_t blocked);

/* The same, for a caller that cannot know how far the GPU has got. */
int connections_use(struct connections *connections, struct assignment *assignment,
                    enum stream_op op);

/* The stream was destroyed. */
void connections_release(struct connections *connections, struct assignment *assignment);
