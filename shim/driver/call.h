/* One driver call on its way through the shim, and the little state that every call reads. */
#pragma once

#include <stdatomic.h>

#include "analysis/gpu/fit.h"
#include "analysis/run/resource.h"
#include "shim/driver/cuda_api.h"
#include "shim/os/compiler.h"

/* A stream as the run knows it. */
struct stream_ref {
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

    int carveout;
    struct dim cluster;
    enum limit_mode cluster_mode, shared_mode;
    void **arguments; /* may be NULL */
};

#define LAUNCH(f, gx, gy, gz, bx, by, bz, shared, stream, cooperative, parameters) \
    ((struct launch){f,                                                            \
                     {gx, gy, gz},                                                 \
                     {bx, by, bz},                                                 \
                     shared,                                                       \
                     stream,                                                       \
                     cooperative,                                                  \
                     CARVEOUT_DEFAULT,                                             \
                     .arguments = (parameters)})

struct call {
    const char *name;
    const void *caller;
    bool per_thread;    /* the NULL stream means the per-thread one */
    bool was_looked_up; /* the caller found it at run time, as a runtime does */
    CUresult status;

    /* From the hook's "before" to its "after". */
    uint64_t began; /* ticks */
    void *kept;
    struct site *site;     /* of a wait, found before it so that a hang can name it */
    uintptr_t graph;       /* the id of one that is launched; 0 if it is not known */
    size_t bytes;          /* that an allocation asks for */
    enum memory_home home; /* and of whose memory */
    int ordinal;           /* of that GPU, if the call names one; otherwise -1 */
    bool holds_lock;
    bool reads_arguments; /* of a launch whose turn has come */
    bool is_picked;       /* for a sample, whether or not it has got one */
    bool is_first;        /* of its configuration, on this thread */
    bool was_replaced;    /* the shim has done its work, so the driver is not called */
    CUdevice device;
    struct stream_ref ref;
};

/*
 * The driver's own work on a launch pushes the shim out of the nearest cache, so what a launch
 * costs is mostly the number of lines that it touches. All the shared state that it reads is in
 * this one.
 */
extern struct hot {
    _Alignas(CACHE_LINE) atomic_bool watching; /* a driver is loaded, and warplint is on */
    atomic_uint configuration_epoch;           /* see configurations.h */
    atomic_uint context_epoch;                 /* changes whenever a stream or a context ends */
    atomic_uint unload_epoch;                  /* counts calls of dlclose */
    atomic_int open_captures;                  /* may be too high, which costs only time */
    atomic_int window;                         /* see turns.h */
    union {
        struct {
            atomic_int traced;       /* see tracing.h */
            atomic_int marks_faults; /* see fault_marks.h */
        };
        _Atomic uint64_t wants_every_launch; /* either of those */
    };
    atomic_uint memory_epoch;    /* changes whenever an address may change its kind of memory */
    atomic_uint only_context;    /* see contexts.h */
    _Atomic uint64_t last_stamp; /* see queue.h */
    _Atomic uint64_t settings;   /* see configurations.h */
    CUresult (*get_context)(CUcontext *);
} hot __attribute__((visibility("hidden")));
_Static_assert(sizeof(hot) == CACHE_LINE, "a launch reads one line of shared state");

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
    /* The hook that is waiting for the driver, unless it is a warm launch. */
    struct driver_call {
        const void *frame;
        const volatile uintptr_t *mark; /* in that frame; it holds its own address */
    } driver_call;
};

/* Initial-exec, because the general model may allocate on first use. */
extern _Thread_local struct thread_local_state local __attribute__((tls_model("initial-exec")));
