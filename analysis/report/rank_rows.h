/* What a report says of a process as one rank of a job. */
#pragma once

#include "analysis/run/process.h"
#include "analysis/run/ranks/delays.h"

/* A rank's steady time. Ranks keep step with each other, so the one that waits least is late. */
struct pace_of_rank {
    uint64_t steady_ns, steps;
    uint64_t compute_ns, host_ns, exposed_ns;
    bool is_untimed; /* so any of its busy time may be a wait, and all of it counts as exposed */
};

struct long_words {
    char s[LATEST_CALLS + 1];
};

bool is_a_rank(const struct run *run, const struct process *process);
struct pace_of_rank pace_of_rank(const struct run *run);
/* It tells the stages of a pipeline apart, where they make different calls. */
uint64_t role_of_rank(const struct communication *all);
bool is_hung(const struct run *run);
/* The oldest first. */
struct long_words letters_of(const struct membership *group);
struct long_words words_of_stack(const struct stack *stack);
