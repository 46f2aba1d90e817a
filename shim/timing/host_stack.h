/*
 * One sample of the host while a GPU idles: the stack of the thread that feeds it, then a mark for
 * what holds that thread up, and then the stack of any thread that it waits for.
 */
#pragma once

#include "analysis/run/watch/polls.h"
#include "shim/process/lifecycle.h"

void host_stack_start(const struct start *start);
void host_stack_after_fork(void);
/* False with WARPLINT_STACKS=0, and once a sandbox has refused. */
bool host_stacks_are_read(void);

struct host_question {
    int feeder;     /* the system's id of the thread that gave the GPU its latest work */
    uint64_t works; /* that the GPU has been given */
    uint64_t slot_ns;
    const struct site *last_call; /* to that GPU; may be NULL */
    double others_share;          /* of a processor, that the other threads have lately used */
};

/* NULL if there is none to be had. Only the helper may ask. */
struct stack *host_stack_read(struct host_question question);
