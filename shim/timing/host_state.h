/* What the program's threads are doing while a GPU idles, as far as the system tells. */
#pragma once

#include "analysis/run/watch/polls.h"

/* All zero before the first reading. */
struct host_clocks {
    int thread;
    uint64_t at, cpu_ns, others_ns;
    double others_share; /* of a processor, lately */
    enum host_state state;
    uint64_t asked_at; /* for that state */
};

/* The last three are as in a host_question. */
struct host_reading host_state_read(struct host_clocks *last, int feeder, uint64_t works,
                                    uint64_t slot_ns);
