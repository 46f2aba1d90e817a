/* What the program's threads are doing while a GPU idles, as far as the system tells. */
#pragma once

#include "analysis/run/watch/polls.h"

/* All zero before the first reading. */
struct host_clocks {
    int thread;
    uint64_t at, cpu_ns, others_ns;
    enum host_state state;
    uint64_t asked_at; /* for that state */
};

/* `feeder` is the system's id of the thread that gave the GPU its latest work. */
struct host_reading host_state_read(struct host_clocks *last, int feeder);
