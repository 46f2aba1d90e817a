/* What the shim keeps for each thread that uses CUDA. Records are reused, never freed. */
#pragma once

#include "analysis/run/event.h"
#include "shim/driver/call.h"

enum {
    MAX_THREADS = 1024,
    /* Later threads' rings start small, and grow when they fill up, while large ones are left. */
    EARLY_THREADS = 16,
    FIRST_RING_EVENTS = 256,
    RING_EVENTS = 4096,
    LARGE_RINGS = 16,
    CONTEXT_CACHE = 128,
    ADDRESS_CACHE = 64,
};

struct thread {
    /* Only the owner writes these. */
    _Atomic uint64_t written;
    uintptr_t own_stream; /* the key of its per-thread stream; 0 until that is used */
    struct configuration_cache {
        struct configuration_entry *entries;
        uint32_t epoch; /* of all its entries; 0 while there is no table */
        uint16_t mask, used;
        struct configuration_entry *latest, *expected;
    } configurations;
    uint32_t ring_mask, half_mask; /* it writes these with the linter open */
    _Atomic uint8_t launching; /* 1 + the context, while a launch that may block is in the driver */
    bool owes_event;           /* the one that it picked to follow had no place in the table */
    uint64_t random;

    /* Of the latest capture that it began; see captures.h. */
    struct own_capture {
        _Atomic uintptr_t stream; /* 0 once it has ended, which another thread may do */
        struct recipe {
            uint64_t fingerprint; /* of each launch's configuration and grid, in order */
            uint32_t launches;
        } recipe;
        CUgraph graph;
        unsigned graph_edits;
        uint64_t fingerprint_before;
        unsigned repeats;  /* how many captures in a row had that */
        bool wants_stacks; /* so its launches keep off the warm path */
    } capture;

    struct known_stacks *stacks;
    struct context_entry {
        const void *handle; /* a stream's or a context's */
        uint32_t epoch;
        uint32_t context;
    } contexts[CONTEXT_CACHE];
    struct address_entry {
        CUdeviceptr address;
        uint32_t epoch;
        uint32_t memory;
    } addresses[ADDRESS_CACHE];

    /* For the watchdog: the watched call that it is in, with its place if that is known. */
    _Atomic(const char *) call;
    _Atomic(const struct site *) call_site, last_site;
    atomic_uint calls; /* the watched ones that it has begun */
    /* The driver's latest line about an error on this thread, and the error that followed it. */
    char reason[200];
    int reason_status;
    bool is_in_product; /* a call to cuBLAS */
    bool is_asking;     /* the shim itself, while that reason is still wanted */

    /* Other threads write these; `read`, only the holder of the linter. */
    _Alignas(CACHE_LINE) _Atomic uint64_t read;
    atomic_bool taken;
    atomic_int open_captures; /* that it began */
    unsigned number;
    atomic_int id;     /* the system's */
    bool is_gloos;     /* by its name, it runs the collectives of PyTorch's gloo backend */
    bool is_autograds; /* likewise, it runs PyTorch's backward passes */
    bool is_in_nccl;
    atomic_bool is_in_mpi; /* within a call that waits for other ranks */
    struct thread *next;

    _Alignas(CACHE_LINE) struct event ring[RING_EVENTS];
};

struct thread *threads_first(void);
struct thread *thread_enrol(void);
void threads_after_fork(void);

/* Starts the session on first use. NULL if this thread cannot be tracked. */
static inline struct thread *this_thread(void)
{
    return local.thread ? local.thread : thread_enrol();
}

/* The calling thread if the call succeeded and can be recorded; otherwise NULL. */
static inline struct thread *recorder_of(const struct call *call)
{
    return call->status == CUDA_SUCCESS ? this_thread() : NULL;
}

ALWAYS_INLINE void note_in_call(const char *name, const struct site *site)
{
    if (!local.thread)
        return;
    atomic_store_explicit(&local.thread->call_site, site, memory_order_relaxed);
    atomic_store_explicit(&local.thread->call, name, memory_order_relaxed);
    if (name)
        atomic_store_explicit(&local.thread->calls, local.thread->calls + 1, memory_order_relaxed);
}

/* A launch into a full queue blocks with the driver's lock held, and so would a poll. */
ALWAYS_INLINE void note_launching(struct thread *thread, unsigned context)
{
    atomic_store_explicit(&thread->launching, (uint8_t)(context + 1), memory_order_relaxed);
}

ALWAYS_INLINE void note_launched(struct thread *thread)
{
    atomic_store_explicit(&thread->launching, 0, memory_order_relaxed);
}
