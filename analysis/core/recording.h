/* What a window holds, shared by the code that fills it and the code that judges it. */
#pragma once

#include "analysis/core/script.h"
#include "analysis/core/timeline.h"
#include "analysis/core/window.h"

enum {
    WINDOW_CALLS = 4096,
    WINDOW_STREAMS = 256,
    WINDOW_EVENTS = 1024,
};

struct recorded_call {
    enum script_call call;
    enum stream_op op;
    uint16_t stream, event; /* indices into the recording's tables */
    uint16_t probe;         /* from 1; 0 for none */
    float fill;
    uint64_t made_at, returned_at;
    const struct shape *shape;
};

struct recording {
    unsigned context;
    struct connections connections; /* as they were at the start */
    size_t call_count, stream_count, event_count;
    size_t judged_count; /* up to the last call that has a probe */
    bool full;
    struct timeline_stream streams[WINDOW_STREAMS];
    uint64_t events[WINDOW_EVENTS];
    struct recorded_call calls[WINDOW_CALLS];
};
