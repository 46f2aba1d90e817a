#include "shim/track/queue.h"

#include "shim/os/locks.h"
#include "shim/os/sanitizers.h"
#include "shim/process/allowance.h"
#include "shim/process/gaps.h"
#include "shim/process/wakeup.h"

struct cursor {
    struct thread *thread;
    uint64_t read, written;
    uint64_t time; /* of the event at `read` */
};

static struct queue {
    struct linter linter;
    struct moment start, now;
    double ns_per_tick;
    uint64_t last_time, merged_at;
    uint64_t position;
    atomic_int large_rings;
} queue;

/* Not on the stack: a thread with a tiny one may have to merge. */
static struct cursor cursors[2 * MAX_THREADS];

void queue_start(const struct start *start)
{
    lock_take(LOCK_LINTER);
    linter_start(&queue.linter, &start->setup, &start->settings.rules);
    queue.start = clock_moment();
    lock_release(LOCK_LINTER);
}

static const struct event *event_at(const struct cursor *cursor)
{
    return &cursor->thread->ring[cursor->read & cursor->thread->ring_mask];
}

static void deliver(struct event event, unsigned thread)
{
    int64_t age = (int64_t)((double)(int64_t)(queue.now.ticks - event.time) * queue.ns_per_tick);
    uint64_t time = queue.now.ns - (uint64_t)age;
    /* An event without a stamp of its own came after the last merge, however old its stand-in. */
    if (event.time & 1)
        time = longer(time, queue.merged_at);
    queue.last_time = time > queue.last_time ? time : queue.last_time;
    event.time = queue.last_time;
    if (event_is_wait(&event))
        event.wait.duration = (uint64_t)((double)event.wait.duration * queue.ns_per_tick);
    linter_add_event(&queue.linter, &event, thread);
    queue.position++;
}

/* Programs mostly launch many kernels in a row, and those need little work each. */
static void deliver_next(struct cursor *cursor)
{
    const struct event *first = event_at(cursor);
    struct thread *thread = cursor->thread;
    deliver(*first, thread->number);
    cursor->read++;
    if (first->kind != EVENT_LAUNCH || !(first->time & 1) || cursor->read == cursor->written)
        return;
    uint64_t before_wrap = thread->ring_mask + 1 - (cursor->read & thread->ring_mask);
    size_t count = linter_add_streak(&queue.linter, first, event_at(cursor),
                                     shorter(cursor->written - cursor->read, before_wrap),
                                     queue.last_time, thread->number);
    cursor->read += count;
    queue.position += count;
}

static size_t gather_cursors(void)
{
    size_t count = 0;
    for (struct thread *thread = threads_first(); thread && count < COUNT_OF(cursors);
         thread = thread->next) {
        cursors[count] = (struct cursor){thread, thread->read, thread->written};
        if (cursors[count].read != cursors[count].written) {
            cursors[count].time = event_at(&cursors[count])->time;
            count++;
        }
    }
    return count;
}

/* The cursors form a heap, with the earliest event first. */
static void sift_down(size_t at, size_t count)
{
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && cursors[child + 1].time < cursors[child].time;
        if (cursors[at].time <= cursors[child].time)
            return;
        struct cursor parent = cursors[at];
        cursors[at] = cursors[child];
        cursors[child] = parent;
    }
}

/*
 * Whatever led to an event stamped before `now` was in its ring before `now`, so order is kept by
 * leaving later events for next time. A stamp well past the present, though, comes from a processor
 * whose counter is off, and must not be left for ever.
 */
static bool is_for_next_time(const struct event *event, uint64_t gathered)
{
    return event->time > queue.now.ticks && event->time <= gathered;
}

static void merge_rings(void)
{
    queue.merged_at = queue.now.ns;
    queue.now = clock_moment();
    if (queue.now.ticks > queue.start.ticks)
        queue.ns_per_tick =
            (double)(queue.now.ns - queue.start.ns) / (double)(queue.now.ticks - queue.start.ticks);
    size_t count = gather_cursors();
    uint64_t gathered = clock_ticks();
    for (size_t i = count / 2; i-- > 0;)
        sift_down(i, count);
    for (struct cursor *cursor = cursors; count; sift_down(0, count)) {
        bool stop = is_for_next_time(event_at(cursor), gathered);
        if (!stop)
            deliver_next(cursor);
        if (stop || cursor->read == cursor->written) {
            cursor->thread->read = cursor->read;
            *cursor = cursors[--count];
        } else {
            cursor->time = event_at(cursor)->time;
        }
    }
}

void reopen_linter(void)
{
    hide_from_sanitizer();
    lock_take(LOCK_LINTER);
}

struct linter *open_linter(void)
{
    reopen_linter();
    merge_rings();
    gaps_move_to(&queue.linter.run);
    allowance_move_to(&queue.linter.run);
    return &queue.linter;
}

void close_linter(void)
{
    lock_release(LOCK_LINTER);
    show_to_sanitizer();
}

uint64_t queue_position(void)
{
    return queue.position;
}

/* Only an empty ring can change its size. */
static void grow_ring(struct thread *thread)
{
    open_linter();
    if (thread->read == thread->written && queue.large_rings < LARGE_RINGS) {
        queue.large_rings++;
        thread->ring_mask = RING_EVENTS - 1;
        thread->half_mask = thread->ring_mask / 2;
    }
    close_linter();
}

void queue_half_full(struct thread *thread)
{
    KEEP_ERRNO;
    if (thread->written - thread->read <= thread->half_mask)
        return;
    /* The next half of the ring must be free before the thread goes on. */
    bool was_full = thread->written - thread->read > thread->half_mask + 1;
    if (was_full && thread->ring_mask < RING_EVENTS - 1 && queue.large_rings < LARGE_RINGS)
        grow_ring(thread);
    while (thread->written - thread->read > thread->half_mask + 1) {
        open_linter();
        close_linter();
    }
    wake_helper_if_dozing();
}

void queue_after_fork(void)
{
    memset(&queue, 0, sizeof(queue));
}
