#include "shim/stacks/python_threads.h"

#include "analysis/time/units.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LIST_LASTS (100 * MILLISECOND)

enum {
    LONGEST_LIST = 4096,
    RECORDS_HEADER = 128,
    RECORDS_BYTES = 1024,
    THREADS_NEXT = 8,
    GIL_HOLDER = 8,
    GIL_LOCKED = 16,
    GIL_CONDITION = 32,
    FIRST_WITH_OWN_GIL = 12,
};

#define FIELD(type, address, offset) PYTHON_FIELD(reader, type, address, offset)

uintptr_t python_newest_thread(struct python_reader reader)
{
    return FIELD(uintptr_t, reader.python->interpreter, reader.python->offsets.threads);
}

uintptr_t python_older_thread(struct python_reader reader, uintptr_t state)
{
    return FIELD(uintptr_t, state, THREADS_NEXT);
}

/* Where libc keeps the id in its record of a thread, as found in the calling thread's own. 0 if
 * nowhere. */
static size_t offset_of_id(void)
{
    static size_t offset;
    int own = offset ? 0 : (int)syscall(SYS_gettid);
    for (size_t at = RECORDS_HEADER; !offset && at < RECORDS_BYTES; at += sizeof(void *))
        offset = PEEK(NULL, int, (uintptr_t)pthread_self() + at) == own ? at : 0;
    return offset;
}

/* Python's own copy of the id is missing in 3.10, and may be the parent's after a fork. */
static int id_of(struct python_reader reader, uintptr_t state)
{
    uintptr_t record = FIELD(uintptr_t, state, reader.python->layout->thread.handle);
    return offset_of_id() ? FIELD(int, record, offset_of_id()) : 0;
}

/* The main thread is the oldest, and takes the last row of a full table. */
void python_threads_refresh(struct python_threads *threads, struct python_reader reader,
                            uint64_t now)
{
    uintptr_t state = python_newest_thread(reader);
    struct python_thread *first = threads->rows;
    if (state == first->state && now < threads->read_at + LIST_LASTS &&
        (!state || id_of(reader, state) == first->id))
        return;
    threads->read_at = now;
    threads->count = 0;
    *first = (struct python_thread){0};
    for (int i = 0; state && i < LONGEST_LIST; i++) {
        uintptr_t older = python_older_thread(reader, state);
        threads->count += threads->count < MOST_PYTHON_THREADS;
        threads->rows[threads->count - 1] = (struct python_thread){state, id_of(reader, state)};
        /* A thread that has just ended has no record, but the older ones have. */
        reader.peek->has_failed = false;
        state = older;
    }
}

/* A thread that is being started has its parent's id for a moment, so the oldest counts. */
uintptr_t python_thread_with_id(const struct python_threads *threads, int id)
{
    size_t i = threads->count;
    while (i && threads->rows[i - 1].id != id)
        i--;
    return i ? threads->rows[i - 1].state : 0;
}

int python_id_of_thread(const struct python_threads *threads, uintptr_t state)
{
    for (size_t i = 0; i < threads->count; i++)
        if (threads->rows[i].state == state)
            return threads->rows[i].id;
    return 0;
}

/* A condition variable starts with its count of waits, and the GIL has two, each with a mutex. */
struct python_gil python_gil(struct python_reader reader)
{
    const struct python *python = reader.python;
    uintptr_t gil = python->layout->minor < FIRST_WITH_OWN_GIL
                        ? python->runtime + (unsigned)python->offsets.gil
                        : FIELD(uintptr_t, python->interpreter, python->offsets.gil);
    return (struct python_gil){
        FIELD(int, gil, GIL_LOCKED) > 0 ? FIELD(uintptr_t, gil, GIL_HOLDER) : 0, gil,
        gil + GIL_CONDITION + 2 * (sizeof(pthread_cond_t) + sizeof(pthread_mutex_t)),
        FIELD(uint64_t, gil, GIL_CONDITION)};
}

enum activity python_collection(struct python_reader reader)
{
    const struct python_interpreter *offsets = &reader.python->offsets;
    uintptr_t gc = reader.python->interpreter + (unsigned)offsets->gc;
    if (!FIELD(int, gc, offsets->gc_collecting))
        return IN_CODE;
    return FIELD(int, gc, offsets->gc_enabled) ? COLLECTING : COLLECTING_ON_REQUEST;
}
