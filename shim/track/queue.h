/*
 * The event queue, from a hook to the linter. Each thread appends events to a ring of its own, and
 * the helper thread merges the rings by time. A thread whose ring is full does the merging itself,
 * so no event is ever lost.
 */
#pragma once

#include "analysis/pipeline/pipeline.h"
#include "shim/os/clock.h"
#include "shim/process/lifecycle.h"
#include "shim/track/threads.h"

void queue_start(const struct start *start);
/* Locks the linter and brings it up to date. Make no driver call and no I/O until close_linter. */
struct linter *open_linter(void);
/* The same, but it leaves the events that have come since in their rings. */
void reopen_linter(void);
void close_linter(void);
/* Counts the events merged so far; the linter must be open. */
uint64_t queue_position(void);

void queue_after_fork(void);
RARE void queue_half_full(struct thread *thread);

/* Without -mprfchw the builtin fetches for reading, which leaves the costly half to the store. */
ALWAYS_INLINE void prefetch_to_write(const void *address)
{
#ifdef __x86_64__
    __asm__("prefetchw %0" : : "m"(*(const char *)address));
#else
    __builtin_prefetch(address, 1);
#endif
}

/* Fill the event in place: copying one from the stack would wait for the driver's slow stores. */
ALWAYS_INLINE struct event *queue_next(struct thread *thread)
{
    return &thread->ring[atomic_load_explicit(&thread->written, memory_order_relaxed) &
                         thread->ring_mask];
}

ALWAYS_INLINE void queue_commit_at(struct thread *thread, uint64_t ticks)
{
    uint64_t written = atomic_load_explicit(&thread->written, memory_order_relaxed);
    thread->ring[written & thread->ring_mask].time = ticks;
    atomic_store_explicit(&thread->written, ++written, memory_order_release);
    /* The helper read these lines last. Fetching one now saves a stall in a later launch. */
    prefetch_to_write(&thread->ring[(written + 2) & thread->ring_mask]);
    if (!(written & thread->half_mask))
        queue_half_full(thread);
}

/* Stamps are even, so an odd one can stand for "some time after that". */
static inline void queue_commit_stamped(struct thread *thread, uint64_t ticks)
{
    ticks &= ~UINT64_C(1);
    atomic_store_explicit(&hot.last_stamp, ticks, memory_order_relaxed);
    queue_commit_at(thread, ticks);
}

static inline void queue_commit(struct thread *thread)
{
    queue_commit_stamped(thread, clock_ticks());
}

/* Reading the counter just after a launch costs 60 ns, and a warm launch needs only its order. */
ALWAYS_INLINE void queue_commit_unstamped(struct thread *thread)
{
    queue_commit_at(thread, atomic_load_explicit(&hot.last_stamp, memory_order_relaxed) + 1);
}

static inline void queue_add(struct thread *thread, struct event event)
{
    *queue_next(thread) = event;
    queue_commit(thread);
}
