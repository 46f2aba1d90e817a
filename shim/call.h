/* One driver call on its way through the shim. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "shim/cuda_api.h"

struct call {
    const char *name;
    const void *caller;
    bool per_thread; /* the NULL stream means the per-thread one */
    CUresult status;
    uint64_t began; /* ticks, if the hook asked for it */
    void *kept;     /* from the hook's "before" to its "after" */
};

/* Kept this small because every thread of every process pays for it, CUDA or not. */
struct thread_local_state {
    struct thread *thread;
    /* The runtime call that is in progress, where the runtime is a shared library. */
    const char *label;
    const void *label_caller;
    /* Within a watched call. Calls made from there are the driver's own, or ours. */
    bool inside;
};

/* Initial-exec, because the general model may allocate on first use. */
extern _Thread_local struct thread_local_state local __attribute__((tls_model("initial-exec")));
