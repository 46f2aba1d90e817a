#include "shim/driver/pause.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

#include "shim/os/clock.h"

#define PATIENCE (2 * SECOND)

static atomic_int pauses;
static atomic_bool calling, reading, is_exiting;
static _Atomic(CUstream) queried;

static void await_end_of(const atomic_bool *calls)
{
    for (uint64_t start = clock_ns(); *calls && clock_ns() - start < PATIENCE;)
        sched_yield();
}

void pause_helper(void)
{
    pauses++;
    await_end_of(&calling);
}

void resume_helper(void)
{
    /* Not below zero: a fork can reset it between the two calls. */
    int count = pauses;
    while (count > 0 && !atomic_compare_exchange_weak(&pauses, &count, count - 1))
        continue;
}

static void pause_for_good(void)
{
    is_exiting = true;
    pause_helper();
    await_end_of(&reading);
}

static void register_pause(void)
{
    (void)atexit(pause_for_good);
}

/* Registered late, so that it runs before the handlers with which the runtime and driver shut down.
 */
void pause_helper_at_exit(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_pause);
}

void await_query_of(CUstream stream)
{
    CUstream first = queried;
    if (!first || (stream && stream != first))
        return;
    for (uint64_t start = clock_ns(); queried == first && clock_ns() - start < PATIENCE;)
        sched_yield();
}

bool helper_calls_begin(void)
{
    calling = true;
    return !pauses;
}

bool helper_is_paused(void)
{
    return pauses;
}

void helper_calls_end(void)
{
    calling = false;
}

void helper_will_query(CUstream stream)
{
    queried = stream;
}

bool reader_calls_begin(void)
{
    reading = true;
    return !is_exiting;
}

void reader_calls_end(void)
{
    reading = false;
}

void pause_after_fork(void)
{
    pauses = 0;
    calling = reading = is_exiting = false;
    queried = NULL;
}
