/* What the system says that a thread is doing at this moment. */
#pragma once

#include "analysis/run/watch/polls.h"

struct thread_state {
    enum host_state state;
    /* These are 0 where the system does not tell, as in a sandbox. */
    uintptr_t lock; /* the address on which it is blocked */
    int joined;     /* the thread whose end it waits for */
};

struct thread_state thread_state(int thread);
/* The letter that follows the name in a `stat` file, or 0. */
char state_in(const char *stat);
