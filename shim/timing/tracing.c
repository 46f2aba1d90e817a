#include "shim/timing/tracing.h"

#include "shim/callsite/sites.h"
#include "shim/process/allowance.h"
#include "shim/process/wakeup.h"
#include "shim/track/queue.h"

enum {
    CALLS_TO_FIND_A_PLACE = 16,
};

/* Finding a line of Python is slow, and in a shorter gap than this it would hold the launches up.
 */
#define WORTH_A_PYTHON_LINE (100 * MICROSECOND)

static atomic_bool is_burst, wakes_helper;
static _Atomic uint64_t asked_at; /* 0 if the place is wanted however short the gap */

void trace_next_work(bool wakes, bool however_soon)
{
    wakes_helper = wakes;
    if (hot.traced >= CALLS_TO_FIND_A_PLACE)
        return;

    is_burst = false;
    asked_at = however_soon ? 0 : clock_ns();
    hot.traced = CALLS_TO_FIND_A_PLACE;
}

void trace_nothing(void)
{
    if (!is_burst && hot.traced)
        hot.traced = 0;
}

void trace_burst(unsigned calls)
{
    is_burst = true;
    hot.traced = (int)longer(calls, (uint64_t)hot.traced);
}

bool tracing_awaits_work(void)
{
    return wakes_helper;
}

static void count_down(bool is_done)
{
    int left = hot.traced;
    while (left > 0 && !atomic_compare_exchange_weak(&hot.traced, &left, is_done ? 0 : left - 1))
        continue;
}

/* Returns whether the call has one. */
static bool add_place(struct thread *thread, const struct call *call)
{
    uint64_t began_at = clock_ns();
    struct site *site = users_site_of(call, &thread->stacks);
    if (is_burst)
        allowance_count(PROBE_PLACES, clock_ns() - began_at);
    else
        allowance_pay(PROBE_PLACES, clock_ns() - began_at);
    queue_add(thread, (struct event){.site = site, EVENT_PLACE});
    return site;
}

void trace_work(struct thread *thread, const struct call *call, bool needs_place)
{
    if (!hot.traced)
        return;
    if (!is_burst && sites_are_in_python() && clock_ns() - asked_at < WORTH_A_PYTHON_LINE) {
        count_down(true);
        return;
    }
    count_down(needs_place && add_place(thread, call) && !is_burst);
}

void trace_work_done(void)
{
    if (wakes_helper && atomic_exchange(&wakes_helper, false))
        wake_helper();
}

void tracing_after_fork(void)
{
    hot.traced = 0;
    wakes_helper = false;
}
