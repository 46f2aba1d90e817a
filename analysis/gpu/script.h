/* Reads a stream script, one line at a time. docs/kernels.md has the format. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "analysis/gpu/connections.h"

#define SCRIPT_LEGACY_STREAM 0
#define SCRIPT_PER_THREAD_STREAM (-1)

enum script_call {
    SCRIPT_NOTHING, /* a blank line or a comment */
    SCRIPT_CREATE,
    SCRIPT_DESTROY,
    SCRIPT_ENQUEUE, /* puts `op` on a stream */
    SCRIPT_SYNC,
    SCRIPT_QUERY,
    SCRIPT_EVSYNC,
    SCRIPT_EVQUERY,
    SCRIPT_DEVSYNC,
    SCRIPT_SLEEP,
};

/* Fields that the call does not have are zero. */
struct script_line {
    enum script_call call;
    enum stream_op op;
    int64_t stream;
    int64_t event;
    double micros;
    double fill; /* as in the timeline; a script's kernel is one warp, and fills nothing */
    bool non_blocking;
    int priority;
    bool has_host_us;
    double host_us;
};

/* Returns NULL, or the cause if the line is malformed. The text needs no terminator. */
const char *script_parse(const char *text, size_t length, struct script_line *line);
