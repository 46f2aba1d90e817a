/*
 * The registers and stack of a running thread, copied by the kernel in a timer's interrupt. Each
 * sample has an event of its own: one that ran all the time would have to fire every millisecond to
 * be recent, and one that could be rearmed would need a descriptor.
 */
#pragma once

#include "shim/stacks/unwind.h"

struct perf_sample {
    struct registers registers;
    struct stack_copy stack;
};

/*
 * Good until the next call. NULL if the kernel refuses, if the thread does not run its own code
 * just now, or if the last attempt was too recent for the host to afford another.
 */
const struct perf_sample *perf_sample_take(int thread);
bool perf_samples_are_refused(void);
void perf_samples_after_fork(void);
