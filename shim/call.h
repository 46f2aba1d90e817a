/* One driver call on its way through the shim, and the little state that every call reads. */
#pragma once

#include <errno.h>
#include <stdatomic.h>

#include "analysis/core/launch.h"
#include "shim/cuda_api.h"

enum {
    CACHE_LINE = 64
};

/* A stream as the ledger knows it. */
struct lane {
    uintptr_t stream;
    unsigned context; /* NO_CONTEXT if unknown */
};

/* A launch as the host gave it. */
struct launch {
    CUfunction function; /* or a CUkernel */
    struct dim grid, block;
    uint32_t dynamic_shared;
    CUstream stream;
    bool cooperative;
    bool dependent; /* it may overlap the kernel before it */
    int carveout;
    struct dim cluster;
};

#define LAUNCH(f, gx, gy, gz, bx, by, bz, shared, stream, cooperative) \
    ((struct launch){                                                  \
        f, {gx, gy, gz}, {bx, by, bz}, shared, stream, cooperative, false, CARVEOUT_DEFAULT})

struct call {
    const char *name;
    const void *caller;
    bool per_thread; /* the NULL stream means the per-thread one */
    CUresult status;

    /* From the hook's "before" to its "after". */
    uint64_t began; /* ticks */
    void *kept;
    bool holds_lock;
    struct lane lane;
};

/*
 * The driver's own work on a launch pushes the shim out of the nearest cache, so what a launch
 * costs is mostly the number of lines that it touches. All the shared state that it reads is in
 * this one.
 */
extern struct hot {
    _Alignas(CACHE_LINE) atomic_bool watching; /* a driver is loaded, and warplint is on */
    atomic_uint shape_epoch;                   /* see shapes.h */
    atomic_uint context_epoch;                 /* changes whenever a stream or a context ends */
    atomic_uint unload_epoch;                  /* counts calls of dlclose */
    atomic_int open_captures;                  /* may be too high, which costs only time */
    atomic_int window;                         /* see probes.h */
    atomic_uint only_context;                  /* see contexts.h */
    _Atomic uint64_t last_stamp;               /* see journal.h */
    CUresult (*get_context)(CUcontext *);
} hot __attribute__((visibility("hidden")));

/* Kept this small because every thread of every process pays for it, CUDA or not. */
struct thread_local_state {
    struct thread *thread;
    /* The runtime call that is in progress, where the runtime is a shared library. */
    struct label {
        const char *name;
        const void *caller;
    } label;
    struct label launch_label; /* the latest, which may be over: only the stack can tell */
    /* Within a watched call. Calls made from there are the driver's own, or ours. */
    bool inside;
};

/* Initial-exec, because the general model may allocate on first use. */
extern _Thread_local struct thread_local_state local __attribute__((tls_model("initial-exec")));

static inline void restore_errno(const int *saved)
{
    errno = *saved;
}

/* The host must find errno as the driver alone would have left it. Holds to the end of the block.
 */
#define KEEP_ERRNO __attribute__((cleanup(restore_errno), unused)) const int saved_errno = errno

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define RARE __attribute__((cold))
