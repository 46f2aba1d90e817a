/* Who a process is, for its log and its report. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "analysis/run/site.h"

struct process {
    int pid;
    int rank;          /* -1 outside a parallel job */
    bool rank_is_task; /* it numbers a task or a pod, and all processes in that inherit it */
    char run[256];     /* the marks of each `warplint run` round it, innermost first; or empty */
    char job[128];     /* empty outside a job */
    char host[72];
    char program[256];
    uint64_t started; /* seconds since 1970 */
    uint64_t elapsed_ns;
    uint64_t clock_epoch_ns; /* nanoseconds since 1970 at which the run's clock read 0 */
    int driver_version;
    bool complete;
    uint64_t collectives;         /* launches of NCCL's kernels */
    const struct site *last_seen; /* may be NULL */
    struct stack *stack;          /* of a rank that has stopped giving its GPU work; or NULL */
};
