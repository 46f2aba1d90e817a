/*
 * The way from a hook to the ledger. Each thread appends events to a ring of its own, and the
 * helper thread merges the rings by time. A thread whose ring is full does the merging itself, so
 * no event is ever lost.
 */
#pragma once

#include "analysis/core/ledger.h"
#include "shim/clock.h"
#include "shim/threads.h"

void journal_start(const struct ledger_setup *setup);
/* Locks the ledger and brings it up to date. Make no driver call and no I/O until journal_close. */
struct ledger *journal_open(void);
void journal_close(void);
/* Counts the events merged so far; the ledger must be open. */
uint64_t journal_position(void);
/* Safe from anywhere, even before the start. */
void journal_note_gap(enum gap gap);
void journal_note_lost_launch(void);
void journal_after_fork(void);
RARE void journal_half_full(struct thread *thread);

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
ALWAYS_INLINE struct event *journal_next(struct thread *thread)
{
    return &thread
                ->ring[atomic_load_explicit(&thread->written, memory_order_relaxed) % RING_EVENTS];
}

ALWAYS_INLINE void journal_commit(struct thread *thread)
{
    uint64_t written = atomic_load_explicit(&thread->written, memory_order_relaxed);
    thread->ring[written % RING_EVENTS].time = clock_ticks();
    atomic_store_explicit(&thread->written, ++written, memory_order_release);
    /* The helper read these lines last. Fetching one now saves a stall in a later launch. */
    prefetch_to_write(&thread->ring[(written + 2) % RING_EVENTS]);
    if (written % (RING_EVENTS / 2) == 0)
        journal_half_full(thread);
}

static inline void journal_add(struct thread *thread, struct event event)
{
    *journal_next(thread) = event;
    journal_commit(thread);
}
