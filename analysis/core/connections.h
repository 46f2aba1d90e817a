/* Which hardware queue (connection, or channel) the driver gives each operation of a stream.
 * docs/connections.md has the rule and its measured accuracy. */
#pragma once

#include <stdint.h>

#define MAX_CONNECTIONS 32
#define DEFAULT_CONNECTIONS 8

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

/* One a context. Holds no pointer, so a copy is a snapshot. */
struct connections {
    int count;
    uint64_t clock;
    uint64_t last_use[MAX_CONNECTIONS];
};

/* One a stream. All zero is a stream that has not been used. */
struct seat {
    uint64_t last_use;
    int channel;
};

/* CUDA_DEVICE_MAX_CONNECTIONS as the driver reads it; NULL is unset. */
int connections_parse(const char *value);

/* A copy_count of 0 is the driver's default. */
void connections_start(struct connections *pool, int count, int copy_count);

/* The operation's channel: compute ones from 0, copy ones after those; -1 if it uses none. */
int connections_use(struct connections *pool, struct seat *seat, enum stream_op op);

/* The stream was destroyed. */
void connections_release(struct connections *pool, struct seat *seat);
