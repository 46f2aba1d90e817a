/* What the program's threads are doing while a GPU idles, as far as the system tells. */
#pragma once

#include "shim/timing/host_stack.h"

/* All zero before the first reading. */
struct host_clocks {
    int thread;
    uint64_t at, cpu_ns, others_ns;
    double others_share; /* of a processor, lately */
    enum host_state state;
    uint64_t asked_at; /* for that state */
};

/* It works out the question's `others_share` itself. */
struct host_reading host_state_read(struct host_clocks *last, struct host_question question);
