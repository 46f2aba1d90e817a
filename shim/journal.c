#include "shim/journal.h"

#include <pthread.h>

#include "shim/helper.h"
#include "shim/sanitizers.h"

struct cursor {
    struct thread *thread;
    uint64_t read, written;
};

static struct journal {
    pthread_mutex_t lock;
    struct ledger ledger;
    struct moment start, now;
    double ns_per_tick;
    uint64_t last_time;
    uint64_t position;
    _Atomic uint64_t gaps[GAP_COUNT];
    _Atomic uint64_t lost_launches;
} journal = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* Not on the stack: a thread with a tiny one may have to merge. */
static struct cursor cursors[2 * MAX_THREADS];

void journal_start(const struct ledger_setup *setup)
{
    pthread_mutex_lock(&journal.lock);
    ledger_start(&journal.ledger, setup);
    journal.start = clock_moment();
    pthread_mutex_unlock(&journal.lock);
}

static const struct event *event_at(const struct cursor *cursor)
{
    return &cursor->thread->ring[cursor->read % RING_EVENTS];
}

static void deliver(struct event event, unsigned thread)
{
    int64_t age =
        (int64_t)((double)(int64_t)(journal.now.ticks - event.time) * journal.ns_per_tick);
    uint64_t time = journal.now.ns - (uint64_t)age;
    journal.last_time = time > journal.last_time ? time : journal.last_time;
    event.time = journal.last_time;
    if (event_is_wait(&event))
        event.value = (uint64_t)((double)event.value * journal.ns_per_tick);
    ledger_add(&journal.ledger, &event, thread);
    journal.position++;
}

static size_t gather_cursors(void)
{
    size_t count = 0;
    for (struct thread *thread = threads_first(); thread && count < COUNT_OF(cursors);
         thread = thread->next) {
        cursors[count] = (struct cursor){thread, thread->read, thread->written};
        count += cursors[count].read != cursors[count].written;
    }
    return count;
}

static struct cursor *earliest(size_t count)
{
    struct cursor *best = &cursors[0];
    for (size_t i = 1; i < count; i++)
        if (event_at(&cursors[i])->time < event_at(best)->time)
            best = &cursors[i];
    return best;
}

/*
 * Whatever led to an event stamped before `now` was in its ring before `now`, so order is kept by
 * leaving later events for next time. A stamp well past the present, though, comes from a processor
 * whose counter is off, and must not be left for ever.
 */
static bool is_for_next_time(const struct event *event, uint64_t gathered)
{
    return event->time > journal.now.ticks && event->time <= gathered;
}

static void merge_rings(void)
{
    journal.now = clock_moment();
    if (journal.now.ticks > journal.start.ticks)
        journal.ns_per_tick = (double)(journal.now.ns - journal.start.ns) /
                              (double)(journal.now.ticks - journal.start.ticks);
    size_t count = gather_cursors();
    uint64_t gathered = clock_ticks();
    while (count) {
        struct cursor *cursor = earliest(count);
        bool stop = is_for_next_time(event_at(cursor), gathered);
        if (!stop) {
            deliver(*event_at(cursor), cursor->thread->number);
            cursor->read++;
        }
        if (stop || cursor->read == cursor->written) {
            cursor->thread->read = cursor->read;
            *cursor = cursors[--count];
        }
    }
}

struct ledger *journal_open(void)
{
    hide_from_sanitizer();
    pthread_mutex_lock(&journal.lock);
    merge_rings();
    for (enum gap gap = 0; gap < GAP_COUNT; gap++)
        journal.ledger.gaps[gap] += atomic_exchange(&journal.gaps[gap], 0);
    uint64_t lost = atomic_exchange(&journal.lost_launches, 0);
    journal.ledger.launches += lost;
    journal.ledger.gaps[GAP_UNANALYSED] += lost;
    return &journal.ledger;
}

void journal_close(void)
{
    pthread_mutex_unlock(&journal.lock);
    show_to_sanitizer();
}

uint64_t journal_position(void)
{
    return journal.position;
}

void journal_half_full(struct thread *thread)
{
    KEEP_ERRNO;
    /* The next half of the ring must be free before the thread goes on. */
    while (thread->written - thread->read > RING_EVENTS / 2) {
        journal_open();
        journal_close();
    }
    helper_expect_work();
}

void journal_note_gap(enum gap gap)
{
    journal.gaps[gap]++;
}

void journal_note_lost_launch(void)
{
    journal.lost_launches++;
}

void journal_after_fork(void)
{
    memset(&journal, 0, sizeof(journal));
    journal.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}
